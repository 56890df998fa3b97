#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/case.hpp"

namespace gpubench {

// Spec keys, flags, case names, the runner protocol and report columns all come from the table of
// axes. Size, with its ranges, is handled beside it.
struct Axis {
  std::string_view name;
  std::string_view help;
  bool always_in_case_name = false;
  // Any number is a value too, beside the choices.
  bool takes_numbers = false;
  // Its numbers are sizes, spelt like "4KiB", and it takes ranges of them.
  bool takes_sizes = false;
  // The value in its usual spelling. Throws InputError if no benchmark knows it.
  std::string (*parse)(const Axis&, std::string_view text) = nullptr;
  // The default comes first; none if the axis does not apply to the benchmark.
  std::vector<std::string_view> (*choices)(Benchmark) = nullptr;
  std::optional<std::string> (*get)(const Case&) = nullptr;
  // `value` is as parse() or get() gave it.
  void (*set)(const Axis&, Case&, std::string_view value) = nullptr;

  [[nodiscard]] bool fits(Benchmark benchmark, std::string_view value) const;
};

std::span<const Axis> axes();

}  // namespace gpubench
