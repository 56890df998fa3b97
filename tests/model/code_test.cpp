#include <gmock/gmock.h>

#include <set>

#include "base/text_file.hpp"
#include "model/finding.hpp"

namespace gpubench::test {
namespace {

// The names in the first column of each table whose heading begins with "code".
std::set<std::string> codes_in_the_manual() {
  std::set<std::string> found;
  for (const std::string page :
       {"findings.md", "commands.md", "check.md", "network.md", "soak.md"}) {
    bool is_in_table = false;
    for (const std::string& line : split(read_text_file(SOURCE_DIR "/docs/" + page), '\n')) {
      is_in_table = line.starts_with("| code |") || (is_in_table && line.starts_with('|'));
      const auto parts = split(is_in_table ? split(line, '|').at(1) : "", '`');
      for (std::size_t i = 1; i < parts.size(); i += 2) {
        found.insert(parts[i]);
      }
    }
  }
  return found;
}

TEST(Codes, AreThoseThatTheManualLists) {
  std::vector<std::string> known;
  for (const CodeTraits& traits : codes()) {
    known.emplace_back(traits.name);
  }
  EXPECT_THAT(codes_in_the_manual(), testing::UnorderedElementsAreArray(known));
}

TEST(Codes, AnErrorIsTheMachinesFaultUnlessItIsAnUnmetExpectation) {
  for (const CodeTraits& traits : codes()) {
    EXPECT_EQ(is_machine_fault({.code = traits.code}),
              traits.severity == Severity::error && traits.code != Code::expect_unmet)
        << traits.name;
  }
  EXPECT_TRUE(is_machine_fault({.code = FindingCode::named("later"), .severity = Severity::error}));
  EXPECT_EQ(FindingCode::named("noisy"), Code::noisy);
}

}  // namespace
}  // namespace gpubench::test
