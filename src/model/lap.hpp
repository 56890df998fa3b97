#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/names.hpp"
#include "model/facts.hpp"

// A soak is one short job, done again and again. Each time is a lap.
namespace gpubench {

// What a soak keeps busy on each GPU, all at once.
enum class Load : std::uint8_t { memory, host, peers };
constexpr auto enum_names(Load /*tag*/) {
  return names("memory", "host", "peers");
}
inline constexpr std::array all_loads{Load::memory, Load::host, Load::peers};

template <class Value>
struct ByLoad {
  std::array<Value, all_loads.size()> values{};

  Value& operator[](Load load) { return values.at(static_cast<std::size_t>(load)); }
  const Value& operator[](Load load) const { return values.at(static_cast<std::size_t>(load)); }
};

// A runner keeps the buffers of its first one, so later ones may differ only in `seconds`.
struct LapJob {
  // As the runner numbers them.
  std::vector<std::size_t> devices;
  // Places in that list: the first copies to the second, and back.
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  // NVLink joins every one of them.
  bool are_pairs_on_nvlink = false;
  // Of each GPU's memory, to walk over; null for most of what is free.
  std::optional<std::uint64_t> bytes;
  double seconds = 0;
};

struct LapRate {
  // A link's is the sum of both ways. The memory's is all that any load read or wrote there.
  double gb_per_s = 0;
  // Without what other loads add.
  double own_gb_per_s = 0;
  // The longest that the runner waited for a batch of work.
  double longest_wait_seconds = 0;
};

struct LapFailure {
  // `refused` says nothing against the hardware.
  enum class Kind : std::uint8_t { wrong_data, refused, error, hang };

  Kind kind{};
  Load load{};
  // The place of the other GPU, where that is known.
  std::optional<std::size_t> peer;
  std::string reason;
};
constexpr auto enum_names(LapFailure::Kind /*tag*/) {
  return names("wrong_data", "refused", "error", "hang");
}

// What came of one lap on one GPU.
struct GpuLap {
  // How much of its memory was walked over.
  std::uint64_t bytes = 0;
  // Null for a load that it lacks, that failed, or whose thread was kept off the CPU.
  ByLoad<std::optional<LapRate>> rates;
  // Its state under that load, and its errors since the lap before.
  Facts reading;
  std::vector<LapFailure> failures;
};

struct Lap {
  // How long the GPUs were at work.
  double seconds = 0;
  // One for each of the job's devices.
  std::vector<GpuLap> gpus;
};

}  // namespace gpubench
