#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "dispatch/jobs.hpp"

namespace gpubench {

// Counts crashes, errors and hangs, and tells what is not worth another time-out.
class FailureTally {
 public:
  struct GiveUp {
    std::set<std::string> devices;
    // The device works by itself, but with none of its peers.
    bool is_only_for_pairs = false;

    [[nodiscard]] bool covers(const Job& job) const;
    [[nodiscard]] std::string reason() const;
  };

  void count_success(const Job& job);
  std::optional<GiveUp> count_failure(const Job& job);

 private:
  // Work on several devices does not tell which is at fault, so it counts against them as a group.
  std::map<std::set<std::string>, std::size_t> failures_in_a_row_;
  std::map<std::string, std::set<std::string>> peers_failed_in_a_row_;
};

}  // namespace gpubench
