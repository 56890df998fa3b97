// Clusters are upgraded a node at a time, so reports have rows that this release does not know.
#include "base/json.hpp"
#include "base/text_file.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;

class LaterRelease : public Sandbox {
 protected:
  // Adds a row like the largest pinned upload's, with those cells changed, that takes so long.
  void add_row(const Json& cells, double seconds) {
    Json row =
        *std::ranges::find(report.at("results"), "h2d/pinned/api/512MiB",
                           [](const Json& each) { return each.at("case").get<std::string>(); });
    row.update(cells);
    row["rounds"] = std::vector(3, std::vector{seconds});
    row["seconds"] = seconds;
    row["gb_per_s"] = row.at("traffic_bytes").get<double>() / seconds / 1e9;
    report["results"].push_back(row);
  }

  void save_with_later_rows(const std::string& file, double seconds) {
    report = parse_json(read_text_file(SOURCE_DIR "/results/reference/h100-offload.json"));
    folder.write("plain.json", to_text(report));
    add_row({{"case", "all_reduce/512MiB"}, {"benchmark", "all_reduce"}}, seconds);
    add_row({{"case", "h2d/pinned/batch/512MiB"}, {"method", "batch"}}, seconds);
    add_row({{"case", "h2d/pinned/api/512MiB/tiles=4096"}, {"tiles", 4096}}, seconds);
    report["findings"].push_back(
        {{"code", "later_code"}, {"severity", "info"}, {"message", "new"}});
    folder.write(file, to_text(report));
  }

  Json report;
};

TEST_F(LaterRelease, ItsRowsAreShownByNameWithTheirFigures) {
  save_with_later_rows("later.json", 0.25);
  for (const std::string format : {"table", "csv", "markdown", "html"}) {
    const Ending ending = run("show later.json --format " + format);
    EXPECT_EQ(ending.exit_code, 0) << ending.err;
    for (const char* name : {"reduce/512MiB", "h2d/pinned/batch/512MiB", "512MiB/tiles=4096"}) {
      EXPECT_THAT(ending.out, HasSubstr(name)) << format;
    }
  }
  const std::string table = run("show later.json").out;
  EXPECT_THAT(table, testing::ContainsRegex("tiles=4096 +2.147  250.0 ms +0.0% +- "));
  EXPECT_THAT(table, HasSubstr("info (later_code): new"));
}

TEST_F(LaterRelease, NothingElseIsDrawnFromThem) {
  save_with_later_rows("later.json", 1);
  const std::string job = " --upload 512MiB --download 1 --traffic 1GB --format json";
  const Ending plain = run("offload plain.json" + job);
  ASSERT_EQ(plain.exit_code, 0);
  EXPECT_EQ(run("offload later.json" + job).out, plain.out);
  EXPECT_THAT(run("show later.json").out, testing::Not(HasSubstr("far_under_link")));
}

TEST_F(LaterRelease, TheyAreComparedByNameAndOneThatFailedStillFails) {
  save_with_later_rows("old.json", 1);
  save_with_later_rows("slow.json", 2);
  EXPECT_EQ(run("compare plain.json slow.json").exit_code, 0);
  const Ending slower = run("compare old.json slow.json");
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_THAT(slower.out, HasSubstr(": 3 slower"));

  EXPECT_EQ(run("fleet slow.json").exit_code, 0);
  report["results"].back()["status"] = "failed";
  folder.write("failed.json", to_text(report));
  EXPECT_EQ(run("compare plain.json failed.json").exit_code, 1);
  EXPECT_EQ(run("fleet failed.json").exit_code, 1);
}

}  // namespace
}  // namespace gpubench::test
