#include "output/api_table.hpp"

#include <fmt/format.h>

#include "model/apis.hpp"
#include "output/numbers.hpp"

namespace gpubench {
namespace {

using Devices = std::vector<const DeviceInfo*>;

std::vector<Devices> devices_by_card(const Report& report) {
  std::vector<Devices> cards;
  for (const DeviceInfo& device : report.record.devices) {
    if (report.hidden_devices.contains(device.id())) {
      continue;
    }
    const auto same = std::ranges::find_if(cards, [&](const Devices& card) {
      return device.kind == DeviceKind::cpu ? card.front()->kind == DeviceKind::cpu
                                            : is_same_card(*card.front(), device);
    });
    (same == cards.end() ? cards.emplace_back() : *same).push_back(&device);
  }
  return cards;
}

// `results` has a place for each device, null where it lacks the case. No cells unless one is ok.
std::vector<std::string> cells_of(std::span<const Result* const> results) {
  std::vector<std::optional<Figures>> figures;
  std::optional<double> fastest;
  for (const Result* result : results) {
    if (const auto& own =
            figures.emplace_back(result == nullptr ? std::nullopt : figures_of(*result))) {
      fastest = std::min(fastest.value_or(own->seconds), own->seconds);
    }
  }
  std::vector<std::string> cells;
  for (std::size_t i = 0; fastest && i < results.size(); ++i) {
    if (const auto& own = figures[i]) {
      cells.push_back(fmt::format(
          "{} {:>3.0f}%", own->gb_per_s ? figure_text(*own->gb_per_s) : duration_text(own->seconds),
          100 * *fastest / own->seconds));
    } else {
      cells.emplace_back(results[i] != nullptr && results[i]->status == Status::failed ? "failed"
                                                                                       : "-");
    }
  }
  return cells;
}

Section section_of(const Devices& devices, const Record& record) {
  const DeviceInfo& first = *devices.front();
  Section section{
      .title =
          fmt::format("Side by side: {}{}", first.kind == DeviceKind::cpu ? "the CPU" : first.name,
                      first.pci ? " at " + *first.pci : ""),
      .grid = {.columns = {{.title = "case"}}},
      .notes = {"GB/s, or a latency's time, and the share of the fastest API's speed."}};
  std::vector<std::string> names;
  std::map<std::string, std::vector<const Result*>> results_by_name;
  for (std::size_t column = 0; column < devices.size(); ++column) {
    const std::string id = devices[column]->id();
    section.grid.columns.push_back({.title = id, .is_number = true});
    for (const Result& result : record.results) {
      if (result.device == id && !result.peer) {
        const auto [row, is_new] = results_by_name.try_emplace(result.name(), devices.size());
        row->second[column] = &result;
        if (is_new) {
          names.push_back(row->first);
        }
      }
    }
  }
  for (const std::string& name : names) {
    if (auto cells = cells_of(results_by_name.at(name)); !cells.empty()) {
      cells.insert(cells.begin(), name);
      section.grid.rows.push_back({.cells = cells, .is_alarming = contains(cells, "failed")});
    }
  }
  return section;
}

}  // namespace

std::vector<Section> apis_side_by_side(const Report& report) {
  const bool is_asked_for = includes_models_spec(report.spec_name);
  std::vector<Section> sections;
  for (const Devices& devices : devices_by_card(report)) {
    const bool has_a_model = std::ranges::any_of(
        devices, [](const DeviceInfo* device) { return is_portable_model(device->backend); });
    if (devices.size() > 1 && (is_asked_for || has_a_model)) {
      if (Section section = section_of(devices, report.record); !section.grid.rows.empty()) {
        sections.push_back(std::move(section));
      }
    }
  }
  return sections;
}

}  // namespace gpubench
