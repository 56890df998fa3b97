#include "model/finding.hpp"

namespace gpubench {

FindingCode FindingCode::named(std::string name) {
  if (const auto known = std::ranges::find(codes(), name, &CodeTraits::name);
      known != codes().end()) {
    return known->code;
  }
  FindingCode unknown;
  unknown.name_ = std::move(name);
  return unknown;
}

bool is_machine_fault(const Finding& finding) {
  const CodeTraits* const traits = finding.code.traits();
  return finding.severity == Severity::error && (traits == nullptr || traits->is_fault);
}

}  // namespace gpubench
