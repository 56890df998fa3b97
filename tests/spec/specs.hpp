#pragma once

#include "spec/read.hpp"

namespace gpubench::test {

inline Spec spec_from(const std::string& text) {
  return parse_spec(text, "my.json");
}

inline std::vector<std::string> case_names(const Spec& spec) {
  std::vector<std::string> found;
  for (const Entry& entry : spec.entries) {
    for (const Case& work : expand(entry).cases) {
      found.push_back(case_name(work));
    }
  }
  return found;
}

}  // namespace gpubench::test
