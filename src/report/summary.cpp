#include "report/summary.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gpubench {
namespace {

// Four significant digits, and never an exponent.
std::string figure_text(double value) {
  const int whole_digits = static_cast<int>(std::floor(std::log10(value))) + 1;
  return fmt::format("{:.{}f}", value, std::clamp(4 - whole_digits, 0, 9));
}

Grid::Row row_of(const Result& result, const DeviceInfo& device) {
  const auto figures = figures_of(result);
  if (!figures) {
    return {.cells = {case_name(result.work), "-", "-", "-",
                      fmt::format("{}: {}", name_of(result.status), result.reason)},
            .is_alarming = result.status == Status::failed};
  }
  return {
      .cells = {case_name(result.work), figure_text(figures->gb_per_s),
                duration_text(figures->seconds),
                figures->noise_percent ? fmt::format("{:.1f}%", *figures->noise_percent) : "-",
                fits_in_cache(result.work, device.cache_bytes) == true ? "fits in the cache" : ""}};
}

Section section_of(const DeviceInfo& device, const Report& report) {
  Section section{.title = fmt::format("{}  {}", device.id(), device.name),
                  .grid = {.columns = {{.title = "case"},
                                       {.title = "GB/s", .is_number = true},
                                       {.title = "time", .is_number = true},
                                       {.title = "noise", .is_number = true},
                                       {.title = ""}}}};
  bool has_transfers = false;
  for (const Result& result : report.record.results) {
    if (result.device == device.id()) {
      section.grid.rows.push_back(row_of(result, device));
      has_transfers |= result.work.memory.has_value();
    }
  }
  if (device.kind == DeviceKind::cpu && has_transfers) {
    section.notes.emplace_back(
        "This is a CPU: its transfers are plain memory copies, and nothing is pinned.");
  }
  return section;
}

}  // namespace

std::vector<Section> summarize(const Report& report) {
  std::vector<Section> sections;
  sections.reserve(report.record.devices.size());
  for (const DeviceInfo& device : report.record.devices) {
    sections.push_back(section_of(device, report));
  }
  if (!sections.empty() && !report.complete) {
    sections.back().notes.emplace_back("The run is incomplete.");
  }
  return sections;
}

std::string duration_text(double seconds) {
  constexpr auto units = names("s", "ms", "us", "ns");
  std::size_t unit = 0;
  for (; seconds < 1 && unit + 1 < units.size(); ++unit) {
    seconds *= 1000;
  }
  return fmt::format("{} {}", figure_text(seconds), units.at(unit));
}

}  // namespace gpubench
