#pragma once

#include <ctime>
#include <map>
#include <string>

#include "core/json.hpp"
#include "core/record.hpp"
#include "machine/host.hpp"

namespace gpubench {

using Labels = std::map<std::string, std::string>;

struct Report {
  std::time_t started = 0;
  double elapsed_seconds = 0;
  bool complete = false;
  Labels labels;
  Json spec;
  HostInfo host;
  Record record;
};

}  // namespace gpubench
