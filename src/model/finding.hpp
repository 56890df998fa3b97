#pragma once

#include <optional>
#include <string>

#include "model/code.hpp"

namespace gpubench {

// A Code, or in a saved report perhaps one that only a later release knows.
class FindingCode {
 public:
  FindingCode() = default;
  FindingCode(Code code) : name_(traits_of(code).name), traits_(&traits_of(code)) {}
  static FindingCode named(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  // Null if this release does not know the code.
  [[nodiscard]] const CodeTraits* traits() const { return traits_; }

  bool operator==(const FindingCode&) const = default;

 private:
  std::string name_;
  const CodeTraits* traits_ = nullptr;
};

struct Finding {
  FindingCode code;
  Severity severity = code.traits() != nullptr ? code.traits()->severity : Severity::info;
  std::optional<std::string> device;
  std::optional<std::string> case_name;
  std::string message;
  // The parts of the message, for a finding about the figures or the card's state.
  std::optional<std::string> evidence;
  std::optional<std::string> remedy;
};

// Whether it says that the report's figures are not what they seem, or were not held to their
// expectations. Every verdict must repeat that.
inline bool is_a_caveat(const Finding& finding) {
  return finding.code == Code::simulated || finding.code == Code::figure_edited ||
         finding.code == Code::model_unmatched;
}

// Whether it says that the machine failed, and not merely that it fell short. An error with an
// unknown code does.
bool is_machine_fault(const Finding& finding);

}  // namespace gpubench
