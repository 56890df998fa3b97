#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/compare/baseline.hpp"

namespace gpubench {

// A fact of the machine that is not the same on both sides.
struct Difference {
  std::string what;
  // Each value that the baseline's reports have.
  std::vector<std::string> baseline;
  std::string fresh;
};

std::vector<Difference> differences_between(std::span<const BaselineReport> baseline,
                                            const Report& fresh);

}  // namespace gpubench
