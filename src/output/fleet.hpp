#pragma once

#include "analysis/fleet.hpp"
#include "core/json_fwd.hpp"
#include "output/document.hpp"
#include "output/junit.hpp"

namespace gpubench {

struct FleetView {
  const Fleet* fleet = nullptr;

  [[nodiscard]] Document document() const;
  [[nodiscard]] Json json() const;
  [[nodiscard]] TestSuite tests() const;
};

}  // namespace gpubench
