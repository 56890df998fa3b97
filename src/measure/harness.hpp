#pragma once

#include <functional>
#include <optional>

#include "core/result.hpp"
#include "device/device.hpp"
#include "measure/checker.hpp"

namespace gpubench {

// Measures cases on one device: the one place that warms up, times and verifies.
class Harness {
 public:
  using OpenDevice = std::function<std::unique_ptr<Device>()>;

  // The device is opened for the first case, so that a failure to open is that case's outcome.
  Harness(OpenDevice open, ThreadPool& threads) : open_(std::move(open)), threads_(&threads) {}

  // Whatever goes wrong is in the outcome.
  Outcome measure(const Case& work, std::optional<std::uint64_t> free_host_bytes);

 private:
  Samples verified_samples(const Case& work, std::optional<std::uint64_t> free_host_bytes);

  OpenDevice open_;
  ThreadPool* threads_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Checker> checker_;
  bool device_is_awake_ = false;
};

}  // namespace gpubench
