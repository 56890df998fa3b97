#include "analysis/compare/runs.hpp"

#include <cmath>

#include "analysis/compare/run_change.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;

class AAgainstB : public testing::Test {
 protected:
  // The letters give the order of the runs. The machine slows by 1% with each, and B's upload takes
  // `factor` times as long.
  void run_in_order(std::string_view letters, double factor) {
    std::time_t turn = 0;
    for (const char letter : letters) {
      Report report = healthy_report("a");
      report.started = 1'800'000'000 + (20 * ++turn);
      report.file = std::to_string(turn) + ".json";
      const double level = (1 + (0.01 * static_cast<double>(turn))) * (turn % 3 == 0 ? 1.001 : 1);
      slow_down(report.record.results[0], level * (letter == 'B' ? factor : 1));
      (letter == 'A' ? a : b).push_back(std::move(report));
    }
  }

  [[nodiscard]] Comparison compare() const { return compare_runs(a, b, {}, {}); }
  [[nodiscard]] Change upload() const { return compare().cases.at(0).change.value(); }

  std::vector<Report> a;
  std::vector<Report> b;
};

TEST_F(AAgainstB, PairsSeeAChangeThatIsSmallerThanTheDrift) {
  run_in_order("ABBAABBAABBAABBAA", 0.97);
  EXPECT_EQ(upload().basis, Basis::paired_runs);
  EXPECT_EQ(upload().verdict, ChangeVerdict::faster);
  EXPECT_NEAR(upload().percent, 3.1, 0.1);
  EXPECT_LT(upload().unseen_percent, 1.5);
  EXPECT_EQ(compare().cases.at(1).verdict(), ChangeVerdict::same);
}

TEST_F(AAgainstB, RunsThatDoNotAlternateAreNotPairedAndSaySo) {
  run_in_order("AAAABBBB", 1);
  EXPECT_EQ(upload().basis, Basis::unpaired_runs);
  EXPECT_THAT(compare().notes, testing::Contains(HasSubstr("did not alternate")));
}

TEST_F(AAgainstB, ASureLossFailsOnlyBeyondTheTolerance) {
  run_in_order("ABABABAB", 1.03);
  EXPECT_EQ(upload().verdict, ChangeVerdict::slower);
  EXPECT_TRUE(compare().passes());
  for (Report& report : b) {
    slow_down(report.record.results[0], 1.1);
  }
  EXPECT_FALSE(compare().passes());
}

TEST_F(AAgainstB, AFailureInAnyNewRunFailsAndNamesItsFile) {
  run_in_order("ABABABAB", 1);
  fail(b[1].record.results[0]);
  EXPECT_FALSE(compare().passes());
  EXPECT_THAT(compare().cases.at(0).reason, HasSubstr("(in 4.json)"));
}

TEST_F(AAgainstB, OneVerySlowRunCannotHideInTheIntervalThatItWidens) {
  run_in_order("ABABABABAB", 1);
  slow_down(b[1].record.results[0], 1.5);
  b[1].host.name = "other";
  EXPECT_NE(upload().verdict, ChangeVerdict::slower);
  EXPECT_THAT(compare().faults, testing::ElementsAre(HasSubstr("tolerances slower (in 4.json)")));
  EXPECT_THAT(compare().other_hosts, testing::ElementsAre("other"));
}

TEST_F(AAgainstB, ACopyOfARunCountsOnce) {
  run_in_order("ABABAB", 1);
  const double smallest = upload().unseen_percent;
  a.push_back(a.front());
  b.push_back(b.back());
  EXPECT_EQ(compare().fresh_count, 3);
  EXPECT_EQ(upload().unseen_percent, smallest);
}

TEST_F(AAgainstB, OneRunOfAIsTakenToVaryAsBDoes) {
  run_in_order("ABBB", 1);
  EXPECT_EQ(upload().basis, Basis::unpaired_runs);
  EXPECT_GT(upload().unseen_percent, 7.99);
}

// Student's t for 3 degrees of freedom is 3.182, and these shifts have a standard error of 0.00645.
TEST_F(AAgainstB, TheIntervalIsStudentsOnTheLogarithms) {
  run_in_order("ABABABAB", 1);
  std::vector<RunTime> before;
  std::vector<RunTime> after;
  for (std::size_t i = 0; i < a.size(); ++i) {
    before.push_back({&a[i], 1});
    after.push_back({&b[i], std::exp(0.01 * static_cast<double>(i))});
  }
  const Change change = judge_runs(before, after, 8, 1);
  EXPECT_NEAR(change.interval.value().low_percent, -3.492, 0.001);
  EXPECT_NEAR(change.interval.value().high_percent, 0.556, 0.001);
  EXPECT_GT(judge_runs(before, after, 8, 10).unseen_percent, 2 * change.unseen_percent);
}

TEST_F(AAgainstB, SeveralModelsAreRefused) {
  run_in_order("ABAB", 1);
  b[1].record.devices[0].name = "NVIDIA L4";
  EXPECT_THAT([&] { std::ignore = compare(); }, is_refused_with("show --side-by-side"));
}

}  // namespace
}  // namespace gpubench::test
