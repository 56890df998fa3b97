#pragma once

#include "report/report.hpp"

namespace gpubench {

// Takes out of reports what names a host or a card. A name gets the same alias in all reports that
// one Anonymizer sees. An alias is made from the first of those reports' figures, and never from
// the name, which could be found again by trying names.
class Anonymizer {
 public:
  void apply(Report& report);

 private:
  class Scrubber;

  std::string host_alias(const std::string& name);
  std::string uuid_alias(const std::string& uuid);
  std::uint64_t next_number();

  std::uint64_t seed_ = 0;
  // By the names, in lower case.
  std::map<std::string, std::string> hosts_;
  std::map<std::string, std::string> uuids_;
};

}  // namespace gpubench
