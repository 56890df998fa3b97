#pragma once

#include "measure/host.hpp"
#include "measure/trial.hpp"
#include "model/outcome.hpp"

namespace gpubench {

// One flow of a job: where it runs, its trial, and the outcome that comes of it.
class FlowMeasurement {
 public:
  FlowMeasurement(const Case& work, std::size_t device_index, Host& host)
      : device(device_index), work_(&work), host_(&host) {}

  [[nodiscard]] const Case& work() const { return *work_; }
  [[nodiscard]] bool is_ok() const { return outcome.status == Status::ok; }

  // Turns what the action throws into the outcome.
  void attempt(const std::function<void()>& action);

  // Puts the calling thread, and unless other flows run too all threads, in the case's place.
  void bind();
  // For a lane's own thread.
  [[nodiscard]] std::function<void()> binder() const;

  // Checks that the buffers fit, of which `reused_bytes` are there already, and starts the trial.
  void start(std::uint64_t reused_bytes);
  // Returns the device's state, read meanwhile: it is under load then, and not being timed.
  Facts warm_up(double min_seconds, Pace pace);
  // Verifies the data, and records where the host's pages were.
  void conclude();

  Trial& trial() { return trial_.value(); }

  // As the runner numbers it.
  std::size_t device;
  std::vector<unsigned> cpus;
  FlowContext context;
  Outcome outcome;

 private:
  const Case* work_;
  Host* host_;
  std::vector<unsigned> wanted_nodes_;
  std::optional<Trial> trial_;
  // Only while the case's buffers are being claimed. Any other lack of memory is the device's
  // fault.
  bool may_lack_memory_ = false;
};

}  // namespace gpubench
