#include "report/report_file.hpp"

#include "report/json.hpp"
#include "support/cases.hpp"
#include "support/scratch_folder.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;

class SavingAReport : public testing::Test {
 protected:
  ScratchFolder folder;
  Report report{.started = 1'798'192'800, .host = {.name = "node/17"}};
};

TEST_F(SavingAReport, TwoRunsOfTheSameSecondGetAFileEach) {
  ReportFile first(folder.path("new/results"), report);
  ReportFile second(folder.path("new/results"), report);
  first.save(report, "1");
  second.save(report, "2");
  first.save(report, "1 again");
  second.save(report, "2 again");
  EXPECT_THAT(folder.names_in("new/results"),
              ElementsAre("node_17-20261225T100000Z-2.json", "node_17-20261225T100000Z.json"));
  EXPECT_EQ(folder.read("new/results/node_17-20261225T100000Z.json"), "1 again");
  EXPECT_EQ(folder.read("new/results/node_17-20261225T100000Z-2.json"), "2 again");
}

TEST_F(SavingAReport, ANamedFileIsReplacedOnlyByASaveAndThroughItsLink) {
  const std::string old = to_json_text(report);
  folder.write("real.json", old);
  std::filesystem::create_symlink("real.json", folder.path("latest.json"));
  ReportFile file(folder.path("latest.json"), report);
  EXPECT_EQ(folder.read("real.json"), old);
  file.save(report, "new");
  EXPECT_EQ(folder.read("real.json"), "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder.path("latest.json")));
}

TEST_F(SavingAReport, APathThatCannotWorkIsRefusedAtOnce) {
  folder.write("file", "");
  folder.write("folder.json/x", "");
  for (const std::filesystem::path& path :
       {folder.path("file"), folder.path("file/a.json"), folder.path("folder.json"),
        folder.path(std::string(300, 'x') + ".json"), std::filesystem::path{"/proc/self"},
        std::filesystem::path{}}) {
    EXPECT_THAT([&] { ReportFile(path, report); }, is_refused_with("choose another --output"))
        << path;
  }
}

}  // namespace
}  // namespace gpubench::test
