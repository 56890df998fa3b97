#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpubench {

// By the counter's name. One that could not be read is left out, since 0 would call it healthy.
using ErrorCounts = std::map<std::string, std::uint64_t>;

namespace counter {
inline constexpr const char* pcie_replays = "pcie_replays";
inline constexpr const char* pcie_corrected = "pcie_corrected";
inline constexpr const char* pcie_fatal = "pcie_fatal";
inline constexpr const char* nvlink_crc = "nvlink_crc";
inline constexpr const char* nvlink_replays = "nvlink_replays";
inline constexpr const char* nvlink_recoveries = "nvlink_recoveries";
inline constexpr const char* ecc_corrected = "ecc_corrected";
inline constexpr const char* ecc_uncorrected = "ecc_uncorrected";
}  // namespace counter

inline void add_errors(ErrorCounts& total, const ErrorCounts& more) {
  for (const auto& [name, count] : more) {
    total[name] += count;
  }
}

// Of the counters that both readings have. One that fell was reset, and its rise is not known.
inline ErrorCounts errors_between(const ErrorCounts& before, const ErrorCounts& after) {
  ErrorCounts rises;
  for (const auto& [name, count] : after) {
    if (const auto earlier = before.find(name);
        earlier != before.end() && earlier->second <= count) {
      rises[name] = count - earlier->second;
    }
  }
  return rises;
}

}  // namespace gpubench
