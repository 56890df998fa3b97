#include "fake_h100.hpp"

namespace gpubench::test {
namespace {

using Check = FakeH100;

TEST_F(Check, PassesAHealthyCardInOneProcessAndSavesNothing) {
  use_h100();
  const Ending ending = run("check");
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_THAT(ending.out, testing::StartsWith("PASS node: 1 x H100, "));
  EXPECT_EQ(ending.err, "");
  EXPECT_THAT(
      runner_log(),
      testing::ElementsAre("start cuda", "H100 h2d/pinned/api/64MiB", "H100 d2h/pinned/api/64MiB",
                           "H100 duplex/pinned/api/64MiB", "H100 d2d/api/512MiB"));
  EXPECT_FALSE(std::filesystem::exists(folder.path("results")));
}

TEST_F(Check, MeasuresALowFigureAgainInAFreshProcess) {
  use_h100(R"({"case": "h2d/pinned/api/64MiB", "launch": 1, "samples": [0.003]},)");
  EXPECT_EQ(run("check").exit_code, 0);
  const auto log = runner_log();
  EXPECT_THAT(std::vector(log.begin() + 5, log.end()),
              testing::ElementsAre("start cuda", "H100 h2d/pinned/api/64MiB"));
}

TEST_F(Check, FailsAFigureThatStaysLow) {
  use_h100(slow_upload);
  const Ending ending = run("check --output results --label rack=7");
  EXPECT_EQ(ending.exit_code, 1);
  EXPECT_THAT(ending.out, testing::StartsWith("FAIL node: cuda:0 (0000:01:00.0) far_under_link: "));
  EXPECT_EQ(saved_report().at("labels").at("rack"), "7");
  EXPECT_EQ(run("check --ignore Far_Under_Link").exit_code, 0);
  EXPECT_EQ(run("check --format nagios").exit_code, 2);
}

TEST_F(Check, ABriefSlowdownOnlyWarns) {
  use_h100(
      R"({"case": "d2h/pinned/api/64MiB", "launch": 1, "under_load": {"throttle_reasons": ["power_brake"]}},)");
  const Ending ending = run("check");
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_THAT(ending.out, testing::HasSubstr("\nwarning throttled: cuda:0"));
}

TEST_F(Check, ASlowdownThatComesAgainFails) {
  use_h100(
      R"({"case": "d2h/pinned/api/64MiB", "under_load": {"throttle_reasons": ["power_brake"]}},)");
  EXPECT_THAT(run("check").out, testing::ContainsRegex("^FAIL .* throttled: "));
}

TEST_F(Check, NeverLoadsABusyGpu) {
  use_h100("", R"("is_in_use": true,)");
  const Ending failed = run("check");
  EXPECT_EQ(failed.exit_code, 3);
  EXPECT_THAT(failed.out, testing::ContainsRegex("^FAIL .* gpu_busy: "));
  const Ending skipped = run("check --if-busy skip");
  EXPECT_EQ(skipped.exit_code, 0);
  EXPECT_THAT(skipped.out, testing::StartsWith("SKIP node: 1 busy GPU not checked"));
  EXPECT_THAT(run("check --ignore gpu_busy").out, testing::StartsWith("FAIL node: not_judged: "));
  EXPECT_THAT(runner_log(), testing::Each("start cuda"));
}

TEST_F(Check, ABusyNeighbourInExclusiveModeLowersTheLinksFloor) {
  use_h100(slow_upload);
  Json script = Json::parse(folder.read("script.json"));
  script["cuda"]["devices"].push_back({{"name", "H100"}, {"busy_at_launch", 1}});
  folder.write("script.json", script.dump());
  const Ending ending = run("check --if-busy skip");
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_THAT(ending.out, testing::HasSubstr("\nwarning far_under_link: cuda:0"));
}

TEST_F(Check, FailsWithoutAGpuAndDoesNotJudgeACpu) {
  use_fakes(R"({"cuda": {}, "opencl": {"devices": [{"name": "CPU", "kind": "cpu"}]}})");
  const Ending none = run("check --if-busy skip");
  EXPECT_EQ(none.exit_code, 3);
  EXPECT_THAT(none.out, testing::ContainsRegex("^FAIL [^ ]*: no_such_device: "));
  const Ending cpu = run("check --device opencl");
  EXPECT_EQ(cpu.exit_code, 3);
  EXPECT_THAT(cpu.out, testing::ContainsRegex("^FAIL [^ ]*: not_judged: "));
}

TEST_F(Check, SaysThatTheOpenClLoaderIsMissingWhereItFindsNoGpu) {
  use_fakes(R"({"cuda": {}, "opencl": {"rules": [{"case": "discovery", "do": "exit", "status": 127,
                           "text": "libOpenCL.so.1: cannot open shared object file"}]}})");
  const Ending ending = run("check");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.out, testing::ContainsRegex("no_such_device: .*the OpenCL loader"));
}

TEST_F(Check, MeasuresACardOnceWhateverApisReachIt) {
  use_h100("", "",
           R"("opencl": {"devices": [{"name": "H100", "uuid": "GPU-a", "pci": "0000:01:00.0"}]},)");
  EXPECT_EQ(run("check --device all,opencl --gpus 1 --output results").exit_code, 0);
  EXPECT_THAT(column("device"), testing::Each("cuda:0"));
}

TEST_F(Check, RefusesBadInputBeforeItMeasures) {
  use_h100();
  folder.write("text.json", "no report");
  for (const auto& [flags, message] :
       std::map<std::string, std::string>{{"--gpus 0", "--gpus: give a number"},
                                          {"--deadline soon", "--deadline: "},
                                          {"--if-busy wait", "valid: fail, skip"},
                                          {"--ignore link_narow", "link_narrow"},
                                          {"--ignore not_judged", "cannot pass"},
                                          {"--like absent.json", "--like: cannot read"},
                                          {"--device cdua", "--device: "},
                                          {"--output text.json", "text.json"},
                                          {"text.json", "text.json"},
                                          {"text.json --device cuda", "for measuring"},
                                          {"--gpu 8", "--gpus"}}) {
    const Ending ending = run("check " + flags);
    EXPECT_EQ(ending.exit_code, 2) << flags;
    EXPECT_THAT(ending.err, testing::HasSubstr(message));
    EXPECT_EQ(ending.out, "");
    const Ending nagios = run("check --format nagios " + flags);
    EXPECT_EQ(nagios.exit_code, 3) << flags;
    EXPECT_THAT(nagios.out, testing::StartsWith("UNKNOWN - "));
  }
  EXPECT_THAT(runner_log(), testing::IsEmpty());
}

TEST_F(Check, JudgesAReleasedReportAndAnImportedLog) {
  EXPECT_THAT(run("check " REFERENCE_REPORT).out, testing::StartsWith("PASS vm: 1 x NVIDIA H100"));
  folder.write("log.json", run("import " SOURCE_DIR "/tests/data/nvbandwidth-0.8.txt").out);
  EXPECT_THAT(run("check log.json").out, testing::StartsWith("PASS "));
}

TEST_F(Check, RunAndShowGiveTheSameVerdict) {
  use_h100(slow_upload);
  const std::string verdict = "FAIL node: cuda:0 (0000:01:00.0) far_under_link: ";
  const Ending plain = run("run --benchmark h2d --size 64MiB --device cuda");
  EXPECT_EQ(plain.exit_code, 0);
  EXPECT_THAT(plain.out, testing::HasSubstr("\n" + verdict));
  EXPECT_THAT(run("show results").out, testing::StartsWith(verdict));
  EXPECT_THAT(run("show results " REFERENCE_REPORT).out,
              testing::ContainsRegex("^FAIL node[^\n]*\nPASS vm"));
  EXPECT_THAT(run("show results --format prometheus").out,
              testing::HasSubstr("gpubench_check_passed{host=\"node\"} 0\n"));

  folder.write(
      "spec.json",
      R"({"check": true, "devices": "cuda", "benchmarks": {"benchmark": "h2d", "size": "64MiB"}})");
  const Ending checked = run("run spec.json --format json --output again.json");
  EXPECT_EQ(checked.exit_code, 1);
  EXPECT_THAT(checked.err, testing::HasSubstr("error: " + verdict));
  EXPECT_EQ(run("run again.json").exit_code, 1);
  EXPECT_THAT(run("run spec.json --ignore far_under_link").out,
              testing::Not(testing::HasSubstr("FAIL")));
}

TEST_F(Check, RunPrintsAnUnmetExpectationWithItsTable) {
  use_h100();
  folder.write(
      "spec.json",
      R"({"devices": "cuda", "benchmarks": {"benchmark": "h2d", "size": "64MiB", "expect": {"min_gb_per_s": 60}}})");
  EXPECT_THAT(run("run spec.json").out, testing::HasSubstr("error (expect_unmet): "));
}

}  // namespace
}  // namespace gpubench::test
