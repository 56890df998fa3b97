#include "analysis/offload/prediction.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/size.hpp"

namespace gpubench {
namespace {

// Smaller or more pieces cost more in calls than they gain in overlap.
constexpr double smallest_piece = 512 * kib;
constexpr double most_pieces = 32;
// Three pieces are under way at once, so the link waits for one kernel's start in three.
constexpr double pieces_under_way = 3;
// Beyond this, a double cannot hold every whole number.
constexpr double most_repeats = 0x1p53;
// With steady figures, predictions lie within this of measured times.
constexpr double model_error = 0.15;
// A job that takes longer than so many times its traffic is not bound by the CPU's memory.
constexpr double most_over_memory_time = 3;
// Those of a staged copy on twelve threads.
constexpr double staging_bytes = 96 * mib;

class Model {
 public:
  Model(const DeviceCosts& costs, const OffloadJob& job, Strategy strategy)
      : costs_(&costs),
        strategy_(strategy),
        up_(static_cast<double>(job.upload_bytes)),
        down_(static_cast<double>(job.download_bytes)),
        traffic_(static_cast<double>(job.traffic_bytes)),
        kernel_(job.gpu_seconds.value_or(costs.kernel.seconds(traffic_))) {}

  [[nodiscard]] double seconds(double repeats) const {
    const double launch = costs_->launch_seconds;
    if (!strategy_.keeps_data || repeats == 1) {
      return repeats * (launch + one_pass(up_, down_));
    }
    // Only the first repeat can overlap the upload, and only the last the download.
    return launch + one_pass(up_, 0) + ((repeats - 2) * kernel_) + one_pass(0, down_);
  }

  [[nodiscard]] Bottleneck bottleneck(double repeats) const {
    const std::array parts{upload(up_), download(down_),
                           kernel_ * (strategy_.keeps_data ? repeats : 1), costs_->launch_seconds};
    return static_cast<Bottleneck>(std::ranges::max_element(parts) - parts.begin());
  }

  // From two repeats on, each adds the same time.
  [[nodiscard]] std::optional<std::uint64_t> break_even(double cpu_seconds) const {
    if (seconds(1) < cpu_seconds) {
      return 1;
    }
    const double gain = cpu_seconds - (strategy_.keeps_data ? kernel_ : seconds(1));
    if (gain <= 0) {
      return std::nullopt;
    }
    const double repeats = std::max(2.0, 3 + std::floor((seconds(2) - (2 * cpu_seconds)) / gain));
    return static_cast<std::uint64_t>(std::min(repeats, most_repeats));
  }

  // The time grows with the kernel's, so bisection finds it. Null if no kernel is short enough.
  [[nodiscard]] std::optional<double> longest_kernel(double repeats, double most_seconds) const {
    if (seconds(repeats) >= most_seconds) {
      return std::nullopt;
    }
    Model trial = *this;
    double enough = kernel_;
    for (double too_long = most_seconds / repeats; too_long - enough > 1e-6 * enough;) {
      trial.kernel_ = (enough + too_long) / 2;
      (trial.seconds(repeats) < most_seconds ? enough : too_long) = trial.kernel_;
    }
    return enough;
  }

  // That of the figure which the time mostly rests on.
  [[nodiscard]] double noise_percent(double repeats) const {
    const std::array near{&costs_->upload.at(strategy_.memory).figures_near(up_),
                          &costs_->download.at(strategy_.memory).figures_near(down_),
                          &costs_->kernel.figures_near(traffic_), &costs_->kernel.figures_near(1)};
    return near.at(static_cast<std::size_t>(bottleneck(repeats)))->noise_percent.value_or(0);
  }

  [[nodiscard]] std::optional<double> start_seconds(const DeviceInfo& device) const {
    if (strategy_.memory == HostMemory::pageable || device.kind == DeviceKind::cpu) {
      return device.start_seconds;
    }
    const double pinned = strategy_.memory == HostMemory::pinned
                              ? up_ + down_
                              : std::min(staging_bytes, std::max(up_, down_));
    const double gb_per_s = device.pin_gb_per_s.value_or(0);
    return device.start_seconds && gb_per_s > 0
               ? std::optional{*device.start_seconds + (pinned / gb_per_s / 1e9)}
               : std::nullopt;
  }

 private:
  [[nodiscard]] double upload(double bytes) const {
    return costs_->upload.at(strategy_.memory).seconds(bytes);
  }
  [[nodiscard]] double download(double bytes) const {
    return costs_->download.at(strategy_.memory).seconds(bytes);
  }

  [[nodiscard]] double copies_at_once(double up, double down) const {
    const double both = std::min(up, down);
    return costs_->both_ways.seconds(both) + (upload(up) - upload(both)) +
           (download(down) - download(both));
  }

  // Upload, one kernel, download.
  [[nodiscard]] double one_pass(double up, double down) const {
    const double pieces = std::min(most_pieces, std::ceil(std::max(up, down) / smallest_piece));
    const double in_turn = upload(up) + download(down);
    if (!strategy_.is_overlapped || pieces < 2) {
      return in_turn + kernel_;
    }
    // The CPU does the work of all but pinned copies, so their directions take turns. Small pieces
    // pay the fixed cost many times; but measured alone they stay in the host's cache, which a
    // large buffer does not.
    const double copies = strategy_.memory != HostMemory::pinned
                              ? in_turn
                              : std::max(copies_at_once(up, down),
                                         pieces * copies_at_once(up / pieces, down / pieces));
    const double start = std::min(costs_->kernel.seconds(1), kernel_);
    // The shorter stage overlaps the longer one, except for one piece.
    const double overlapped = std::max(copies, kernel_) +
                              (std::min(copies, kernel_ - start) / pieces) +
                              (pieces * start / pieces_under_way);
    return std::min(overlapped, in_turn + kernel_);
  }

  const DeviceCosts* costs_;
  Strategy strategy_;
  double up_;
  double down_;
  double traffic_;
  double kernel_;
};

// Of one repeat.
struct CpuTime {
  double seconds = 0;
  double noise_percent = 0;
};

std::vector<Prediction> predictions_for(const DeviceInfo& device, const DeviceCosts& costs,
                                        const OffloadJob& job, CpuTime cpu) {
  using enum HostMemory;
  const auto repeats = static_cast<double>(job.repeats);
  std::vector<Prediction> predictions;
  for (const bool keeps_data : {false, true}) {
    for (const HostMemory memory : {pageable, staged, pinned}) {
      for (const bool is_overlapped : {false, true}) {
        const Strategy strategy{memory, is_overlapped, keeps_data};
        const Model model(costs, job, strategy);
        const double noise = std::hypot(model.noise_percent(repeats), cpu.noise_percent) / 100;
        const double doubt = 1 + std::max(model_error, 2 * noise);
        predictions.push_back(
            {.strategy = strategy,
             .seconds = model.seconds(repeats),
             .speedup = repeats * cpu.seconds / model.seconds(repeats),
             .bottleneck = model.bottleneck(repeats),
             .break_even_repeats = model.break_even(cpu.seconds),
             .doubt = doubt,
             .longest_kernel_seconds = model.longest_kernel(repeats, repeats * cpu.seconds / doubt),
             .start_seconds = model.start_seconds(device)});
      }
    }
  }
  return predictions;
}

// Removes the strategies that do not fit in the device's memory, and adds notes on doubtful data.
void add_limits_and_notes(const Record& record, const DeviceCosts& costs, Offload& offload) {
  const OffloadJob& job = offload.job;
  DevicePredictions& last = offload.devices.back();
  const DeviceInfo& device = *last.device;
  const std::string id = device.id();
  const std::uint64_t larger = std::max(job.upload_bytes, job.download_bytes);
  if (device.memory_bytes && job.upload_bytes + job.download_bytes > *device.memory_bytes) {
    const bool fits_in_place = larger <= *device.memory_bytes;
    offload.notes.push_back(
        fmt::format("{} has {}, so the data {}", id, rounded_size(*device.memory_bytes),
                    fits_in_place ? "can be kept on it only if the output replaces the input"
                                  : "cannot be kept on it"));
    std::erase_if(last.predictions, [&](const Prediction& each) {
      return each.strategy.keeps_data && !fits_in_place;
    });
  }
  if (costs.kernel.is_short_of(static_cast<double>(job.traffic_bytes)) ||
      std::ranges::any_of(costs.upload, [&](const auto& each) {
        return each.second.is_short_of(static_cast<double>(larger));
      })) {
    offload.notes.push_back(id + " was measured only at sizes too small to tell of this job");
  }
  if (device.kind == DeviceKind::cpu) {
    offload.notes.push_back(id + " is a CPU itself");
  }
  for (const Finding& finding : record.findings) {
    if (finding.severity != Severity::info && !contains(offload.notes, finding.message)) {
      offload.notes.push_back(finding.message);
    }
  }
}

bool is_bound_by_memory(const Record& record, double traffic, double cpu_seconds) {
  try {
    return cpu_seconds <=
           most_over_memory_time * kernel_costs_of(record, "host:0").seconds(traffic);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Offload predict_offload(const Record& record, std::span<const DeviceInfo* const> devices,
                        const OffloadJob& job) {
  const auto traffic = static_cast<double>(job.traffic_bytes);
  Offload offload{.job = job};
  CpuTime cpu;
  if (job.cpu_seconds) {
    cpu.seconds = *job.cpu_seconds;
    offload.is_kernel_unknown =
        !job.gpu_seconds && !is_bound_by_memory(record, traffic, cpu.seconds);
  } else {
    const CostCurve curve = kernel_costs_of(record, "host:0");
    const Figures& near = curve.figures_near(traffic);
    cpu = {.seconds = curve.seconds(traffic), .noise_percent = near.noise_percent.value_or(0)};
    offload.cpu_threads = near.extras.threads;
  }
  offload.cpu_seconds = cpu.seconds * static_cast<double>(job.repeats);
  for (const DeviceInfo* device : devices) {
    try {
      const DeviceCosts costs = costs_of(record, *device);
      offload.devices.push_back(
          {.device = device, .predictions = predictions_for(*device, costs, job, cpu)});
      add_limits_and_notes(record, costs, offload);
    } catch (const InputError& error) {
      offload.notes.emplace_back(error.what());
    }
  }
  if (offload.devices.empty()) {
    throw InputError(offload.notes.at(0));
  }
  return offload;
}

}  // namespace gpubench
