#include "analysis/side_by_side.hpp"

#include <fmt/format.h>

#include "analysis/gate.hpp"
#include "base/statistics.hpp"

namespace gpubench {
namespace {

// Speeds are in GB/s, and for a latency in operations a second.
struct CaseSpeeds {
  std::uint64_t traffic_bytes = 0;
  std::map<const Report*, std::vector<double>> by_report;
};

struct MachineColumn {
  const ReportGroup* group = nullptr;
  const DeviceInfo* model = nullptr;
  std::set<std::string> hosts;
  std::map<std::string, CaseSpeeds> cases;
  // The most that one report has.
  std::size_t devices = 0;
};

std::vector<const DeviceInfo*> shown_devices_of(const Report& report, bool are_chosen) {
  std::vector<const DeviceInfo*> devices;
  const bool has_gpu = report.record.has_gpu();
  for (const DeviceInfo& device : report.record.devices) {
    const bool is_usual = (device.kind != DeviceKind::cpu || !has_gpu) &&
                          (devices.empty() || devices.front()->backend == device.backend);
    if (are_chosen ? !report.hidden_devices.contains(device.id()) : is_usual) {
      devices.push_back(&device);
    }
  }
  return devices;
}

class ColumnBuilder {
 public:
  void add(const Report& report, const ReportGroup& group, bool are_chosen) {
    std::map<std::string, std::size_t> places;
    for (const DeviceInfo* device : shown_devices_of(report, are_chosen)) {
      const std::size_t place = place_of(*device, group);
      places[device->id()] = place;
      columns[place].hosts.insert(report.host.name);
    }
    std::map<std::size_t, std::size_t> devices_by_column;
    for (const auto& [id, place] : places) {
      columns[place].devices = std::max(columns[place].devices, ++devices_by_column[place]);
    }
    for (const Result& result : report.record.results) {
      // The pairs of a run across hosts differ from run to run.
      if (places.contains(result.device) && result.step() < 2) {
        add(result, report, columns[places.at(result.device)]);
      }
    }
  }

  std::vector<MachineColumn> columns;
  // In the order in which they first come.
  std::vector<std::string> cases;

 private:
  std::size_t place_of(const DeviceInfo& device, const ReportGroup& group) {
    const auto own = std::ranges::find_if(columns, [&](const MachineColumn& column) {
      return column.group == &group && column.model->backend == device.backend &&
             is_same_model(*column.model, device);
    });
    const auto place = static_cast<std::size_t>(own - columns.begin());
    if (place == columns.size()) {
      columns.push_back({.group = &group, .model = &device});
    }
    return place;
  }

  void add(const Result& result, const Report& report, MachineColumn& column) {
    if (const auto figures = figures_of(result)) {
      // Another tool's figure for one direction is no figure for both.
      const std::string name =
          result.name() + (result.lone_direction() != nullptr ? ", one way" : "");
      if (known_cases_.insert(name).second) {
        cases.push_back(name);
      }
      CaseSpeeds& speeds = column.cases[name];
      speeds.traffic_bytes = result.traffic();
      speeds.by_report[&report].push_back(figures->gb_per_s.value_or(1 / figures->seconds));
    }
  }

  std::set<std::string> known_cases_;
};

SideBySide::Cell cell_of(const CaseSpeeds& speeds) {
  const bool is_latency = speeds.traffic_bytes == 0;
  std::vector<double> figures;
  figures.reserve(speeds.by_report.size());
  for (const auto& [report, own] : speeds.by_report) {
    figures.push_back(is_latency ? 1 / median(own) : median(own));
  }
  const double usual = median(figures);
  const auto [low, high] = std::ranges::minmax(figures);
  return {.seconds = is_latency ? usual : static_cast<double>(speeds.traffic_bytes) / usual / 1e9,
          .gb_per_s = is_latency ? std::nullopt : std::optional{usual},
          .slowest = is_latency ? high : low,
          .fastest = is_latency ? low : high,
          .reports = figures.size()};
}

SideBySide::Row row_of(const std::string& name, std::span<const MachineColumn> columns) {
  SideBySide::Row row{.case_name = name};
  for (const MachineColumn& column : columns) {
    auto& cell = row.cells.emplace_back();
    if (const auto found = column.cases.find(name); found != column.cases.end()) {
      cell = cell_of(found->second);
      if (const auto& first = row.cells.front()) {
        cell->ratio = first->seconds / cell->seconds;
      }
    }
  }
  return row;
}

// The API and the file are named only where model and host do not tell the columns apart.
std::vector<std::string> names_of(std::span<const MachineColumn> columns) {
  std::vector<std::string> names;
  for (const MachineColumn& column : columns) {
    const bool has_other_api = std::ranges::any_of(columns, [&](const MachineColumn& other) {
      return other.model->name == column.model->name &&
             other.model->backend != column.model->backend;
    });
    names.push_back(fmt::format(
        "{}{} on {}{}", column.devices > 1 ? fmt::format("{} x ", column.devices) : "",
        column.model->name,
        column.hosts.size() == 1 ? *column.hosts.begin() : counted(column.hosts.size(), "host"),
        has_other_api ? ", " + column.model->backend : ""));
  }
  const std::multiset<std::string> plain(names.begin(), names.end());
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (plain.count(names[place]) > 1) {
      names[place] += fmt::format(" ({})", columns[place].group->source);
    }
  }
  return names;
}

std::vector<std::string> caveats_in(std::span<const Report> reports) {
  std::vector<std::string> notes;
  std::set<std::string> faulty;
  for (const Report& report : reports) {
    for (const Finding& finding : report.record.findings) {
      if (is_a_caveat(finding)) {
        add_once(notes, report.host.name + ": " + finding.message);
      }
    }
    if (!own_verdict(report, node_of(report), {}).faults.empty()) {
      faulty.insert(report.name());
    }
  }
  // A median over eight GPUs does not show that one is bad.
  if (!faulty.empty()) {
    notes.push_back("gpubench check finds a fault in " + listed(faulty, 3));
  }
  return notes;
}

}  // namespace

SideBySide set_side_by_side(std::span<const Report> reports, std::span<const ReportGroup> groups,
                            bool are_devices_chosen) {
  ColumnBuilder builder;
  for (const ReportGroup& group : groups) {
    for (const Report& report : reports.subspan(group.first, group.count)) {
      builder.add(report, group, are_devices_chosen);
    }
    if (!contains(builder.columns, &group, &MachineColumn::group)) {
      throw InputError(
          fmt::format("{} has no device to show; leave it out{}", group.source,
                      are_devices_chosen ? ", or name one of its own in --device" : ""));
    }
  }
  SideBySide table{.columns = names_of(builder.columns), .notes = caveats_in(reports)};
  for (const std::string& name : builder.cases) {
    table.rows.push_back(row_of(name, builder.columns));
  }
  for (std::size_t place = 0; place < builder.columns.size(); ++place) {
    if (std::ranges::none_of(table.rows, [&](const SideBySide::Row& row) {
          return row.cells.front() && row.cells[place];
        })) {
      table.notes.push_back(table.columns[place] +
                            " has no figure of the first column's cases; gpubench run REPORT "
                            "measures those of a report");
    }
  }
  return table;
}

}  // namespace gpubench
