#include "output/formats/junit.hpp"

#include <fmt/format.h>

#include <map>

#include "base/names.hpp"
#include "output/formats/xml.hpp"

namespace gpubench {
namespace {

using Ending = TestCase::Ending;

std::string body_of(const TestCase& test) {
  const std::string message = xml_text(test.message);
  if (test.ending == Ending::passed) {
    return fmt::format("<system-out>{}</system-out>", message);
  }
  // GitLab shows the text, and Jenkins the attribute.
  constexpr auto elements = names("", "failure", "error", "skipped");
  return fmt::format(R"(<{0} message="{1}">{1}</{0}>)",
                     elements.at(static_cast<std::size_t>(test.ending)), message);
}

class UniqueNames {
 public:
  std::string operator()(const std::string& name) {
    std::string unique = name;
    while (uses_[unique] > 0) {
      unique = fmt::format("{} ({})", name, ++uses_[name]);
    }
    uses_[unique] = 1;
    return unique;
  }

 private:
  std::map<std::string, std::size_t> uses_;
};

}  // namespace

std::string to_junit(const TestSuite& suite) {
  const auto count = [&](Ending ending) {
    return std::ranges::count(suite.cases, ending, &TestCase::ending);
  };
  const std::string totals =
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}")", xml_text(suite.name),
                  suite.cases.size(), count(Ending::failure), count(Ending::error));
  std::string text = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="{1}" time="0">
)",
                                 totals, count(Ending::skipped));
  UniqueNames unique;
  for (const TestCase& test : suite.cases) {
    text += fmt::format(
        "    <testcase classname=\"gpubench.{}\" name=\"{}\" time=\"0\">{}</testcase>\n",
        suite.command, unique(xml_text(test.name)), body_of(test));
  }
  text += "    <system-out>";
  for (const std::string& note : suite.notes) {
    text += xml_text(note) + '\n';
  }
  return text + "</system-out>\n  </testsuite>\n</testsuites>\n";
}

}  // namespace gpubench
