#include <csignal>
#include <thread>

#include "base/json.hpp"
#include "base/text_file.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;
using BadDay = Sandbox;

TEST_F(BadDay, OnADiskThatIsFullFromTheStartTheResultsReachStdout) {
  const std::string old = read_text_file(REFERENCE_REPORT);
  folder.write("old.json", old);
  // The limit holds for files, and not for the pipe.
  program = "/bin/sh";
  const Ending ending = run("-c '(ulimit -f 0; " GPUBENCH_PATH
                            " --device host --benchmark d2d --size 1MiB --output old.json; "
                            "echo exit $?) 2>&1 | cat'");
  EXPECT_THAT(ending.out, HasSubstr("error: cannot save old.json"));
  EXPECT_THAT(ending.out, HasSubstr("d2d/api/1MiB"));
  EXPECT_THAT(ending.out, HasSubstr("exit 3"));
  EXPECT_EQ(folder.read("old.json"), old);
}

TEST_F(BadDay, InAFolderThatCannotBeWrittenTheResultsReachStdout) {
  prelude = "cd /proc;";
  const Ending ending = run("--device host --benchmark d2d --size 1MiB --rounds 1 --format json");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("the results are on stdout"));
  EXPECT_EQ(Json::parse(ending.out)["results"][0]["verified"], true);
}

TEST_F(BadDay, AReaderThatLeavesEarlyCostsNothing) {
  use_fake_gpu();
  prelude += "mkfifo pipe; exec 5<>pipe 6>pipe 5<&-;";
  EXPECT_EQ(run(">&6 2>&6").exit_code, 0);
  EXPECT_EQ(saved_report()["complete"], true);
}

TEST_F(BadDay, ClosedStreamsLeaveTheReportWhole) {
  use_fake_gpu();
  EXPECT_THAT(run("--output none >&-").err, HasSubstr("stdout: Bad file descriptor"));
  EXPECT_EQ(run("<&- >&- 2>&-").exit_code, 3);
  EXPECT_EQ(saved_report()["complete"], true);
}

TEST_F(BadDay, SigkillAtAnyMomentLeavesAValidReportAndNoRunner) {
  use_fake_gpu();
  const std::string arguments = "--benchmark d2d --size 1KiB..64KiB --output last.json";
  ASSERT_EQ(run(arguments).exit_code, 0);
  for (int step = 0; step < 40; ++step) {
    const pid_t process = start(arguments);
    std::this_thread::sleep_for(std::chrono::microseconds(100 * step * step));
    kill(process, SIGKILL);
    EXPECT_THAT(finish(process).exit_code, testing::AnyOf(0, -SIGKILL));
    ASSERT_TRUE(eventually([&] { return !a_runner_is_alive(); })) << step;
    ASSERT_EQ(run("show last.json").exit_code, 0) << step;
  }
}

TEST_F(BadDay, RunsAtOnceIntoOneFolderEachGetTheirReport) {
  std::vector<pid_t> processes(4);
  std::ranges::generate(processes, [&, number = 0]() mutable {
    return start("--device host --benchmark d2d --size 4KiB --rounds 1 --label run=" +
                 std::to_string(++number));
  });
  for (const pid_t process : processes) {
    EXPECT_EQ(finish(process).exit_code, 0);
  }
  std::vector<std::string> labels;
  for (const std::string& name : folder.names_in("results")) {
    labels.push_back(Json::parse(folder.read("results/" + name))["labels"]["run"]);
  }
  EXPECT_THAT(labels, testing::UnorderedElementsAre("1", "2", "3", "4"));
}

TEST_F(BadDay, ARunnerOfAnotherVersionIsNamed) {
  use_fake_gpu(
      R"({"case": "discovery", "do": "send", "text": "{\"gpubench_version\": \"0.0.9\"}\n"})");
  const Ending ending = run("--device cuda");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, testing::ContainsRegex("from gpubench \"0.0.9\".*install both together"));
}

TEST_F(BadDay, APipeAmongTheReportsIsPassedOver) {
  use_fake_gpu();
  ASSERT_EQ(run("").exit_code, 0);
  prelude += "mkfifo results/pipe.json;";
  EXPECT_EQ(run("show results").exit_code, 0);
}

}  // namespace
}  // namespace gpubench::test
