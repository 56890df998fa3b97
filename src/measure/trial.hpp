#pragma once

#include "measure/overlap.hpp"
#include "measure/workload.hpp"

namespace gpubench {

// One case on one device, or on one pair: the steps from filling its buffers to checking them.
class Trial {
 public:
  Trial(const Case& work, const FlowContext& context)
      : work_(work), workload_(make_workload(work, context)) {}

  // Fills the sources, and runs the first operation, which may compile code and claim memory.
  void start();
  void warm_up(double min_seconds, Pace pace);
  // Untimed, to keep the device busy.
  void run_a_batch() { time_batch(batch_operations_); }
  // Overwrites all that the operation writes with wrong data, which the operation must then
  // replace.
  void poison() const;
  // The whole operation, as a lane or to be sampled alone.
  [[nodiscard]] Lane lane(const std::function<void()>& enter);
  // Forward and reverse, each by itself; none unless the benchmark is duplex.
  [[nodiscard]] std::vector<Lane> direction_lanes(const std::function<void()>& enter) const;

  // Both throw WrongData.
  void verify_tails() const;
  void verify() const;

  [[nodiscard]] const Workload& workload() const { return workload_; }

 private:
  BatchTime time_batch(std::size_t operations);
  void poison_tails() const;

  Case work_;
  Workload workload_;
  std::size_t batch_operations_ = 1;
};

}  // namespace gpubench
