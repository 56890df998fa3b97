#pragma once

#include <map>

#include "measure/collective_measurement.hpp"
#include "measure/job_devices.hpp"
#include "measure/sampling.hpp"

namespace gpubench {

// Measures jobs on the devices of one back end. It opens them as they are needed, and keeps them
// and their buffers from one job to the next.
class Harness {
 public:
  // `api_start_seconds` is what it took to start the API and list its devices.
  Harness(Backend& backend, Host& host, std::optional<double> api_start_seconds = std::nullopt)
      : backend_(&backend),
        host_(&host),
        api_start_seconds_(api_start_seconds),
        host_buffers_(host) {}

  // The size of the largest case in pinned memory that is to come.
  void expect_pinned(std::size_t bytes) { host_buffers_.expect_pinned(bytes); }

  // Returns an outcome for each flow. Whatever goes wrong is in the outcomes; a job without flows
  // has none, and throws.
  std::vector<Outcome> measure(const Job& job, Pace pace = {}, const OnProgress& on_progress = {});

 private:
  class Measurement;

  void free_spare_buffers();
  void add_start_costs(std::size_t device, Outcome& outcome);

  Backend* backend_;
  Host* host_;
  std::optional<double> api_start_seconds_;
  std::map<std::size_t, OpenDevice> devices_;
  HostBuffers host_buffers_;
  KeptCommunicator kept_;
};

}  // namespace gpubench
