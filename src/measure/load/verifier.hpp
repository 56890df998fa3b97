#pragma once

#include <cstdint>
#include <memory>

#include "device/device.hpp"
#include "measure/checker.hpp"
#include "model/lap.hpp"

namespace gpubench {

// A GPU of a soak; owns nothing.
struct LoadedGpu {
  // In the job's list of devices.
  std::size_t place = 0;
  Device* device = nullptr;
  // For while no lane runs.
  Checker* checker = nullptr;

  // No two of a run are alike.
  [[nodiscard]] Pattern pattern(Load load, std::uint64_t number) const;
  // Pinned, and where it can be, in the kind that is pinned soonest.
  [[nodiscard]] std::unique_ptr<HostBuffer> allocate_host(std::size_t bytes) const;
  // Its waits sleep, so that a few CPUs serve the lanes of all GPUs.
  [[nodiscard]] std::unique_ptr<Queue> make_queue() const;
};

// A queue on which comparing kernels run between other work, with one wait for any number of them.
// A Checker waits for each, and would leave the memory idle meanwhile.
class Verifier {
 public:
  explicit Verifier(const LoadedGpu& gpu);

  [[nodiscard]] Queue& queue() const { return *queue_; }
  void compare(DeviceBuffer& buffer, std::size_t bytes, const Pattern& pattern);
  // Waits for the queue. Throws WrongData if a word was wrong, or a kernel did not run.
  void wait();

 private:
  std::unique_ptr<DeviceBuffer> tally_;
  std::unique_ptr<HostBuffer> tally_on_host_;
  // Null unless kernels can write host memory.
  std::unique_ptr<DeviceBuffer> mapped_tally_;
  std::uint32_t kernels_ = 0;
  std::unique_ptr<Queue> queue_;
};

}  // namespace gpubench
