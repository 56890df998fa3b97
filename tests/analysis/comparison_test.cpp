#include "analysis/compare/comparison.hpp"

#include <fmt/format.h>

#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// All that is not `same`, and the faults.
std::vector<std::string> complaints(const Comparison& comparison) {
  std::vector<std::string> texts = comparison.faults;
  for (const ComparedCase& each : comparison.cases) {
    if (each.verdict() != ChangeVerdict::same) {
      texts.push_back(fmt::format("{} {} {}", each.device->id(), split(each.case_name, '/').front(),
                                  name_of(each.verdict())));
    }
  }
  return texts;
}

std::vector<std::string> against(const Report& old, const Report& fresh,
                                 const std::vector<std::string>& map = {}) {
  const auto mappings = parse_mappings(map);
  return complaints(compare_reports(std::array{single_baseline(old, fresh, mappings)}, fresh,
                                    {.is_mapped = !map.empty()}));
}

std::vector<std::string> against_pool(const std::vector<Report>& folder, const Report& fresh) {
  return complaints(compare_reports(pooled_baseline(folder, fresh, {}), fresh, {}));
}

Report cpu_report(const std::string& host) {
  Report report = healthy_report(host);
  report.record.devices[0] = {.backend = "cuda", .kind = DeviceKind::cpu, .name = "Xeon"};
  return report;
}

Report of_model(Report report, const std::string& model) {
  for (DeviceInfo& device : report.record.devices) {
    device.name = model;
  }
  return report;
}

TEST(Comparison, MatchesByUuidThenAddressThenPosition) {
  Report old = healthy_report("a", 2);
  slow_down(old.record.results[0], 2);
  Report fresh = healthy_report("a", 2);
  slow_down(fresh.record.results[2], 2);
  auto& devices = fresh.record.devices;
  std::swap(devices[0].uuid, devices[1].uuid);
  EXPECT_THAT(against(old, fresh), IsEmpty());
  devices[0].uuid = devices[1].uuid = std::nullopt;
  std::swap(devices[0].pci, devices[1].pci);
  EXPECT_THAT(against(old, fresh), IsEmpty());
  devices[0].pci = devices[1].pci = std::nullopt;
  EXPECT_THAT(against(old, fresh), ElementsAre("cuda:0 h2d faster", "cuda:1 h2d slower"));
}

TEST(Comparison, PeersAreMatchedToo) {
  Report old = with_peer_copies(healthy_report("a", 2));
  Report fresh = old;
  slow_down(old.record.results[4], 2);
  slow_down(fresh.record.results[5], 2);
  std::swap(fresh.record.devices[0].uuid, fresh.record.devices[1].uuid);
  EXPECT_THAT(against(old, fresh), IsEmpty());
}

TEST(Comparison, ARowWithoutItsFigureIsMissing) {
  for (const Status status : {Status::skipped, Status::unsupported, Status::failed}) {
    Report fresh = healthy_report("a");
    fail(fresh.record.results[1], status);
    EXPECT_THAT(against(healthy_report("a"), fresh), ElementsAre("cuda:0 d2d missing"));
    fresh.record.results.pop_back();
    EXPECT_THAT(against(healthy_report("a"), fresh), ElementsAre("cuda:0 d2d missing"));
  }
}

TEST(Comparison, NamesTheGpuThatVanishedThoughAnotherHasItsNumber) {
  Report fresh = healthy_report("a", 2);
  remove_gpu(fresh, 0);
  EXPECT_THAT(
      against(healthy_report("a", 2), fresh),
      ElementsAre(HasSubstr("GPU-a-0) has vanished"), "cuda:0 h2d missing", "cuda:0 d2d missing"));
}

TEST(Comparison, ACpuIsNoStandInForTheOnlyGpu) {
  for (const Report& fresh : {cpu_report("a"), healthy_report("a", 0)}) {
    EXPECT_THAT(against(healthy_report("a"), fresh), testing::Contains(HasSubstr("has vanished")));
    EXPECT_THAT(against_pool({healthy_report("a"), cpu_report("b")}, fresh),
                testing::Contains(HasSubstr("has vanished")));
    EXPECT_THAT(against_pool({healthy_report("b")}, fresh),
                testing::Contains(HasSubstr("has vanished")));
  }
  EXPECT_THAT(against_pool({healthy_report("a"), cpu_report("b")}, cpu_report("c")), IsEmpty());
}

TEST(Comparison, ABrokenMachineFailsWhateverTheBaselineHas) {
  Report broken = healthy_report("a");
  fail(broken.record.results[1]);
  broken.complete = false;
  broken.record.findings = {{.severity = Severity::error, .message = "off the bus"}};
  EXPECT_THAT(against(broken, broken),
              ElementsAre(HasSubstr("incomplete"), HasSubstr("off the bus"), "cuda:0 d2d missing"));
}

TEST(Comparison, RefusesReportsWithNothingToCompare) {
  Report other = healthy_report("a");
  other.record.results = {measured("cuda:0", square(large), 1)};
  EXPECT_THAT([&] { against(healthy_report("a"), other); }, is_refused_with("no case in common"));
  fail(other.record.results[0]);
  EXPECT_THAT([&] { against(other, healthy_report("a")); }, is_refused_with("has no figure"));
}

TEST(Comparison, MapsOneDeviceOrApiOntoAnother) {
  Report report = healthy_report("a");
  report.record.devices.push_back(gpu("a", 0, "opencl"));
  report.record.results.push_back(measured("opencl:0", report.record.results[0].work.value(), 1));
  report.record.results.push_back(measured("opencl:0", d2d(large), d2d_seconds));
  EXPECT_THAT(against(report, report, {"cuda:0=opencl:0"}), ElementsAre("opencl:0 h2d slower"));
  EXPECT_THAT(against(report, report, {" OpenCL = cuda"}), ElementsAre("cuda:0 h2d faster"));
  EXPECT_THAT([&] { against(report, report, {"cuda:0=opencl:1"}); },
              is_refused_with("the new report has no \"opencl:1\""));
  EXPECT_THAT([&] { against(report, report, {"cuda:0=opencl"}); }, is_refused_with("--map: write"));
  EXPECT_THAT([&] { against(report, report, {"a=b,a=c"}); }, is_refused_with("mapped twice"));
}

TEST(Comparison, AFolderPoolsTheSameModelAlone) {
  Report older_model = of_model(healthy_report("b"), "A100");
  slow_down(older_model.record.results[1], 2);
  Report fresh = healthy_report("c");
  slow_down(fresh.record.results[1], 2);
  const std::vector folder{older_model, older_model, healthy_report("a")};
  EXPECT_THAT(against_pool(folder, fresh), ElementsAre("cuda:0 d2d slower"));
  EXPECT_THAT(against_pool(folder, of_model(fresh, "A100")), IsEmpty());
  EXPECT_THAT([&] { against_pool(folder, of_model(fresh, "T4")); },
              is_refused_with("no report from a \"T4\""));
}

TEST(Comparison, AFolderOfMixedMachinesKnowsHowManyGpusEachHas) {
  const std::vector folder{healthy_report("big1", 4), healthy_report("big2", 4),
                           healthy_report("small", 2)};
  const auto loses_a_gpu = testing::Contains(HasSubstr("has vanished"));
  EXPECT_THAT(against_pool(folder, healthy_report("small", 2)), IsEmpty());
  EXPECT_THAT(against_pool(folder, healthy_report("stranger", 2)), IsEmpty());
  EXPECT_THAT(against_pool(folder, healthy_report("big1", 2)), loses_a_gpu);
  EXPECT_THAT(against_pool(folder, healthy_report("stranger", 3)), loses_a_gpu);
}

TEST(Comparison, AFolderDoesNotAskForTheCasesOfAnotherSpec) {
  Report sweep = healthy_report("a");
  sweep.spec_name = "sweep";
  sweep.record.results.push_back(measured("cuda:0", d2d(4096), 1));
  EXPECT_THAT(against_pool({sweep, sweep, healthy_report("a")}, healthy_report("a")), IsEmpty());
}

TEST(Comparison, SevenGpusAreEightLessOne) {
  EXPECT_THAT(against_pool({healthy_report("a", 4), healthy_report("b", 4), healthy_report("c", 8)},
                           healthy_report("d", 7)),
              testing::Contains(HasSubstr("has vanished")));
}

TEST(Comparison, AFolderHoldsAMachineAgainstItsHistoryOrItsLink) {
  const auto at_half_speed = [](const std::string& host, unsigned generation) {
    Report report = healthy_report(host);
    report.record.devices[0].facts = {.link_max_generation = generation, .link_max_width = 16};
    slow_down(report.record.results[0], 2);
    return report;
  };
  std::vector folder(4, at_half_speed("older", 4));
  folder.push_back(healthy_report("newer"));
  EXPECT_THAT(against_pool(folder, at_half_speed("stranger", 4)), IsEmpty());
  EXPECT_THAT(against_pool(folder, at_half_speed("stranger", 5)), ElementsAre("cuda:0 h2d slower"));
  EXPECT_THAT(against_pool(folder, at_half_speed("newer", 4)), ElementsAre("cuda:0 h2d slower"));
  folder.insert(folder.end(), 3, at_half_speed("weak_cpu", 5));
  EXPECT_THAT(against_pool(folder, at_half_speed("weak_cpu", 5)), IsEmpty());
}

TEST(Comparison, AFolderDoesNotAskForWhatTheMachineNeverCouldDo) {
  Report own = healthy_report("a");
  fail(own.record.results[0], Status::unsupported);
  EXPECT_THAT(against_pool({own, healthy_report("b")}, own), IsEmpty());
}

TEST(Comparison, AnUnsureSpeedUpPassesUnderStrict) {
  const Report old = healthy_report("a");
  Report fresh = old;
  fresh.record.results[0].rounds = {{0.0036}, {0.004}, {0.0044}};
  const Comparison comparison =
      compare_reports(std::array{single_baseline(old, fresh, {})}, fresh, {.is_strict = true});
  EXPECT_THAT(complaints(comparison), ElementsAre("cuda:0 h2d inconclusive"));
  EXPECT_TRUE(comparison.passes());
}

TEST(Comparison, TellsWhatDiffers) {
  const Report old = healthy_report("a");
  Report fresh = of_model(healthy_report("b"), "H200");
  fresh.record.devices[0].driver = "590";
  std::vector<std::string> facts;
  for (const Difference& each :
       differences_between(std::array{single_baseline(old, fresh, {})}, fresh)) {
    facts.push_back(fmt::format("{}: {} {}", each.what, each.baseline.at(0), each.fresh));
  }
  EXPECT_THAT(facts, ElementsAre("host: a b", "cuda:0 model: H100 H200", "cuda driver: 580 590"));
}

}  // namespace
}  // namespace gpubench::test
