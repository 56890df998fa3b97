#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace gpubench {

inline constexpr std::time_t seconds_per_minute = 60;
inline constexpr std::time_t seconds_per_day = 86'400;

// "2026-12-25T10:00:00Z", also with fractions, a blank for the T or another zone, as tools rewrite
// it; or only its start, as in "2026-12-25". Without a zone it is UTC. Null if it is no time.
std::optional<std::time_t> parse_time(std::string text);

// "2026-12-25T10:00:00Z"
std::string time_text(std::time_t time);

// In seconds, of "90s", "30 min", "1.5h", "1h30m" or "2d"; a bare number is seconds. Null if it is
// no span of time.
std::optional<double> parse_span(std::string_view text);
// "8h", "1h0m5s", "4m12s"; under ten seconds, to a tenth.
std::string span_text(double seconds);

}  // namespace gpubench
