#pragma once

#include "analysis/comparison.hpp"
#include "core/json_fwd.hpp"
#include "output/document.hpp"
#include "output/junit.hpp"
#include "report/folder.hpp"

namespace gpubench {

// With the files of a baseline's folder that were left out.
struct ComparisonView {
  const Comparison* comparison = nullptr;
  std::span<const UnreadableReport> unreadable;

  [[nodiscard]] Document document() const;
  [[nodiscard]] Json json() const;
  [[nodiscard]] TestSuite tests() const;
};

}  // namespace gpubench
