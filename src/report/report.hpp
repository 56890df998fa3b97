#pragma once

#include <ctime>
#include <map>
#include <string>

#include "core/json.hpp"
#include "core/record.hpp"
#include "core/version.hpp"
#include "machine/host.hpp"

namespace gpubench {

using Labels = std::map<std::string, std::string>;

struct Report {
  // Of the gpubench that wrote it.
  std::string version{gpubench_version()};
  std::optional<std::time_t> started;
  std::optional<double> elapsed_seconds;
  bool complete = false;
  Labels labels;
  Json spec;
  HostInfo host;
  Record record;

  // Empty if the spec has none.
  [[nodiscard]] std::string spec_name() const {
    return spec.contains("name") && spec.at("name").is_string() ? spec.at("name").get<std::string>()
                                                                : "";
  }
};

}  // namespace gpubench
