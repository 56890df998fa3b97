#pragma once

#include <map>
#include <set>

#include "measure/job_devices.hpp"
#include "measure/sampling.hpp"

namespace gpubench {

// Measures jobs on the devices of one back end, which it opens as they are needed.
class Harness {
 public:
  Harness(Backend& backend, Host& host) : backend_(&backend), host_(&host) {}

  // Returns an outcome for each flow. Whatever goes wrong is in the outcomes.
  std::vector<Outcome> measure(const Job& job, Pace pace = {}, const OnProgress& on_progress = {});

 private:
  class Measurement;

  Backend* backend_;
  Host* host_;
  std::map<std::size_t, OpenDevice> devices_;
  // Those that have been under load, and so have raised their clocks.
  std::set<std::size_t> awake_;
  HostBufferCache host_buffers_;
};

}  // namespace gpubench
