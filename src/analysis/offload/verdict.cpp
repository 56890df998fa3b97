#include "analysis/offload/verdict.hpp"

#include <cmath>

namespace gpubench {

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
  } else if (best.start_seconds) {
    const double jobs = std::ceil(*best.start_seconds / (offload.cpu_seconds - best.seconds));
    verdict.paid_back_after_jobs = static_cast<std::uint64_t>(std::clamp(jobs, 1.0, 0x1p53));
  }
  return verdict;
}

}  // namespace gpubench
