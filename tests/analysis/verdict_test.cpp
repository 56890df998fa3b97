#include "analysis/findings/verdict.hpp"

#include "support/cases.hpp"

namespace gpubench::test {
namespace {

// 2 GB/s, in one second.
Result one_second(const Expectation& expect = {}) {
  return {.device = "cuda:0",
          .work = d2d(1'000'000'000),
          .expectations = {expect},
          .status = Status::ok,
          .rounds = {{1}}};
}

Result skipped_larger_size(const std::vector<Expectation>& expectations = {}) {
  return {.device = "cuda:0", .work = d2d(2'000'000'000), .expectations = expectations};
}

Verdict judge(const std::vector<Result>& results) {
  Record record{.devices = {{.backend = "cuda"}}, .results = results};
  record.findings = closing_findings(record);
  return verdict_of(record);
}

TEST(Verdict, NeedsOneMeasuredCaseAndNoFailedOne) {
  EXPECT_EQ(judge({one_second(), skipped_larger_size()}), Verdict::passed);
  EXPECT_EQ(judge({one_second(), {.device = "cuda:0", .work = square(8)}}),
            Verdict::machine_failed);
  EXPECT_EQ(judge({one_second(), {.status = Status::failed}}), Verdict::machine_failed);
  EXPECT_EQ(judge({{.status = Status::unsupported}}), Verdict::machine_failed);
  EXPECT_EQ(judge({}), Verdict::machine_failed);
}

TEST(Verdict, WarnsOfADeviceWithNoFigure) {
  const Record record{.devices = {{.backend = "cuda"}, {.backend = "opencl"}},
                      .results = {one_second(), {.device = "opencl:0", .work = one_second().work}}};
  EXPECT_THAT(closing_findings(record),
              testing::ElementsAre(testing::Field(&Finding::device, "opencl:0")));
}

TEST(Verdict, AnExpectationIsMetAtItsBound) {
  EXPECT_EQ(judge({one_second({.min_gb_per_s = 2, .max_seconds = 1})}), Verdict::passed);
  EXPECT_EQ(judge({one_second({.min_gb_per_s = 2.01})}), Verdict::expectation_unmet);
  EXPECT_EQ(judge({one_second({.max_seconds = 0.99})}), Verdict::expectation_unmet);
}

TEST(Verdict, AnExpectationThatCannotBeCheckedIsUnmet) {
  EXPECT_EQ(judge({one_second({.min_percent_of_limit = 1})}), Verdict::expectation_unmet);
  EXPECT_EQ(judge({one_second(), skipped_larger_size({{.max_seconds = 1}})}),
            Verdict::expectation_unmet);
}

TEST(Verdict, AFailedMachineOutranksAnUnmetExpectation) {
  EXPECT_EQ(judge({one_second({.max_seconds = 0.5}), {.status = Status::failed}}),
            Verdict::machine_failed);
  EXPECT_EQ(judge({{.expectations = {{.max_seconds = 1}}, .status = Status::skipped}}),
            Verdict::machine_failed);
}

}  // namespace
}  // namespace gpubench::test
