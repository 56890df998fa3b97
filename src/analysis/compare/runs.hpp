#pragma once

#include "analysis/compare/comparison.hpp"

// A against B, where each report is one observation. docs/a-against-b.md gives the rule.
namespace gpubench {

// `fresh` has two reports or more. Throws InputError if their models differ.
Comparison compare_runs(std::span<const Report> baseline, std::span<const Report> fresh,
                        std::span<const Mapping> mappings, const CompareOptions& options);

}  // namespace gpubench
