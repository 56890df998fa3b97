#include "output/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>

#include "model/limits.hpp"
#include "output/api_table.hpp"
#include "output/caches.hpp"
#include "output/context.hpp"
#include "output/matrix.hpp"
#include "output/numbers.hpp"
#include "output/pieces.hpp"
#include "output/sweeps.hpp"
#include "output/timeline.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

std::string remarks_on(const Result& result, const Extras& extras, const DeviceInfo& device) {
  if (!result.work) {
    return "from a later gpubench";
  }
  std::vector<std::string> remarks;
  if (fits_in_cache(*result.work, device.cache_bytes) == true) {
    remarks.emplace_back("fits in the cache");
  }
  if (extras.forward_gb_per_s && extras.reverse_gb_per_s) {
    remarks.push_back(fmt::format("{} up, {} down", figure_text(*extras.forward_gb_per_s),
                                  figure_text(*extras.reverse_gb_per_s)));
  }
  if (result.lone_direction() != nullptr) {
    remarks.emplace_back(extras.forward_gb_per_s ? "up only" : "down only");
  }
  if (extras.bus_gb_per_s) {
    remarks.push_back(figure_text(*extras.bus_gb_per_s) + " on the bus");
  }
  if (extras.transport) {
    remarks.push_back("through " + *extras.transport);
  }
  if (extras.together_gb_per_s) {
    remarks.push_back(fmt::format("{} for all {}", figure_text(*extras.together_gb_per_s),
                                  result.together_devices.size()));
  }
  if (extras.huge_pages_granted == false) {
    remarks.emplace_back("huge pages were not granted");
  }
  if (result.work->numa != "near" && !extras.host_numa_nodes.empty()) {
    remarks.push_back(fmt::format("pages on node {}", fmt::join(extras.host_numa_nodes, ", ")));
  }
  return fmt::to_string(fmt::join(remarks, "; "));
}

Grid::Row row_of(const Result& result, const Record& record) {
  const std::string name =
      with_peer(result.name(), result.peer_host ? result.peer_host : result.peer);
  const auto figures = figures_of(result);
  if (!figures) {
    return {.cells = {name, "-", "-", "-", "-", result.status_text()},
            .is_alarming = result.status == Status::failed};
  }
  const auto percent = percent_of_limit(result, record.devices);
  return {.cells = {name, figures->gb_per_s ? figure_text(*figures->gb_per_s) : "-",
                    duration_text(figures->seconds),
                    figures->noise_percent ? fmt::format("{:.1f}%", *figures->noise_percent) : "-",
                    percent ? fmt::format("{:.1f}%", *percent) : "-",
                    remarks_on(result, figures->extras, record.device(result.device))}};
}

void drop_if_blank(Grid& grid, std::string_view title) {
  const auto at = std::ranges::find(grid.columns, title, &Column::title) - grid.columns.begin();
  if (std::ranges::all_of(grid.rows,
                          [&](const Grid::Row& row) { return *(row.cells.begin() + at) == "-"; })) {
    grid.columns.erase(grid.columns.begin() + at);
    for (Grid::Row& row : grid.rows) {
      row.cells.erase(row.cells.begin() + at);
    }
  }
}

Section sweeps_of(const Record& record) {
  Section section{.title = "Sweeps", .grid = sweep_grid("case")};
  for (const Series& series : series_of(record)) {
    add_sweep(section.grid, with_peer(series.device->id(), series.peer) + " " + series.name,
              series);
  }
  return section;
}

Section section_of(const DeviceInfo& device, const Report& report) {
  Section section{.title = fmt::format("{}  {}", device.id(), device.name),
                  .grid = {.columns = {{.title = "case"},
                                       {.title = "GB/s", .is_number = true},
                                       {.title = "time", .is_number = true},
                                       {.title = "noise", .is_number = true},
                                       {.title = "of limit", .is_number = true},
                                       {.title = ""}}}};
  bool has_transfers = false;
  for (const Result& result : report.record.results) {
    if (result.device != device.id()) {
      continue;
    }
    has_transfers |= (result.work && has_host_buffer(*result.work)) || result.peer;
    // A figure between devices stands in its matrix.
    if (!result.peer || result.status != Status::ok) {
      section.grid.rows.push_back(row_of(result, report.record));
    }
  }
  drop_if_blank(section.grid, "of limit");
  for (const auto& [title, phrases] :
       {std::pair{"Limits", limits_of(device)}, std::pair{"State", state_of(device)}}) {
    if (!phrases.empty()) {
      section.notes.push_back(fmt::format("{}: {}.", title, fmt::join(phrases, ", ")));
    }
  }
  if (device.kind == DeviceKind::cpu && has_transfers) {
    section.notes.emplace_back(
        "This is a CPU: transfers are plain memory copies through its caches, and nothing is "
        "pinned.");
  }
  return section;
}

}  // namespace

std::string finding_line(const Finding& finding) {
  return fmt::format("{} ({}): {}", name_of(finding.severity), finding.code.name(),
                     finding.message);
}

std::vector<Section> result_sections(const Report& report, std::span<const Finding> findings) {
  std::vector<Section> sections;
  sections.reserve(report.record.devices.size());
  for (const DeviceInfo& device : report.record.devices) {
    if (!report.hidden_devices.contains(device.id())) {
      sections.push_back(section_of(device, report));
    }
  }
  for (const PeerMatrix& matrix : peer_matrices(report.record)) {
    sections.push_back(section_of(matrix));
  }
  if (Section sweeps = sweeps_of(report.record); !sweeps.grid.rows.empty()) {
    sections.push_back(std::move(sweeps));
  }
  for (const CacheLevels& sweep : cache_levels_of(report.record)) {
    sections.push_back(section_of(sweep));
  }
  for (const PieceStudy& study : piece_studies(report.record)) {
    sections.push_back(section_of(study));
  }
  std::ranges::move(apis_side_by_side(report), std::back_inserter(sections));
  if (!sections.empty() && !report.complete) {
    sections.back().notes.emplace_back("The run is incomplete.");
  }
  if (!findings.empty()) {
    Section& section = sections.emplace_back(Section{.title = "Findings"});
    for (const Finding& finding : findings) {
      section.notes.push_back(finding_line(finding));
    }
  }
  return sections;
}

Document summarize(const Report& report) {
  const auto started = start_text(report);
  Document document{.title = "gpubench on " + report.host.name + (started ? ", " + *started : "")};
  std::vector<std::string> facts = context_of(report.host);
  std::ranges::move(nccl_and_ports_of(report.record), std::back_inserter(facts));
  for (const auto& [key, value] : report.labels) {
    facts.push_back(fmt::format("label {}: {}", key, value));
  }
  add_notes(document, "Host", facts);
  std::ranges::move(timeline_sections(report), std::back_inserter(document.sections));
  std::ranges::move(result_sections(report, report.record.findings),
                    std::back_inserter(document.sections));
  return document;
}

}  // namespace gpubench
