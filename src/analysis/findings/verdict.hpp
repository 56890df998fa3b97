#pragma once

#include <cstdint>
#include <vector>

#include "model/record.hpp"

namespace gpubench {

enum class Verdict : std::uint8_t { passed, expectation_unmet, machine_failed };

// What only the finished run can tell: unmet expectations, and what was not measured.
std::vector<Finding> closing_findings(const Record& record);

// Of a record that includes its closing findings.
Verdict verdict_of(const Record& record);

}  // namespace gpubench
