#pragma once

namespace gpubench::exit_code {

inline constexpr int success = 0;
// An unmet expectation, a regression or an outlier.
inline constexpr int fell_short = 1;
inline constexpr int bad_input = 2;
inline constexpr int machine_failed = 3;

constexpr int of_signal(int signal) {
  return 128 + signal;
}

}  // namespace gpubench::exit_code
