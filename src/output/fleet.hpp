#pragma once

#include "analysis/fleet/fleet.hpp"
#include "base/json_fwd.hpp"
#include "output/formats/document.hpp"
#include "output/formats/junit.hpp"

namespace gpubench {

struct FleetView {
  const Fleet* fleet = nullptr;

  [[nodiscard]] Document document() const;
  [[nodiscard]] Json json() const;
  [[nodiscard]] TestSuite tests() const;
};

}  // namespace gpubench
