#include "analysis/offload/verdict.hpp"

#include <cmath>

namespace gpubench {
namespace {

// A slower way that pins less may be the first to win.
void consider_payback(const Prediction& prediction, const DeviceInfo& device,
                      const Offload& offload, OffloadVerdict& verdict) {
  if (!prediction.start_seconds || prediction.speedup <= prediction.doubt) {
    return;
  }
  const double needed = *prediction.start_seconds / (offload.cpu_seconds - prediction.seconds);
  const auto jobs = static_cast<std::uint64_t>(std::clamp(std::ceil(needed), 1.0, 0x1p53));
  if (!verdict.paid_back_after_jobs || jobs < *verdict.paid_back_after_jobs) {
    verdict.paid_back_after_jobs = jobs;
    verdict.soonest_paid = &prediction;
    verdict.soonest_paid_device = &device;
  }
}

}  // namespace

OffloadVerdict verdict_on(const Offload& offload) {
  const DevicePredictions& first = offload.devices.at(0);
  OffloadVerdict verdict{.best = &first.predictions.at(0), .device = first.device};
  for (const DevicePredictions& each : offload.devices) {
    for (const Prediction& prediction : each.predictions) {
      if (prediction.seconds < verdict.best->seconds) {
        verdict.best = &prediction;
        verdict.device = each.device;
      }
      if (const auto& repeats = prediction.break_even_repeats) {
        verdict.soonest_repeats = std::min(verdict.soonest_repeats.value_or(*repeats), *repeats);
      }
    }
  }
  const Prediction& best = *verdict.best;
  if (best.speedup <= best.doubt) {
    // An unknown kernel can only be slower than the one that was assumed.
    const bool is_even = best.speedup * best.doubt >= 1 && !offload.is_kernel_unknown;
    verdict.gain = is_even ? Gain::about_even : Gain::does_not_pay;
  } else if (offload.is_kernel_unknown) {
    verdict.gain = Gain::depends_on_kernel;
  } else {
    // The fastest first, so that it wins a tie.
    consider_payback(best, *verdict.device, offload, verdict);
    for (const DevicePredictions& each : offload.devices) {
      for (const Prediction& prediction : each.predictions) {
        consider_payback(prediction, *each.device, offload, verdict);
      }
    }
  }
  return verdict;
}

}  // namespace gpubench
