// Several GPUs are opened at once, and work inside them at once where a spec asks for it.

#include "base/json.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class GpusSideBySide : public Sandbox {
 protected:
  Ending run_on_three(const std::string& rules, const std::string& parallel = "true") {
    use_fakes(R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}, {"name": "C"}], "rules": [)" +
              rules + "]}}");
    folder.write("spec.json", R"({"rounds": 1, "timeout": 2, "parallel": )" + parallel +
                                  R"(, "benchmarks": [{"benchmark": "d2d", "size": "1GiB"}]})");
    return run("run spec.json");
  }
};

TEST_F(GpusSideBySide, OnlyLargeWorkInsideEachGpuRunsAtOnce) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}]},
                "opencl": {"devices": [{"name": "X", "kind": "cpu"}, {"name": "Y", "kind": "cpu"}]}})");
  folder.write("spec.json", R"({"rounds": 1, "parallel": true, "devices": "all", "benchmarks": [
      {"benchmark": "d2d", "size": ["1MiB", "1GiB"]}, {"benchmark": "h2d", "devices": "cuda"}]})");
  EXPECT_EQ(run("run spec.json").exit_code, 0);
  auto cases = runner_log();
  std::erase_if(cases, [](const std::string& line) { return line.starts_with("start"); });
  EXPECT_THAT(cases, ElementsAre("A d2d/api/1MiB", "A B d2d/api/1GiB", "A h2d/pinned/api/256MiB",
                                 "B d2d/api/1MiB", "B h2d/pinned/api/256MiB", "X d2d/api/1MiB",
                                 "X d2d/api/1GiB", "Y d2d/api/1MiB", "Y d2d/api/1GiB"));
  EXPECT_THAT(column("together_devices"), Each("null"));
  EXPECT_EQ(saved_report()["spec"]["parallel"], true);
}

TEST_F(GpusSideBySide, EachRowGetsItsOwnGpusFigure) {
  EXPECT_EQ(run_on_three(R"({"device": 1, "samples": [0.5]})").exit_code, 0);
  EXPECT_THAT(column("seconds"), ElementsAre("0.001", "0.5", "0.001"));
}

TEST_F(GpusSideBySide, NothingRunsAtOnceUnlessTheSpecAsksButAllAreOpenedAtOnce) {
  EXPECT_EQ(run_on_three("", "false").exit_code, 0);
  EXPECT_THAT(runner_log(),
              ElementsAre("start cuda", "A d2d/api/1GiB", "B d2d/api/1GiB", "C d2d/api/1GiB"));
  EXPECT_EQ(folder.read("opened.log"), "3\n");
}

TEST_F(GpusSideBySide, ACrashIsLaidOnTheOneGpuThatCausesItAgain) {
  EXPECT_EQ(run_on_three(R"({"device": 2, "do": "crash"})").exit_code, 3);
  EXPECT_THAT(column("status"), ElementsAre("ok", "ok", "failed"));
}

TEST_F(GpusSideBySide, AnErrorThatSticksToTheRunnerIsLaidOnlyOnItsGpu) {
  EXPECT_EQ(run_on_three(R"({"launch": 1, "reply": "failed"}, {"device": 2, "reply": "failed"})")
                .exit_code,
            3);
  EXPECT_THAT(column("status"), ElementsAre("ok", "ok", "failed"));
}

TEST_F(GpusSideBySide, AHangOnOpeningNamesTheCardAndFailsTheRunAlthoughAllThenWork) {
  const Ending ending = run_on_three(R"({"case": "open", "stuck_on": 1, "do": "hang"})");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("while opening cuda:1"));
  EXPECT_THAT(column("status"), Each("ok"));
  EXPECT_EQ(folder.read("opened.log"), "3\n");
}

TEST_F(GpusSideBySide, AnotherValueIsRefused) {
  const Ending ending = run_on_three("", "8");
  EXPECT_EQ(ending.exit_code, 2);
  EXPECT_THAT(ending.err, HasSubstr("parallel: unknown value"));
}

TEST_F(GpusSideBySide, AGpuThatOnlyTheLastRunnerMadeLookBusyIsMeasured) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A", "busy_at_launch": 2}]}})");
  EXPECT_EQ(run("--benchmark d2d --rounds 2").exit_code, 0);
  EXPECT_THAT(runner_log(), ElementsAre("start cuda", "A d2d/api/512MiB", "start cuda",
                                        "start cuda", "A d2d/api/512MiB"));
}

TEST_F(GpusSideBySide, TheEstimateGrowsWithTheBatchesAndCountsParallelWorkOnce) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}, {"name": "C"}]}})");
  const auto estimate = [&](const std::string& keys) {
    folder.write("spec.json", "{" + keys + R"(, "benchmarks": [{"benchmark": "d2d"}]})");
    return Json::parse(run("run spec.json --dry-run --format json").out)["estimated_seconds"];
  };
  // Nine cases in all, each with at least five samples and 1.6 batches of warming up.
  EXPECT_THAT(estimate(R"("batch_seconds": 1)").get<double>(),
              testing::AllOf(testing::Gt(9 * 6.6), testing::Lt(9 * 17)));
  EXPECT_LT(estimate(R"("batch_seconds": 1, "parallel": true)"), 3 * 17);
  EXPECT_LT(estimate(R"("batch_seconds": 0.005)"), 5);
}

}  // namespace
}  // namespace gpubench::test
