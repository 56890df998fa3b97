#pragma once

#include "analysis/offload/prediction.hpp"

namespace gpubench {

enum class Gain : std::uint8_t { pays, about_even, does_not_pay, depends_on_kernel };
constexpr auto enum_names(Gain /*tag*/) {
  return names("pays", "about_even", "does_not_pay", "depends_on_kernel");
}

// It points into the Offload.
struct OffloadVerdict {
  Gain gain{};
  // The fastest prediction, and its device.
  const Prediction* best = nullptr;
  const DeviceInfo* device = nullptr;
  // The fewest repeats with which any strategy breaks even; null if none ever does.
  std::optional<std::uint64_t> soonest_repeats;
  // So many jobs in one process win back the cost of starting, with the prediction and the device
  // that need the fewest. Only where it pays.
  const Prediction* soonest_paid = nullptr;
  const DeviceInfo* soonest_paid_device = nullptr;
  std::optional<std::uint64_t> paid_back_after_jobs;
};

OffloadVerdict verdict_on(const Offload& offload);

}  // namespace gpubench
