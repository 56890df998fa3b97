#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <set>
#include "base/json_fwd.hpp"

namespace gpubench {

// Four significant digits, and never an exponent.
std::string figure_text(double value);

// "54.90 to 55.30", or one figure if they agree. There must be a value.
std::string range_text(const std::set<double>& values);
// "5.750 ms"
std::string duration_text(double seconds);

// "46.68 GB/s", or the time where nothing moves.
std::string speed_text(std::uint64_t traffic_bytes, double seconds);

// "-12.3%"
std::string change_text(double percent);

// Null for a latency, or without a time.
Json gb_per_s_json(std::uint64_t traffic_bytes, std::optional<double> seconds);

}  // namespace gpubench
