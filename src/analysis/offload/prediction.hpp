#pragma once

#include <span>

#include "analysis/offload/costs.hpp"

// Whether a job gains from a device. docs/offload.md gives the model.
namespace gpubench {

struct OffloadJob {
  std::uint64_t upload_bytes = 0;
  std::uint64_t download_bytes = 0;
  // Of one repeat, as is the time on the CPU.
  std::uint64_t traffic_bytes = 0;
  std::uint64_t repeats = 1;
  std::optional<double> cpu_seconds;
  // Without it, the kernel is taken to be bound by memory.
  std::optional<double> gpu_seconds;
};

struct Strategy {
  HostMemory memory{};
  bool is_overlapped = false;
  // Else the data is copied both ways for every repeat.
  bool keeps_data = false;

  bool operator==(const Strategy&) const = default;
};

enum class Bottleneck : std::uint8_t { upload, download, kernel, launch };
constexpr auto enum_names(Bottleneck /*tag*/) {
  return names("upload", "download", "kernel", "launch");
}

struct Prediction {
  Strategy strategy;
  // For all repeats.
  double seconds = 0;
  double speedup = 0;
  Bottleneck bottleneck{};
  // The fewest repeats with which the device wins; null if it never does.
  std::optional<std::uint64_t> break_even_repeats;
  // A speed-up within this factor of 1 may be none.
  double doubt = 1;
  // The longest kernel, for one repeat, with which the speed-up is beyond doubt.
  std::optional<double> longest_kernel_seconds;
  // What a process pays once, to start the API and to pin; null if the report lacks it.
  std::optional<double> start_seconds;
};

struct DevicePredictions {
  const DeviceInfo* device = nullptr;
  std::vector<Prediction> predictions;
};

struct Offload {
  OffloadJob job;
  // For all repeats.
  double cpu_seconds = 0;
  // Those with which the CPU took that time; null if it was given, or the report does not say.
  std::optional<unsigned> cpu_threads;
  // Nothing shows that memory limits the job, so its kernel may take far longer than predicted.
  bool is_kernel_unknown = false;
  std::vector<DevicePredictions> devices;
  std::vector<std::string> notes;
};

// `devices` are the record's, and at least one. One that lacks a case gets a note; if all do, or
// the CPU does, that is an InputError.
Offload predict_offload(const Record& record, std::span<const DeviceInfo* const> devices,
                        const OffloadJob& job);

}  // namespace gpubench
