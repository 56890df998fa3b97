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

class Model {
 public:
  Model(const DeviceCosts& costs, const OffloadJob& job, Strategy strategy)
      : costs_(&costs),
        strategy_(strategy),
        up_(static_cast<double>(job.upload_bytes)),
        down_(static_cast<double>(job.download_bytes)),
        kernel_(costs.kernel.seconds(static_cast<double>(job.traffic_bytes))) {}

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
  double kernel_;
};

std::vector<Prediction> predictions_for(const DeviceCosts& costs, const OffloadJob& job,
                                        double cpu_seconds_once) {
  using enum HostMemory;
  const auto repeats = static_cast<double>(job.repeats);
  std::vector<Prediction> predictions;
  for (const bool keeps_data : {false, true}) {
    for (const HostMemory memory : {pageable, staged, pinned}) {
      for (const bool is_overlapped : {false, true}) {
        const Strategy strategy{memory, is_overlapped, keeps_data};
        const Model model(costs, job, strategy);
        predictions.push_back({.strategy = strategy,
                               .seconds = model.seconds(repeats),
                               .speedup = repeats * cpu_seconds_once / model.seconds(repeats),
                               .bottleneck = model.bottleneck(repeats),
                               .break_even_repeats = model.break_even(cpu_seconds_once)});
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

}  // namespace

Offload predict_offload(const Record& record, std::span<const DeviceInfo* const> devices,
                        const OffloadJob& job) {
  const double cpu_seconds_once =
      job.cpu_seconds
          ? *job.cpu_seconds
          : kernel_costs_of(record, "host:0").seconds(static_cast<double>(job.traffic_bytes));
  Offload offload{.job = job, .cpu_seconds = cpu_seconds_once * static_cast<double>(job.repeats)};
  for (const DeviceInfo* device : devices) {
    try {
      const DeviceCosts costs = costs_of(record, *device);
      offload.devices.push_back(
          {.device = device, .predictions = predictions_for(costs, job, cpu_seconds_once)});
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
