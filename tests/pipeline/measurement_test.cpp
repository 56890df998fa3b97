#include "pipeline/measurement.hpp"

#include <gmock/gmock.h>

#include "spec/read.hpp"

namespace gpubench::test {
namespace {

TEST(Pipeline, RunsEachPlanThatFollowsFromTheOutcomesSoFar) {
  const Spec spec = parse_spec(
      R"({"rounds": 1, "devices": "host", "benchmarks": {"benchmark": "d2d", "size": [8, 16]}})",
      "spec");
  SignalWatch signals;
  Console console;
  gpubench::Run run = begin_run(spec, {});
  RunMonitor monitor(run, std::nullopt, console);
  const NextPlan until_the_second_has_three_rounds = [](const RunLog& log) -> std::optional<Plan> {
    if (log.result_of(1).rounds.size() >= 3 || log.result_of(1).status != Status::ok) {
      return std::nullopt;
    }
    Plan again = log.last_plan();
    again.jobs = {again.jobs.back()};
    return again;
  };
  measure_spec(spec, {.runner_folder = RUNNER_DIR, .timeout_seconds = 60, .signals = &signals},
               monitor, run, until_the_second_has_three_rounds);
  const Report report = run.report();
  EXPECT_TRUE(report.complete);
  EXPECT_EQ(report.record.results.at(0).rounds.size(), 1);
  EXPECT_EQ(report.record.results.at(1).rounds.size(), 3);
}

}  // namespace
}  // namespace gpubench::test
