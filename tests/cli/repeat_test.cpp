// One spec or report on other machines than it was made on.
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using OtherMachines = Sandbox;

TEST_F(OtherMachines, ARepeatSaysWhatDiffersBeforeItMeasuresAndSavesThat) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}]}})");
  ASSERT_EQ(run("run quick --label rack=1 --output first.json").exit_code, 0);
  EXPECT_THAT(run("run first.json --output none").err, Not(HasSubstr("conditions")));

  folder.write("script.json", R"({"cuda": {"devices": [{"name": "A"}]}})");
  prelude += " export OMP_NUM_THREADS=3;";
  const std::string text = "without cuda:1 (B); OMP_NUM_THREADS is 3, was ";
  EXPECT_THAT(run("run first.json --dry-run").err, HasSubstr(text));
  const Ending ending = run("run first.json");
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_THAT(ending.err, HasSubstr(text));
  EXPECT_EQ(saved_report()["findings"].back()["code"], "conditions_differ");
}

TEST_F(OtherMachines, AReportHasItsBuildAndTheThreadsThatWorked) {
  ASSERT_EQ(
      run("run --device host --benchmark square --method naive --size 4MiB --rounds 1").exit_code,
      0);
  const Json report = saved_report();
  EXPECT_EQ(report["results"][0]["threads"], 1);
  EXPECT_GT(report["devices"][0]["start_seconds"].get<double>(), 0);
  EXPECT_THAT(report["build"]["compiler"].get<std::string>(), testing::ContainsRegex(" [0-9]+[.]"));
}

TEST_F(OtherMachines, EachModelIsHeldToItsOwnEntry) {
  use_fakes(R"({"cuda": {"devices": [{"name": "NVIDIA L4"}, {"name": "NVIDIA L40S"},
                                     {"name": "NVIDIA H100-SXM"}]}})");
  folder.write("models.json", R"({"rounds": 1, "benchmarks": [
      {"benchmark": "d2d", "model": "l4", "expect": {"min_gb_per_s": 1}},
      {"benchmark": "d2d", "model": ["*H100*", "B200"], "expect": {"min_gb_per_s": 1e9}},
      {"benchmark": "d2d", "model": "T4", "expect": {"min_gb_per_s": 1e9}}]})");
  const Ending ending = run("run models.json --output r.json");
  EXPECT_EQ(ending.exit_code, 1);
  EXPECT_THAT(ending.err, HasSubstr("cuda:2 d2d/api/512MiB: "));
  EXPECT_THAT(ending.err, HasSubstr("matches \"NVIDIA L40S\""));
  EXPECT_EQ(run("run r.json --device cuda:0").exit_code, 0);
  EXPECT_EQ(run("run r.json --device cuda:1").exit_code, 3);
}

TEST_F(OtherMachines, AHostThatLostItsGpuMeetsNoModelsExpectation) {
  use_fakes(R"({"host": {"devices": [{"name": "C", "kind": "cpu"}]}})");
  folder.write("models.json", R"({"rounds": 1, "benchmarks": [{"benchmark": "launch"},
      {"benchmark": "d2d", "model": "H100", "expect": {"min_gb_per_s": 1}}]})");
  EXPECT_EQ(run("run models.json").exit_code, 1);
}

TEST_F(OtherMachines, AnExpectationThatCanNeverBeMetIsRefusedWhenItIsRead) {
  for (const std::string entry : {R"("launch", "expect": {"min_gb_per_s": 1})",
                                  R"("chase", "expect": {"min_percent_of_limit": 1})",
                                  R"("all_reduce", "expect": {"min_percent_of_limit": 1})",
                                  R"("d2d", "expect": {"min_percent_of_limit": 101})"}) {
    folder.write("never.json", R"({"benchmarks": [{"benchmark": )" + entry + "}]}");
    const Ending ending = run("run never.json");
    EXPECT_EQ(ending.exit_code, 2);
    EXPECT_THAT(ending.err, HasSubstr("can never be met"));
  }
}

}  // namespace
}  // namespace gpubench::test
