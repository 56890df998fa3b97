#include "output/compared_cases.hpp"

#include <fmt/format.h>

#include <utility>

#include "output/numbers.hpp"

namespace gpubench {
namespace {

using CaseList = std::vector<const ComparedCase*>;
using CasesByGpu = std::vector<std::pair<const DeviceInfo*, CaseList>>;

constexpr std::size_t most_rows_for_a_gpu = 10;
constexpr std::size_t most_rows_that_pass = 5;
constexpr std::size_t most_rows_of_runs = 40;

double speed_change_of(const ComparedCase* each) {
  return each->change ? each->change->percent : -100;
}

// Again and again, takes the GPU that has a part in the most cases that are left. So a bad GPU is
// named, and not its seven peers. Of two that have as many, it is one with a fault.
CasesByGpu group_by_gpu(const Comparison& comparison, CaseList cases) {
  std::ranges::stable_sort(cases, {}, speed_change_of);
  const auto has_a_fault = [&](const DeviceInfo* device) {
    return contains(comparison.vanished, device) ||
           contains(comparison.own.faults, device->id(), &Complaint::device);
  };
  CasesByGpu groups;
  while (!cases.empty()) {
    std::map<const DeviceInfo*, std::size_t> counts;
    std::vector<const DeviceInfo*> suspects;
    for (const ComparedCase* each : cases) {
      for (const DeviceInfo* end : {each->device, each->peer}) {
        if (end != nullptr && ++counts[end] == 1) {
          suspects.push_back(end);
        }
      }
    }
    const DeviceInfo* const gpu = std::ranges::max(suspects, {}, [&](const DeviceInfo* suspect) {
      return std::pair{counts[suspect], has_a_fault(suspect)};
    });
    const auto own = std::ranges::stable_partition(
        cases, [&](const ComparedCase* each) { return each->device != gpu && each->peer != gpu; });
    groups.emplace_back(gpu, CaseList(own.begin(), own.end()));
    cases.erase(own.begin(), own.end());
  }
  return groups;
}

CaseList cases_that(const Comparison& comparison, bool (*holds)(const ComparedCase&)) {
  CaseList cases;
  for (const ComparedCase& each : comparison.cases) {
    if (holds(each)) {
      cases.push_back(&each);
    }
  }
  return cases;
}

Grid::Row case_row(std::string device, std::string title, const ComparedCase& each) {
  const auto& change = each.change;
  return {
      .cells = {std::move(device), std::move(title),
                each.baseline_seconds ? speed_text(each.traffic_bytes, *each.baseline_seconds)
                                      : "-",
                change ? speed_text(each.traffic_bytes, change->new_seconds) : "-",
                change ? change_text(change->percent) : "-", change ? interval_text(*change) : "-",
                change ? fmt::format("{:g}%", change->tolerance_percent) : "-",
                std::string{name_of(each.verdict())}, remark_on(each)},
      .is_alarming = each.fails};
}

// The worst of a case's pairs stands for the others. Returns how many cases had no room.
std::size_t add_rows(Grid& grid, const Comparison& comparison, const DeviceInfo& gpu,
                     const CaseList& cases, std::size_t most_rows) {
  std::map<std::pair<std::string, ChangeVerdict>, std::size_t> alike;
  for (const ComparedCase* each : cases) {
    ++alike[{each->case_name, each->verdict()}];
  }
  std::size_t left = cases.size();
  for (const ComparedCase* each : cases) {
    const std::size_t count = std::exchange(alike[{each->case_name, each->verdict()}], 0);
    if (count == 0 || grid.rows.size() >= most_rows) {
      continue;
    }
    std::string title = each->device == &gpu ? with_peer(each->case_name, each->peer_id())
                                             : each->case_name + " from " + each->device->id();
    title += count > 1 ? fmt::format(" (worst of {})", count) : "";
    grid.rows.push_back(case_row(device_title(comparison, gpu), std::move(title), *each));
    left -= count;
  }
  return left;
}

}  // namespace

std::string remark_on(const ComparedCase& each) {
  if (!each.change) {
    return each.reason;
  }
  const Change& change = *each.change;
  const bool is_unsure = change.verdict == ChangeVerdict::inconclusive;
  switch (change.basis) {
    case Basis::tolerance_alone:
      return is_unsure ? "one round cannot tell; measure three on each side" : "";
    case Basis::near_half_speed:
      return "near half speed or worse";
    case Basis::three_tolerances:
      return "beyond three tolerances";
    case Basis::every_round:
      return "beyond the baseline's spread, and slow round after round";
    case Basis::capped_rounds:
      return "erratic, and slower even if its slowest rounds were faster";
    case Basis::paired_runs:
    case Basis::unpaired_runs:
      return fmt::format(
          "{}could show a change of {:.2g}%",
          change.verdict == ChangeVerdict::slower && !each.fails ? "within the tolerance; " : "",
          change.unseen_percent);
    case Basis::interval:
      break;
  }
  if (!is_unsure) {
    return change.verdict == ChangeVerdict::same
               ? fmt::format("a loss of up to {:.0f}% would pass", change.unseen_percent)
               : "";
  }
  return change.rounds_needed
             ? fmt::format("too noisy; about {} rounds on each side would settle it",
                           *change.rounds_needed)
             : fmt::format("too noisy; not even {} rounds would settle it", most_rounds);
}

std::string interval_text(const Change& change) {
  return change.interval ? fmt::format("{} to {}", change_text(change.interval->low_percent),
                                       change_text(change.interval->high_percent))
                         : "-";
}

std::string device_title(const Comparison& comparison, const DeviceInfo& device) {
  return (contains(comparison.vanished, &device) ? "vanished " : "") + device.id();
}

CasesByGpu failing_cases_by_gpu(const Comparison& comparison) {
  return group_by_gpu(comparison,
                      cases_that(comparison, [](const ComparedCase& each) { return each.fails; }));
}

Section cases_section(const Comparison& comparison, bool lists_all) {
  Section section{.title = "Cases",
                  .grid = {.columns = {{.title = "device"},
                                       {.title = "case"},
                                       {.title = "baseline", .is_number = true},
                                       {.title = "new", .is_number = true},
                                       {.title = "change", .is_number = true},
                                       {.title = "95% interval", .is_number = true},
                                       {.title = "tolerance", .is_number = true},
                                       {.title = "verdict"},
                                       {.title = ""}}}};
  Grid& grid = section.grid;
  // Between runs, the figures are what was asked for.
  if (lists_all || (comparison.fresh_count > 1 && comparison.cases.size() <= most_rows_of_runs)) {
    for (const ComparedCase& each : comparison.cases) {
      const std::string id = device_title(comparison, *each.device);
      const std::string was = each.has_vanished ? id : each.baseline_device.value_or(id);
      grid.rows.push_back(case_row(was == id ? id : fmt::format("{} against {}", id, was),
                                   with_peer(each.case_name, each.peer_id()), each));
    }
    return section;
  }
  std::size_t left = 0;
  for (const auto& [gpu, cases] : failing_cases_by_gpu(comparison)) {
    left += add_rows(grid, comparison, *gpu, cases, grid.rows.size() + most_rows_for_a_gpu);
  }
  const std::size_t most_rows = grid.rows.size() + most_rows_that_pass;
  for (const auto& [gpu, cases] :
       group_by_gpu(comparison, cases_that(comparison, [](const ComparedCase& each) {
                      return !each.fails && each.verdict() != ChangeVerdict::same;
                    }))) {
    left += add_rows(grid, comparison, *gpu, cases, most_rows);
  }
  if (left > 0) {
    section.notes.push_back(fmt::format("and {}; --all lists them", counted(left, "more case")));
  }
  return section;
}

}  // namespace gpubench
