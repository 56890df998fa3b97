#include "output/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <iterator>

#include "base/json.hpp"
#include "base/time.hpp"
#include "output/complaints.hpp"
#include "output/context.hpp"
#include "output/formats/table.hpp"
#include "output/numbers.hpp"
#include "output/summary.hpp"
#include "output/timeline.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

// A scheduler keeps the line as the reason for a drain.
constexpr std::size_t longest_verdict = 200;
constexpr std::size_t longest_host = 64;

std::string shortened(const std::string& raw, std::size_t bytes) {
  std::string text = printable(raw);
  if (text.size() > bytes) {
    text.resize(bytes - 3);
    text.erase(utf8::find_invalid(text.begin(), text.end()), text.end());
    text += "...";
  }
  return text;
}

// "cuda:3, 0000:5d:00.0, GPU-15d2923a-..., serial 1654922001234"
std::string card_text(const Complaint& complaint) {
  std::vector<std::string> names;
  for (const auto& name : {complaint.device, complaint.pci, complaint.uuid}) {
    if (name) {
      names.push_back(*name);
    }
  }
  if (complaint.serial) {
    names.push_back("serial " + *complaint.serial);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string what_passed(const CheckView& view) {
  const Judgement& judgement = view.judgement;
  std::map<std::string, std::size_t> counts;
  for (const DeviceInfo* gpu : judgement.judged_gpus) {
    ++counts[gpu->name];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [model, count] : counts) {
    parts.push_back(fmt::format("{} x {}", count, model));
  }
  if (judgement.pairs > 0) {
    parts.push_back(counted(judgement.pairs, "pair"));
  }
  if (judgement.busy_gpus > 0) {
    parts.push_back(counted(judgement.busy_gpus, "busy GPU") + " not checked");
  }
  if (const auto& soak = view.report->record.soak; soak && soak->loaded_seconds > 0) {
    parts.push_back(span_text(soak->loaded_seconds) + " under load");
  } else if (const auto seconds = view.report->elapsed_seconds) {
    parts.push_back(fmt::format("{:.1f} s", *seconds));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

// "GB/s: h2d 54.9 to 55.3, d2d 3001"
std::string ranges_of(const Report& report) {
  const Node node(report.record, false);
  std::map<Benchmark, std::set<double>> rates;
  for (const Figure& figure : node.figures()) {
    if (!runs_beside_others(figure.work)) {
      rates[figure.work.benchmark].insert(
          figure.result->extras.bus_gb_per_s.value_or(figure.gb_per_s));
    }
  }
  std::vector<std::string> ranges;
  ranges.reserve(rates.size());
  for (const auto& [benchmark, all] : rates) {
    ranges.push_back(fmt::format("{} {}{}", name_of(benchmark), range_text(all),
                                 is_collective({.benchmark = benchmark}) ? " on the bus" : ""));
  }
  return ranges.empty() ? "" : fmt::format("GB/s: {}\n", fmt::join(ranges, ", "));
}

Section section_of(std::string_view kind, const Complaint& complaint) {
  const std::string card = card_text(complaint);
  return {.title =
              fmt::format("{} {}{}{}", kind, complaint.code.name(), card.empty() ? "" : ": ", card),
          .notes = {complaint.evidence, "remedy: " + complaint.remedy}};
}

std::string in_full(const Complaint& complaint) {
  return fmt::format("{}: {}; {}", complaint.code.name(), complaint.evidence, complaint.remedy);
}

// `is_its_own` chooses among the faults.
TestCase test_of(std::string name, const Judgement& judgement,
                 const std::function<bool(const Complaint&)>& is_its_own) {
  TestCase test{.name = std::move(name)};
  for (const Complaint& fault : judgement.faults) {
    if (is_its_own(fault)) {
      const std::string card = card_text(fault);
      test.message += fmt::format("{}{}{}", test.message.empty() ? "" : ". ", in_full(fault),
                                  card.empty() ? "" : " (" + card + ")");
      if (test.ending != TestCase::Ending::failure) {
        test.ending = fault.blames_the_node() ? TestCase::Ending::failure : TestCase::Ending::error;
      }
    }
  }
  return test;
}

}  // namespace

std::string_view CheckView::word() const {
  if (judgement.has_failed()) {
    return "FAIL";
  }
  return judgement.is_skipped() ? "SKIP" : "PASS";
}

std::string CheckView::line() const {
  const std::size_t faults = judgement.faults.size();
  std::string end;
  if (faults > 1) {
    end = fmt::format(" (and {})", counted(faults - 1, "more fault"));
  } else if (faults == 0 && !judgement.warnings.empty()) {
    end = fmt::format(" ({})", counted(judgement.warnings.size(), "warning"));
  }
  return shortened(
             fmt::format("{} {}: {}", word(), shortened(report->host.name, longest_host),
                         faults > 0 ? headline(judgement.faults.front()) : what_passed(*this)),
             longest_verdict - end.size()) +
         end;
}

std::vector<Section> CheckView::sections() const {
  std::vector<Section> sections;
  sections.reserve(judgement.faults.size());
  for (const Complaint& fault : judgement.faults) {
    sections.push_back(section_of("fault", fault));
  }
  // A healthy node may have the same warning on all its cards, so the first stands for the others.
  std::set<std::string> codes_told;
  for (const Complaint& warning : judgement.warnings) {
    if (!codes_told.insert(warning.code.name()).second) {
      continue;
    }
    std::vector<std::string> others;
    for (const Complaint& other : judgement.warnings) {
      if (other.code == warning.code && &other != &warning) {
        others.push_back(other.device.value_or("the host"));
      }
    }
    sections.push_back(section_of("warning", warning));
    if (!others.empty()) {
      sections.back().notes.front() += fmt::format("; also on {}", fmt::join(others, ", "));
    }
  }
  return sections;
}

std::string CheckView::text() const {
  std::string text = line() + '\n';
  for (const Section& section : sections()) {
    text += to_table(section, false);
  }
  text += ranges_of(*report);
  if (const auto& soak = report->record.soak) {
    text += soak_line(*soak) + '\n';
  }
  for (const std::string& note : judgement.notes) {
    text += fmt::format("note: {}\n", printable(note));
  }
  return text;
}

Document CheckView::document() const {
  Document document = summarize(*report);
  std::vector<Section> first = sections();
  if (!judgement.notes.empty()) {
    first.push_back({.title = "Notes of the check", .notes = judgement.notes});
  }
  if (std::ranges::any_of(report->record.devices, [](const DeviceInfo& device) {
        return device.kind != DeviceKind::cpu || device.driver || device.pci || device.uuid;
      })) {
    Grid cards = card_grid(report->record);
    std::erase_if(cards.rows, [&](const Grid::Row& row) {
      return report->hidden_devices.contains(row.cells.front());
    });
    if (!cards.rows.empty()) {
      first.push_back({.title = "Cards", .grid = std::move(cards)});
    }
  }
  document.sections.insert(document.sections.begin(), first.begin(), first.end());
  document.verdict = line();
  return document;
}

Json CheckView::json() const {
  return {{"passed", !judgement.has_failed()},
          {"verdict", word()},
          {"summary", line()},
          {"host", report->host.name},
          {"started", start_text(*report)},
          {"elapsed_seconds", report->elapsed_seconds},
          {"labels", report->labels},
          {"gpus_judged", judgement.judged_gpus.size()},
          {"gpus_busy", judgement.busy_gpus},
          {"pairs", judgement.pairs},
          {"faults", complaints_json(judgement.faults)},
          {"warnings", complaints_json(judgement.warnings)},
          {"notes", judgement.notes}};
}

// Every GPU is a test, healthy or not, so that a CI server can follow it from run to run.
TestSuite CheckView::tests() const {
  const std::string& host = report->host.name;
  const std::vector<DeviceInfo>& devices = report->record.devices;
  TestSuite suite{.command = "check", .name = "gpubench check", .notes = {line()}};
  suite.cases.push_back(test_of(host, judgement, [&](const Complaint& fault) {
    return !fault.device || !contains(devices, *fault.device, &DeviceInfo::id);
  }));
  if (judgement.is_skipped()) {
    suite.cases.back() = {.name = host, .ending = TestCase::Ending::skipped, .message = line()};
  }
  for (const DeviceInfo& device : devices) {
    TestCase& test = suite.cases.emplace_back(
        test_of(fmt::format("{} {}", host, device.id()), judgement,
                [&](const Complaint& fault) { return fault.device == device.id(); }));
    if (test.ending == TestCase::Ending::passed) {
      const bool is_judged = contains(judgement.judged_gpus, &device);
      test.ending = is_judged ? test.ending : TestCase::Ending::skipped;
      test.message = device.description() + (is_judged ? "" : ": not judged by itself");
    }
  }
  for (const Complaint& warning : judgement.warnings) {
    suite.notes.push_back(fmt::format("warning: {}; {}", headline(warning), warning.remedy));
  }
  std::ranges::copy(judgement.notes, std::back_inserter(suite.notes));
  return suite;
}

Json json_of(std::span<const CheckView> views) {
  Json json = views.front().json();
  for (const CheckView& view : views.subspan(1)) {
    json["other_hosts"].push_back(view.json());
  }
  return json;
}

TestSuite tests_of(std::span<const CheckView> views) {
  TestSuite suite = views.front().tests();
  for (const CheckView& view : views.subspan(1)) {
    const TestSuite more = view.tests();
    suite.cases.insert(suite.cases.end(), more.cases.begin(), more.cases.end());
    suite.notes.insert(suite.notes.end(), more.notes.begin(), more.notes.end());
  }
  return suite;
}

}  // namespace gpubench
