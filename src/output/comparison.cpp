#include "output/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.hpp"
#include "output/numbers.hpp"
#include "output/unreadable.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

constexpr std::size_t most_values_shown = 3;

std::string remark_on(const ComparedCase& each) {
  if (!each.change) {
    return each.reason;
  }
  const Change& change = *each.change;
  if (change.verdict == ChangeVerdict::inconclusive) {
    return change.rounds_needed
               ? fmt::format("too noisy; about {} rounds on each side would settle it",
                             *change.rounds_needed)
               : fmt::format("too noisy; not even {} rounds would settle it", most_rounds);
  }
  switch (change.basis) {
    case Basis::tolerance_alone:
      return "one round or none: judged on the tolerance alone";
    case Basis::near_half_speed:
      return "erratic, and near half speed or worse";
    case Basis::every_round:
      return "every round is well beyond the baseline's";
    case Basis::capped_rounds:
      return "erratic, and slower even if its slowest rounds were faster";
    case Basis::interval:
      break;
  }
  return "";
}

std::string case_title(const ComparedCase& each) {
  return with_peer(each.case_name, each.peer);
}

std::string interval_text(const Change& change) {
  return change.interval ? fmt::format("{} to {}", change_text(change.interval->low_percent),
                                       change_text(change.interval->high_percent))
                         : "-";
}

Grid::Row row_of(const ComparedCase& each) {
  const auto& change = each.change;
  return {
      .cells = {case_title(each),
                each.baseline_seconds ? speed_text(each.traffic_bytes, *each.baseline_seconds)
                                      : "-",
                change ? speed_text(each.traffic_bytes, change->new_seconds) : "-",
                change ? change_text(change->percent) : "-", change ? interval_text(*change) : "-",
                change ? fmt::format("{:g}%", change->tolerance_percent) : "-",
                std::string{name_of(each.verdict())}, remark_on(each)},
      .is_alarming = each.fails};
}

std::vector<Section> device_sections(const Comparison& comparison) {
  std::vector<Section> sections;
  std::map<const DeviceInfo*, std::size_t> index_by_device;
  for (const ComparedCase& each : comparison.cases) {
    const auto [known, is_new] = index_by_device.emplace(each.device, sections.size());
    if (is_new) {
      const std::string id = each.device->id();
      const std::string was = each.baseline_device.value_or(id);
      sections.push_back(
          {.title = fmt::format("{}{}  {}{}", each.has_vanished ? "the baseline's " : "", id,
                                each.device->name,
                                was == id || each.has_vanished ? "" : ", against " + was),
           .grid = {.columns = {{.title = "case"},
                                {.title = "baseline", .is_number = true},
                                {.title = "new", .is_number = true},
                                {.title = "change", .is_number = true},
                                {.title = "95% interval", .is_number = true},
                                {.title = "tolerance", .is_number = true},
                                {.title = "verdict"},
                                {.title = ""}}}});
    }
    sections[known->second].grid.rows.push_back(row_of(each));
  }
  return sections;
}

Section differences_section(const Comparison& comparison) {
  Section section{.title = "What differs",
                  .grid = {.columns = {{.title = ""}, {.title = "baseline"}, {.title = "new"}}}};
  for (const Difference& each : comparison.differences) {
    section.grid.rows.push_back(
        {.cells = {each.what, listed(each.baseline, most_values_shown), each.fresh}});
  }
  return section;
}

std::string origin_of(const Report& report) {
  const auto started = start_text(report);
  return report.host.name + (started ? " at " + *started : "");
}

std::string title_of(const Comparison& comparison) {
  const auto& baseline = comparison.baseline;
  return fmt::format("{} against {}", origin_of(*comparison.fresh),
                     baseline.size() == 1 ? origin_of(*baseline.front())
                                          : counted(baseline.size(), "pooled report"));
}

std::size_t count_of(const Comparison& comparison, ChangeVerdict verdict) {
  return static_cast<std::size_t>(
      std::ranges::count(comparison.cases, verdict, &ComparedCase::verdict));
}

std::string tally_of(const Comparison& comparison) {
  using enum ChangeVerdict;
  std::vector<std::string> parts;
  for (const ChangeVerdict verdict : {slower, missing, inconclusive, faster, same}) {
    if (const std::size_t count = count_of(comparison, verdict)) {
      parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
    }
  }
  if (!comparison.faults.empty()) {
    parts.push_back(counted(comparison.faults.size(), "fault"));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Json to_json(const ComparedCase& each) {
  const auto& change = each.change;
  const auto new_seconds = change ? std::optional{change->new_seconds} : std::nullopt;
  const auto* const interval = change && change->interval ? &*change->interval : nullptr;
  const std::string remark = remark_on(each);
  return {{"device", each.device->id()},
          {"peer", each.peer},
          {"case", each.case_name},
          {"verdict", name_of(each.verdict())},
          {"fails", each.fails},
          {"change_percent", change ? Json(change->percent) : Json(nullptr)},
          {"low_percent", interval != nullptr ? Json(interval->low_percent) : Json(nullptr)},
          {"high_percent", interval != nullptr ? Json(interval->high_percent) : Json(nullptr)},
          {"tolerance_percent", change ? Json(change->tolerance_percent) : Json(nullptr)},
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
                                    each.device->id(), case_title(each)),
                .message = message};
  if (each.fails) {
    test.ending = TestCase::Ending::failure;
  } else if (each.verdict() == ChangeVerdict::inconclusive) {
    test.ending = TestCase::Ending::skipped;
  }
  return test;
}

}  // namespace

Document ComparisonView::document() const {
  const bool passes = comparison->passes() && unreadable.empty();
  Document document{
      .title = title_of(*comparison),
      .sections = device_sections(*comparison),
      .conclusion = fmt::format("{}: {}", passes ? "Passed" : "Failed", tally_of(*comparison))};
  if (!comparison->differences.empty()) {
    document.sections.insert(document.sections.begin(), differences_section(*comparison));
  }
  add_notes(document, "Faults", comparison->faults);
  add_notes(document, "Notes", comparison->notes);
  add_unreadable(document, unreadable);
  return document;
}

Json ComparisonView::json() const {
  Json json{{"passed", comparison->passes() && unreadable.empty()},
            {"host", comparison->fresh->host.name},
            {"baseline_reports", comparison->baseline.size()},
            {"differences", Json::array()},
            {"comparisons", Json::array()},
            {"faults", comparison->faults},
            {"notes", comparison->notes},
            {"unreadable", unreadable_json(unreadable)}};
  for (const Difference& each : comparison->differences) {
    json["differences"].push_back(
        {{"what", each.what}, {"baseline", each.baseline}, {"new", each.fresh}});
  }
  for (const ComparedCase& each : comparison->cases) {
    json["comparisons"].push_back(to_json(each));
  }
  return json;
}

TestSuite ComparisonView::tests() const {
  TestSuite suite{.command = "compare",
                  .name = "gpubench compare " + comparison->fresh->host.name,
                  .notes = comparison->notes};
  for (const ComparedCase& each : comparison->cases) {
    suite.cases.push_back(test_of(each));
  }
  for (const std::string& fault : comparison->faults) {
    suite.cases.push_back(
        {.name = "the machine", .ending = TestCase::Ending::failure, .message = fault});
  }
  add_unreadable(suite, unreadable);
  for (const Difference& each : comparison->differences) {
    suite.notes.push_back(fmt::format("{}: {}, now {}", each.what,
                                      listed(each.baseline, most_values_shown), each.fresh));
  }
  return suite;
}

}  // namespace gpubench
