#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spec/spec.hpp"

namespace gpubench {

// The flags that change a spec, as typed. Each value in a list may hold several, with commas.
struct Overrides {
  std::vector<std::string> benchmarks;
  std::vector<std::string> devices;
  std::vector<std::string> sizes;
  std::map<std::string_view, std::vector<std::string>> values_by_axis;
  std::optional<std::string> rounds;
  std::optional<std::string> timeout;
};

// Every benchmark with its defaults: what --benchmark picks from when no spec is named.
Spec spec_of_defaults();

// Throws InputError, naming the flag.
Spec apply_overrides(Spec spec, const Overrides& overrides);

}  // namespace gpubench
