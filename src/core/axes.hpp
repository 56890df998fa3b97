#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/case.hpp"

namespace gpubench {

// An axis whose values are names. Spec keys, flags, case names, the runner protocol and report
// columns all come from this table. Size, being a number, is handled beside it.
struct Axis {
  std::string_view name;
  std::string_view help;
  bool always_in_case_name;
  // The name in its usual spelling. Throws InputError if no benchmark knows it.
  std::string_view (*parse)(const Axis&, std::string_view text);
  // The default comes first; none if the axis does not apply to the benchmark.
  std::vector<std::string_view> (*choices)(Benchmark);
  std::optional<std::string_view> (*get)(const Case&);
  void (*set)(const Axis&, Case&, std::string_view value);
};

std::span<const Axis> axes();

}  // namespace gpubench
