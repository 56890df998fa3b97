#include "analysis/fleet/fleet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Report> nodes(std::size_t count, std::size_t gpus = 1) {
  std::vector<Report> reports;
  reports.reserve(count);
  for (std::size_t node = 0; node < count; ++node) {
    reports.push_back(with_peer_copies(healthy_report(fmt::format("n{}", node), gpus)));
  }
  return reports;
}

Fleet fleet_of(const std::vector<Report>& reports, const ExpectedHosts& expected = {}) {
  return judge_fleet(std::vector<FleetMember>(reports.begin(), reports.end()), {}, expected);
}

std::vector<std::string> named(const std::vector<Report>& reports,
                               const ExpectedHosts& expected = {}) {
  std::vector<std::string> texts;
  for (const Outlier& each : fleet_of(reports, expected).outliers) {
    texts.push_back(fmt::format(
        "{} {} {}{}{}", each.host.value_or("-"), each.device == nullptr ? "-" : each.device->id(),
        name_of(each.kind), each.peers.empty() ? "" : " ", fmt::join(each.peers, ",")));
  }
  return texts;
}

template <class Test>
void slow_peer_copies(Report& report, Test test) {
  for (Result& result : report.record.results) {
    if (result.peer && test(result.device, *result.peer)) {
      slow_down(result, 1.5);
    }
  }
}

TEST(Fleet, NamesTheSlowEvenWhenTheyAreHalf) {
  auto reports = nodes(4);
  EXPECT_THAT(named(reports), IsEmpty());
  slow_down(reports[1].record.results[0], 1.25);
  slow_down(reports[3].record.results[0], 2);
  EXPECT_THAT(named(reports), ElementsAre("n1 cuda:0 slow", "n3 cuda:0 slow"));
}

TEST(Fleet, LeavesTheFastAndWhatIsWithinTolerance) {
  auto reports = nodes(9);
  slow_down(reports[0].record.results[0], 0.5);
  slow_down(reports[1].record.results[0], 1.05);
  EXPECT_THAT(named(reports), IsEmpty());
}

TEST(Fleet, TheThresholdFollowsTheFleetsOwnSpread) {
  auto reports = nodes(11);
  for (std::size_t node = 0; node < reports.size(); ++node) {
    slow_down(reports[node].record.results[0], 1 + (0.04 * static_cast<double>(node)));
  }
  EXPECT_THAT(named(reports), IsEmpty());
  slow_down(reports[5].record.results[0], 2);
  EXPECT_THAT(named(reports), ElementsAre("n5 cuda:0 slow"));
}

TEST(Fleet, JudgesEachModelApartAndSaysWhenTheyAreTooFew) {
  auto reports = nodes(5);
  for (Report& report : std::span{reports}.first(2)) {
    report.record.devices[0].name = "T4";
    slow_down(report.record.results[1], 10);
  }
  EXPECT_THAT(named(reports), IsEmpty());
  EXPECT_THAT(fleet_of(reports).notes,
              ElementsAre(HasSubstr("too few devices to judge 4 figures of T4 (cuda)")));
}

TEST(Fleet, SlowPeerCopiesBlameTheGpuThatTheyShare) {
  for (const std::size_t hosts : {1U, 4U}) {
    auto reports = nodes(hosts, 4);
    slow_peer_copies(reports[0], [](const std::string& from, const std::string& to) {
      return from == "cuda:2" || to == "cuda:2";
    });
    EXPECT_THAT(named(reports), ElementsAre("n0 cuda:2 slow cuda:0,cuda:1,cuda:3"));
  }
}

TEST(Fleet, BlamesNoGpuWhereThereIsNoneInCommon) {
  auto reports = nodes(5, 4);
  slow_peer_copies(reports[0], [](const std::string& from, const std::string& to) {
    return from == "cuda:1" && to == "cuda:3";
  });
  slow_peer_copies(reports[1], [](const std::string&, const std::string&) { return true; });
  EXPECT_THAT(named(reports), ElementsAre("n0 cuda:1 slow cuda:3", "n1 - slow"));
}

TEST(Fleet, ASlowPathBetweenSocketsBlamesTheHost) {
  auto reports = nodes(4, 8);
  slow_peer_copies(reports[0], [](const std::string& from, const std::string& to) {
    return from < "cuda:4" && to >= "cuda:4" && from + to != "cuda:0cuda:4";
  });
  EXPECT_THAT(named(reports), ElementsAre("n0 - slow"));
}

TEST(Fleet, OfTwoGpusTheOneThatAilsIsBlamed) {
  auto reports = nodes(4, 2);
  slow_down(reports[0].record.results[2], 2);
  slow_peer_copies(reports[0], [](const std::string&, const std::string&) { return true; });
  EXPECT_THAT(named(reports), ElementsAre("n0 cuda:1 slow", "n0 cuda:1 slow cuda:0"));
}

TEST(Fleet, ALoneHostsTopologyIsNoOutlier) {
  auto reports = nodes(1, 4);
  slow_peer_copies(reports[0], [](const std::string& from, const std::string& to) {
    return (from.back() + to.back()) % 2 == 0;
  });
  EXPECT_THAT(named(reports), IsEmpty());
  EXPECT_THAT(fleet_of(reports).notes, ElementsAre(HasSubstr("all pairs")));
}

TEST(Fleet, SmallFleetsSeldomCryWolf) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp): to be repeatable
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(0, 0.03);
  for (const std::size_t hosts : {3U, 4U, 5U, 8U, 16U}) {
    int alarms = 0;
    for (int trial = 0; trial < 100; ++trial) {
      auto reports = nodes(hosts);
      for (Report& report : reports) {
        slow_down(report.record.results[0], noise(random));
      }
      alarms += named(reports).empty() ? 0 : 1;
    }
    EXPECT_LE(alarms, 2) << hosts;
  }
}

TEST(Fleet, ALostGpuShowsEvenIfMostHaveLostOne) {
  const std::vector reports{healthy_report("a", 8), healthy_report("b", 7), healthy_report("c", 7)};
  EXPECT_THAT(named(reports), ElementsAre("b - fewer_gpus", "c - fewer_gpus"));
  EXPECT_THAT(named({healthy_report("a", 8), healthy_report("b", 4), healthy_report("c", 4)}),
              IsEmpty());
}

TEST(Fleet, SkippedCasesAndAbsentPeerCopiesAreOutliers) {
  auto reports = nodes(4, 2);
  reports[3] = healthy_report("n3", 2);
  EXPECT_THAT(named(reports), ElementsAre("n3 cuda:0 no_figure", "n3 cuda:1 no_figure"));
  reports = nodes(3);
  fail(reports[0].record.results[1], Status::skipped);
  fail(reports[1].record.results[1], Status::skipped);
  EXPECT_THAT(named(reports), ElementsAre("n0 cuda:0 no_figure", "n1 cuda:0 no_figure"));
}

TEST(Fleet, ALaterRunOfOtherCasesHidesNoFailure) {
  std::vector reports(2, healthy_report("a"));
  reports[0].spec = R"({"name": "command-line", "benchmarks": "h2d"})";
  reports[1].spec = R"({"name": "command-line", "benchmarks": "d2d"})";
  fail(reports[0].record.results[0]);
  reports[1].started.value() += 100'000;
  EXPECT_THAT(named(reports), ElementsAre("a cuda:0 failed"));
  EXPECT_THAT(fleet_of(reports).notes, testing::Contains(HasSubstr("more than a day older")));
}

TEST(Fleet, APairThatIsSlowInEveryMachineIsItsTopology) {
  auto reports = nodes(3, 4);
  for (Report& report : reports) {
    slow_peer_copies(report, [](const std::string& from, const std::string& to) {
      return from == "cuda:0" && to == "cuda:3";
    });
  }
  EXPECT_THAT(named(reports), IsEmpty());
}

TEST(Fleet, NodesWithoutFiguresAreOutliers) {
  auto reports = nodes(10, 2);
  remove_gpu(reports[0], 0);
  reports[1] = healthy_report("n1", 0);
  fail(reports[2].record.results[0]);
  fail(reports[3].record.results[0], Status::skipped);
  reports[4].complete = false;
  fail(reports[4].record.results[0], Status::skipped);
  reports[5].record.findings = {{.severity = Severity::error}};
  reports[6].record.results.erase(reports[6].record.results.begin());
  EXPECT_THAT(
      named(reports),
      ElementsAre("n0 - fewer_gpus", "n0 cuda:0 no_figure", "n1 - fewer_gpus", "n2 cuda:0 failed",
                  "n3 cuda:0 no_figure", "n4 - incomplete", "n5 - error", "n6 cuda:0 no_figure"));
}

TEST(Fleet, WhatNoDeviceCanDoIsNoOutlier) {
  auto reports = nodes(3);
  for (Report& report : reports) {
    fail(report.record.results[0], Status::unsupported);
  }
  EXPECT_THAT(named(reports), IsEmpty());
}

TEST(Fleet, HostsWithoutAReportAreOutliers) {
  auto reports = nodes(3);
  reports[1].host.name = "N1.example.org";
  EXPECT_THAT(named(reports, {.names = {"n0.example.org", "n1", "n7"}}),
              ElementsAre("n7 - no_report"));
  EXPECT_THAT(named(reports, {.count = 3}), IsEmpty());
  EXPECT_THAT(named(reports, {.count = 4}), ElementsAre("- - no_report"));
}

TEST(Fleet, ReadsHostFilesAsPeopleKeepThem) {
  EXPECT_THAT(parse_host_names("# rack 1\r\nN0 slots=8\r\n\r\n n1:8 # new\nn2,n3\tn0", "f"),
              ElementsAre("n0", "n1", "n2", "n3"));
  EXPECT_THAT([] { parse_host_names("n[01-04]", "f"); }, is_refused_with("scontrol"));
  EXPECT_THAT([] { parse_host_names("# none\n", "f"); }, is_refused_with("names no host"));
}

TEST(Fleet, AHostsNewestReportCounts) {
  auto reports = nodes(4);
  Report repaired = reports[0];
  ++repaired.started.value();
  slow_down(reports[0].record.results[0], 2);
  reports.insert(reports.begin(), repaired);
  EXPECT_THAT(named(reports), IsEmpty());
  EXPECT_THAT(fleet_of(reports).notes, ElementsAre(HasSubstr("1 older report")));
}

TEST(Fleet, ContainersWithOneNameAreToldApartByTheirCards) {
  auto reports = nodes(4);
  slow_down(reports[0].record.results[0], 2);
  for (Report& report : reports) {
    report.host.name = "localhost";
  }
  EXPECT_THAT(named(reports), ElementsAre("localhost cuda:0 slow"));
}

TEST(Fleet, SumsUpWarningsThatMakeNoOutlier) {
  auto reports = nodes(3, 2);
  for (Report& report : reports) {
    report.record.findings.assign(2, {.code = Code::link_narrow, .severity = Severity::warning});
  }
  const Fleet fleet = fleet_of(reports);
  EXPECT_THAT(fleet.outliers, IsEmpty());
  ASSERT_EQ(fleet.warnings.size(), 1);
  EXPECT_THAT(fleet.warnings[0].hosts, ElementsAre("n0", "n1", "n2"));
}

}  // namespace
}  // namespace gpubench::test
