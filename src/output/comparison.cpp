#include "output/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.hpp"
#include "output/compared_cases.hpp"
#include "output/complaints.hpp"
#include "output/numbers.hpp"
#include "output/unreadable.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

constexpr std::size_t most_values_shown = 3;
constexpr std::size_t most_differences_shown = 6;
constexpr std::size_t most_reports_named = 3;

// GPUs that differ in one fact have one row.
Section differences_section(const Comparison& comparison, bool lists_all) {
  Section section{.title = "What differs",
                  .grid = {.columns = {{.title = ""}, {.title = "baseline"}, {.title = "new"}}}};
  std::vector<std::vector<const Difference*>> groups;
  std::map<std::string, std::size_t> index_by_fact;
  for (const Difference& each : comparison.differences) {
    const std::string fact = lists_all ? each.title() : each.what + '\n' + each.fresh;
    const auto [known, is_new] = index_by_fact.emplace(fact, groups.size());
    (is_new ? groups.emplace_back() : groups[known->second]).push_back(&each);
  }
  const std::size_t shown =
      lists_all ? groups.size() : std::min(groups.size(), most_differences_shown);
  for (const auto& alike : std::span{groups}.first(shown)) {
    const Difference& first = *alike.front();
    std::set<std::string> values;
    for (const Difference* each : alike) {
      values.insert(each->baseline.begin(), each->baseline.end());
    }
    section.grid.rows.push_back(
        {.cells = {alike.size() > 1 ? fmt::format("{} of {} GPUs", first.what, alike.size())
                                    : first.title(),
                   listed(values, most_values_shown), first.fresh}});
  }
  std::vector<std::string> others;
  for (const auto& alike : std::span{groups}.subspan(shown)) {
    add_once(others, alike.front()->what);
  }
  if (!others.empty()) {
    section.notes.push_back(fmt::format("also {}; --all lists them", listed(others, 8, "; ")));
  }
  return section;
}

std::string origin_of(const Report& report) {
  const auto started = start_text(report);
  return report.host.name + (started ? " at " + *started : "");
}

bool are_paired(const Comparison& comparison) {
  return std::ranges::any_of(comparison.cases, [](const ComparedCase& each) {
    return each.change && each.change->basis == Basis::paired_runs;
  });
}

std::string hosts_of(const Comparison& comparison) {
  return comparison.other_hosts.empty() ? comparison.fresh->host.name
                                        : counted(comparison.other_hosts.size() + 1, "host");
}

std::string title_of(const Comparison& comparison) {
  const auto& reports = comparison.baseline.reports;
  if (reports.empty()) {
    return origin_of(*comparison.fresh) + ", without a baseline";
  }
  if (comparison.fresh_count > 1) {
    return fmt::format("{} against {}, {}", counted(comparison.fresh_count, "new run"),
                       reports.size(), are_paired(comparison) ? "in pairs" : "not in pairs");
  }
  return fmt::format("{} against {}", origin_of(*comparison.fresh),
                     reports.size() == 1 ? origin_of(*reports.front().report)
                                         : counted(reports.size(), "pooled report"));
}

std::size_t count_of(const Comparison& comparison, ChangeVerdict verdict) {
  return static_cast<std::size_t>(
      std::ranges::count(comparison.cases, verdict, &ComparedCase::verdict));
}

std::vector<std::string> faults_of(const Comparison& comparison) {
  std::vector<std::string> faults;
  std::vector<Complaint> by_gpu = comparison.own.faults;
  std::ranges::stable_sort(by_gpu, {}, &Complaint::device);
  faults.reserve(by_gpu.size());
  for (const Complaint& fault : by_gpu) {
    faults.push_back(fmt::format("{}; {}", headline(fault), fault.remedy));
  }
  faults.insert(faults.end(), comparison.faults.begin(), comparison.faults.end());
  return faults;
}

// "cuda:3 (0000:5d:00.0)", for each GPU that fails.
std::vector<std::string> failing_gpus(const Comparison& comparison) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& id, const std::optional<std::string>& pci) {
    add_once(names, with_address(id, pci));
  };
  for (const Complaint& fault : comparison.own.faults) {
    if (fault.device) {
      add(*fault.device, fault.pci);
    }
  }
  for (const auto& [gpu, cases] : failing_cases_by_gpu(comparison)) {
    add(device_title(comparison, *gpu), gpu->pci);
  }
  return names;
}

std::string verdict_of(const ComparisonView& view) {
  using enum ChangeVerdict;
  const Comparison& comparison = *view.comparison;
  std::vector<std::string> parts;
  if (const std::size_t faults = faults_of(comparison).size()) {
    parts.push_back(counted(faults, "fault"));
  }
  for (const ChangeVerdict verdict : {slower, missing, inconclusive, faster, same}) {
    if (const std::size_t count = count_of(comparison, verdict)) {
      parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
    }
  }
  if (comparison.cases.empty()) {
    parts.emplace_back(comparison.baseline.reports.empty() ? "no baseline, so only check has judged"
                                                           : "no case compared");
  }
  const std::vector<std::string> gpus = failing_gpus(comparison);
  return fmt::format("{} {}: {}{}{}", view.passes() ? "PASS" : "FAIL", hosts_of(comparison),
                     listed(gpus, 2), gpus.empty() ? "" : ": ", fmt::join(parts, ", "));
}

// Null if no case is the same.
std::optional<std::string> unseen_loss_text(const Comparison& comparison) {
  std::vector<std::pair<double, const ComparedCase*>> losses;
  for (const ComparedCase& each : comparison.cases) {
    if (each.change && each.change->verdict == ChangeVerdict::same) {
      losses.emplace_back(each.change->unseen_percent, &each);
    }
  }
  if (losses.empty()) {
    return std::nullopt;
  }
  const auto [least, most] = std::ranges::minmax(losses);
  const ComparedCase& worst = *most.second;
  return fmt::format(
      "a loss of up to {:.0f}% could have gone unseen in {} {}{}", most.first, worst.device->id(),
      with_peer(worst.case_name, worst.peer_id()),
      losses.size() > 1 ? fmt::format(", and of {:.0f}% in the steadiest case", least.first) : "");
}

std::vector<std::string> notes_of(const Comparison& comparison, bool lists_all) {
  std::vector<std::string> notes = comparison.notes;
  if (comparison.refusal) {
    notes.insert(notes.begin(), *comparison.refusal);
  }
  const std::span left_out{comparison.baseline.left_out};
  const std::size_t named =
      lists_all ? left_out.size() : std::min(left_out.size(), most_reports_named);
  for (const LeftOut& each : left_out.first(named)) {
    notes.push_back(fmt::format("left out {}: {}", each.report->name(), each.reason));
  }
  if (named < left_out.size()) {
    notes.push_back(fmt::format("left out {}; --all names them",
                                counted(left_out.size() - named, "more report")));
  }
  for (const auto& [code, message] : comparison.own.warnings) {
    notes.push_back(fmt::format("the new report warns ({}): {}", code, message));
  }
  if (auto unseen = unseen_loss_text(comparison); unseen && comparison.fresh_count == 1) {
    notes.push_back(std::move(*unseen));
  }
  return notes;
}

Json to_json(const ComparedCase& each) {
  const auto& change = each.change;
  const auto new_seconds = change ? std::optional{change->new_seconds} : std::nullopt;
  const auto* const interval = change && change->interval ? &*change->interval : nullptr;
  const std::string remark = remark_on(each);
  return {{"device", each.device->id()},
          {"peer", each.peer_id()},
          {"case", each.case_name},
          {"verdict", name_of(each.verdict())},
          {"fails", each.fails},
          {"change_percent", change ? Json(change->percent) : Json(nullptr)},
          {"low_percent", interval != nullptr ? Json(interval->low_percent) : Json(nullptr)},
          {"high_percent", interval != nullptr ? Json(interval->high_percent) : Json(nullptr)},
          {"tolerance_percent", change ? Json(change->tolerance_percent) : Json(nullptr)},
          {"unseen_loss_percent", change ? Json(change->unseen_percent) : Json(nullptr)},
          {"basis", change ? Json(name_of(change->basis)) : Json(nullptr)},
          {"rounds_needed", change ? Json(change->rounds_needed) : Json(nullptr)},
          {"reason", remark.empty() ? Json(nullptr) : Json(remark)},
          {"baseline_seconds", each.baseline_seconds},
          {"new_seconds", new_seconds},
          {"baseline_gb_per_s", gb_per_s_json(each.traffic_bytes, each.baseline_seconds)},
          {"new_gb_per_s", gb_per_s_json(each.traffic_bytes, new_seconds)},
          {"baseline_device", each.baseline_device},
          {"vanished", each.has_vanished},
          {"device_name", each.device->name},
          {"uuid", each.device->uuid},
          {"pci", each.device->pci}};
}

TestCase test_of(const ComparedCase& each) {
  std::string message{name_of(each.verdict())};
  if (const auto& change = each.change) {
    message += fmt::format(": {}, from {} to {}{}", change_text(change->percent),
                           speed_text(each.traffic_bytes, change->baseline_seconds),
                           speed_text(each.traffic_bytes, change->new_seconds),
                           change->interval ? " (" + interval_text(*change) + ")" : "");
  }
  if (const std::string remark = remark_on(each); !remark.empty()) {
    message += "; " + remark;
  }
  TestCase test{.name = fmt::format("{}{} {}", each.has_vanished ? "vanished " : "",
                                    each.device->id(), with_peer(each.case_name, each.peer_id())),
                .message = message};
  if (each.fails) {
    test.ending = TestCase::Ending::failure;
  } else if (each.verdict() == ChangeVerdict::inconclusive) {
    test.ending = TestCase::Ending::skipped;
  }
  return test;
}

}  // namespace

Json differences_json(std::span<const Difference> differences) {
  Json list = Json::array();
  for (const Difference& each : differences) {
    list.push_back({{"what", each.title()}, {"baseline", each.baseline}, {"new", each.fresh}});
  }
  return list;
}

Document ComparisonView::document() const {
  Document document{.title = title_of(*comparison), .verdict = verdict_of(*this)};
  add_notes(document, "Faults", faults_of(*comparison));
  for (Section section :
       {cases_section(*comparison, lists_all), differences_section(*comparison, lists_all)}) {
    if (!section.grid.rows.empty()) {
      document.sections.push_back(std::move(section));
    }
  }
  add_notes(document, "Notes", notes_of(*comparison, lists_all));
  add_unreadable(document, unreadable);
  return document;
}

Json ComparisonView::json() const {
  Json json{{"passed", passes()},
            {"summary", verdict_of(*this)},
            {"host", comparison->other_hosts.empty() ? Json(comparison->fresh->host.name) : Json()},
            {"baseline_reports", comparison->baseline.reports.size()},
            {"new_reports", comparison->fresh_count},
            {"left_out", Json::array()},
            {"differences", differences_json(comparison->differences)},
            {"comparisons", Json::array()},
            {"faults", faults_of(*comparison)},
            {"check_faults", complaints_json(comparison->own.faults)},
            {"notes", notes_of(*comparison, true)},
            {"unreadable", unreadable_json(unreadable)}};
  for (const LeftOut& each : comparison->baseline.left_out) {
    json["left_out"].push_back({{"file", each.report->name()}, {"reason", each.reason}});
  }
  for (const ComparedCase& each : comparison->cases) {
    json["comparisons"].push_back(to_json(each));
  }
  return json;
}

TestSuite ComparisonView::tests() const {
  using enum TestCase::Ending;
  TestSuite suite{.command = "compare",
                  .name = "gpubench compare " + hosts_of(*comparison),
                  .notes = notes_of(*comparison, true)};
  for (const ComparedCase& each : comparison->cases) {
    suite.cases.push_back(test_of(each));
  }
  for (const std::string& fault : faults_of(*comparison)) {
    suite.cases.push_back({.name = "the machine", .ending = failure, .message = fault});
  }
  if (comparison->refusal) {
    suite.cases.push_back(
        {.name = "the baseline", .ending = error, .message = *comparison->refusal});
  } else if (suite.cases.empty()) {
    suite.cases.push_back({.name = "the machine", .message = "no baseline; check finds no fault"});
  }
  add_unreadable(suite, unreadable);
  for (const Difference& each : comparison->differences) {
    suite.notes.push_back(fmt::format("{}: {}, now {}", each.title(),
                                      listed(each.baseline, most_values_shown), each.fresh));
  }
  return suite;
}

}  // namespace gpubench
