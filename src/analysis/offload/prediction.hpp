#pragma once

#include <span>

#include "analysis/offload/costs.hpp"

// Whether a memory-bound job gains from a device. docs/offload.md gives the model.
namespace gpubench {

struct OffloadJob {
  std::uint64_t upload_bytes = 0;
  std::uint64_t download_bytes = 0;
  // Of one repeat, as is the time on the CPU.
  std::uint64_t traffic_bytes = 0;
  std::uint64_t repeats = 1;
  std::optional<double> cpu_seconds;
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
};

struct DevicePredictions {
  const DeviceInfo* device = nullptr;
  std::vector<Prediction> predictions;
};

struct Offload {
  OffloadJob job;
  // For all repeats.
  double cpu_seconds = 0;
  std::vector<DevicePredictions> devices;
  std::vector<std::string> notes;
};

// `devices` are the record's, and at least one. One that lacks a case gets a note; if all do, or
// the CPU does, that is an InputError.
Offload predict_offload(const Record& record, std::span<const DeviceInfo* const> devices,
                        const OffloadJob& job);

}  // namespace gpubench
