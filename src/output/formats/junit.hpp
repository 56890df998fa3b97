#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpubench {

struct TestCase {
  enum class Ending : std::uint8_t { passed, failure, error, skipped };

  std::string name;
  Ending ending{};
  std::string message;
};

struct TestSuite {
  // Such as "compare".
  std::string command;
  std::string name;
  std::vector<TestCase> cases;
  std::vector<std::string> notes;
};

// A name that is repeated gets a number, since GitLab would show only one of them.
std::string to_junit(const TestSuite& suite);

}  // namespace gpubench
