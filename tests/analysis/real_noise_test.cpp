#include <random>

#include "analysis/compare/comparison.hpp"
#include "analysis/fleet/fleet.hpp"
#include "analysis/tolerance.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using Factors = std::array<double, 3>;

// Over all ordered pairs of two reports.
template <class Holds>
double share_of_pairs(const std::vector<Report>& reports, Holds holds) {
  double count = 0;
  for (const Report& old : reports) {
    for (const Report& fresh : reports) {
      count += &old != &fresh && holds(old, fresh) ? 1 : 0;
    }
  }
  return count / static_cast<double>(reports.size() * (reports.size() - 1));
}

double share_failing(const std::vector<Report>& reports) {
  return share_of_pairs(reports, [](const Report& old, const Report& fresh) {
    return !compare_reports(std::array{single_baseline(old, fresh, {})}, fresh, {}).passes();
  });
}

// The lowest share among the cases that `applies` to.
double share_caught(const std::vector<Report>& reports, bool (*applies)(const Case&),
                    const Factors& factors) {
  std::vector<double> shares;
  const std::vector<Result>& rows = reports.front().record.results;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!applies(rows[row].work.value())) {
      continue;
    }
    shares.push_back(share_of_pairs(reports, [&](const Report& old, const Report& fresh) {
      Timing slowed = timing_of(fresh.record.results[row]);
      std::ranges::transform(slowed.rounds, factors, slowed.rounds.begin(), std::multiplies{});
      return judge_change(std::array{timing_of(old.record.results[row])}, slowed,
                          {.usual_percent = default_tolerance(rows[row].work, DeviceKind::gpu)})
                 .verdict == ChangeVerdict::slower;
    }));
  }
  return shares.empty() ? 0 : std::ranges::min(shares);
}

bool is_any(const Case& /*work*/) {
  return true;
}
bool is_d2d(const Case& work) {
  return work.benchmark == Benchmark::d2d;
}
bool is_pinned_transfer(const Case& work) {
  return has_host_buffer(work) && work.memory != Memory::pageable && work.bytes == large;
}

TEST(QuietHost, UnchangedPasses) {
  const auto reports = recorded_reports("quiet-host.json");
  ASSERT_EQ(reports.size(), 23);
  EXPECT_LE(share_failing(reports), 0.01);
}

TEST(QuietHost, SlowdownsAreCaught) {
  const auto reports = recorded_reports("quiet-host.json");
  EXPECT_EQ(share_caught(reports, is_d2d, {1.1, 1.1, 1.1}), 1);
  EXPECT_GE(share_caught(reports, is_pinned_transfer, {1.25, 1.25, 1.25}), 0.95);
  EXPECT_EQ(share_caught(reports, is_any, {2, 2, 2}), 1);
}

TEST(QuietHost, ErraticSlowdownsAreCaught) {
  const auto reports = recorded_reports("quiet-host.json");
  EXPECT_EQ(share_caught(reports, is_pinned_transfer, {2, 2, 8}), 1);
  EXPECT_EQ(share_caught(reports, is_pinned_transfer, {1, 2, 2}), 1);
}

TEST(BusyHost, UnchangedPassesAndHalfSpeedDoesNot) {
  const auto reports = recorded_reports("busy-host.json");
  EXPECT_LE(share_failing(reports), 0.05);
  EXPECT_EQ(share_caught(reports, is_d2d, {1.1, 1.1, 1.1}), 1);
  EXPECT_EQ(share_caught(reports, is_pinned_transfer, {2, 2, 2}), 1);
}

TEST(RecordedNoise, NoReportFailsAgainstThePoolOfTheOthers) {
  for (const char* file : {"quiet-host.json", "busy-host.json"}) {
    auto reports = recorded_reports(file);
    for (std::size_t turn = 0; turn < reports.size(); ++turn) {
      std::ranges::rotate(reports, reports.begin() + 1);
      const auto pool = pooled_baseline(std::span{reports}.subspan(1), reports.front(), {});
      EXPECT_TRUE(compare_reports(pool, reports.front(), {}).passes()) << file << turn;
    }
  }
}

TEST(RecordedNoise, ThreeSlowNodesStandOutOfAThousand) {
  const auto recorded = recorded_reports("quiet-host.json");
  // NOLINTNEXTLINE(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp): to be repeatable
  std::mt19937 random(1);
  std::normal_distribution<double> build_quality(1, 0.005);
  const std::map<std::size_t, std::pair<std::string, double>> planted{
      {17, {"h2d/pinned/api/256MiB", 2}},
      {400, {"d2d/api/256MiB", 1.1}},
      {999, {"d2h/pinned/api/256MiB", 1.33}}};
  std::vector<FleetMember> members;
  for (std::size_t node = 0; node < 1000; ++node) {
    Report report = recorded[random() % recorded.size()];
    report.host.name = std::to_string(node);
    for (Result& result : report.record.results) {
      const bool is_planted = planted.contains(node) && planted.at(node).first == result.name();
      slow_down(result, build_quality(random) * (is_planted ? planted.at(node).second : 1));
    }
    members.emplace_back(std::move(report));
  }
  std::set<std::string> named;
  for (const Outlier& outlier : judge_fleet(std::move(members), {}, {}).outliers) {
    named.insert(outlier.host.value());
  }
  EXPECT_THAT(named, testing::IsSupersetOf({"17", "400", "999"}));
  EXPECT_LE(named.size(), 3 + 5);
}

}  // namespace
}  // namespace gpubench::test
