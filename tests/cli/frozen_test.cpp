#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text_file.hpp"
#include "sandbox.hpp"

// These files are as format 1 was released. Never edit them: every later version must read them.
namespace gpubench::test {
namespace {

constexpr const char* frozen_folder = SOURCE_DIR "/tests/data/";

class Frozen : public Sandbox {
 protected:
  void SetUp() override {
    use_fakes(R"({"cuda": {"devices": [{"name": "A"}]}})");
    for (const std::string name : {"format-1-spec.json", "format-1-report.json"}) {
      folder.write(name, read_text_file(frozen_folder + name));
    }
  }

  std::vector<std::string> cases_of(const std::string& file) {
    const Ending ending = run("run --dry-run --device cuda --format json " + file);
    EXPECT_EQ(ending.exit_code, 0) << ending.err;
    return cases_in(Json::parse(ending.out).at("cases"));
  }

  static std::vector<std::string> cases_in(const Json& rows) {
    std::set<std::string> names;
    for (const Json& row : rows) {
      names.insert(row.at("case"));
    }
    return {names.begin(), names.end()};
  }
};

TEST_F(Frozen, TheSpecGivesTheCasesThatItGave) {
  const Json report = Json::parse(folder.read("format-1-report.json"));
  EXPECT_EQ(cases_of("format-1-spec.json"), cases_in(report.at("results")));
}

TEST_F(Frozen, TheReportRepeatsComparesAndKeepsItsFigures) {
  const std::string name = "format-1-report.json";
  const Json report = Json::parse(folder.read(name));
  EXPECT_EQ(cases_of(name), cases_in(report.at("results")));
  EXPECT_EQ(run(fmt::format("compare {0} {0}", name)).exit_code, 0);

  const auto lines = split(run("show --format csv " + name).out, '\n');
  const auto columns = split(lines.at(0), ',');
  const auto speed = std::ranges::find(columns, "gb_per_s") - columns.begin();
  std::size_t line = 0;
  for (const Json& row : report.at("results")) {
    const auto cells = split(lines.at(++line), ',');
    EXPECT_THAT(cells, testing::Contains(row.at("case").get<std::string>()));
    if (row.at("gb_per_s").is_number()) {
      EXPECT_EQ(parse_number(*(cells.begin() + speed)), row.at("gb_per_s").get<double>());
    }
  }
}

}  // namespace
}  // namespace gpubench::test
