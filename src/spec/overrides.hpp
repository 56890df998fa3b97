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

// Puts the flag's name in front of an InputError from the action.
template <class Action>
auto for_flag(std::string_view flag, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("--" + std::string{flag} + ": " + error.what());
  }
}

}  // namespace gpubench
