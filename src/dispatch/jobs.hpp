#pragma once

#include <vector>

#include "model/record.hpp"

namespace gpubench {

// What a runner is asked for at once. It points into a Record.
struct Job {
  // One; or source and destination; or all that work together.
  std::vector<const DeviceInfo*> devices;
  // One, or one for each device that works together.
  std::vector<Result*> results;

  [[nodiscard]] const Case& work() const { return results.front()->work; }
  [[nodiscard]] const std::string& backend() const { return devices.front()->backend; }
};

// API by API. Within each, work on several devices comes last, when it is known which are dead.
std::vector<Job> jobs_of(Record& record);

}  // namespace gpubench
