#include "pipeline/dry_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/json.hpp"
#include "base/size.hpp"
#include "dispatch/estimate.hpp"
#include "output/formats/csv.hpp"
#include "output/formats/markdown.hpp"
#include "output/formats/table.hpp"

namespace gpubench {
namespace {

// A CPU's device buffers are host memory.
Footprint memory_of(const Record& plan, const Result& result) {
  const Footprint buffers = footprint(result.work);
  if (plan.device(result.device).kind == DeviceKind::cpu) {
    return {.host_bytes = buffers.host_bytes + (buffers.device_bytes * (result.peer ? 2 : 1))};
  }
  return buffers;
}

Footprint peak_of(const Record& plan) {
  Footprint peak;
  // Devices that work together hold their host buffers at the same time.
  std::map<std::string, std::uint64_t> host_bytes_together;
  for (const Result& result : plan.results) {
    Footprint memory = memory_of(plan, result);
    if (result.work.together) {
      memory.host_bytes = host_bytes_together[fmt::format(
          "{} {}", case_name(result.work), fmt::join(result.together_devices, " "))] +=
          memory.host_bytes;
    }
    peak.host_bytes = std::max(peak.host_bytes, memory.host_bytes);
    peak.device_bytes = std::max(peak.device_bytes, memory.device_bytes);
  }
  return peak;
}

Json row_of(const Result& result, const Footprint& memory) {
  return {{"device", result.device},
          {"peer", or_null(result.peer)},
          {"case", case_name(result.work)},
          {"host_bytes", memory.host_bytes},
          {"device_bytes", memory.device_bytes}};
}

std::string as_json(const Record& plan, unsigned rounds) {
  const Footprint peak = peak_of(plan);
  Json json{{"rounds", rounds},
            {"peak_host_bytes", peak.host_bytes},
            {"peak_device_bytes", peak.device_bytes},
            {"estimated_seconds", std::ceil(estimated_seconds(plan, rounds))},
            {"cases", Json::array()}};
  for (const Result& result : plan.results) {
    json["cases"].push_back(row_of(result, memory_of(plan, result)));
  }
  return to_text(json, 2) + '\n';
}

std::string as_csv(const Record& plan) {
  const Result blank;
  std::string text = csv_header(row_of(blank, {}));
  for (const Result& result : plan.results) {
    text += csv_line(row_of(result, memory_of(plan, result)));
  }
  return text;
}

Section as_section(const Record& plan, unsigned rounds) {
  const Footprint peak = peak_of(plan);
  Section section{
      .title = "Dry run",
      .grid = {.columns = {{.title = "device"},
                           {.title = "case"},
                           {.title = "host memory", .is_number = true},
                           {.title = "device memory", .is_number = true}}},
      .notes = {fmt::format("Cases: {}. Rounds: {}. Estimated time: {}.", plan.results.size(),
                            rounds, estimate_text(estimated_seconds(plan, rounds))),
                fmt::format("Peak memory for buffers: {} on the host, {} on a device.",
                            rounded_size(peak.host_bytes), rounded_size(peak.device_bytes))}};
  for (const Result& result : plan.results) {
    const Footprint memory = memory_of(plan, result);
    section.grid.rows.push_back(
        {.cells = {with_peer(result.device, result.peer), case_name(result.work),
                   rounded_size(memory.host_bytes), rounded_size(memory.device_bytes)}});
  }
  return section;
}

}  // namespace

std::string describe_plan(const Record& plan, unsigned rounds, Format format, bool with_colour) {
  switch (format) {
    case Format::json:
      return as_json(plan, rounds);
    case Format::csv:
      return as_csv(plan);
    case Format::markdown:
      return to_markdown(as_section(plan, rounds));
    case Format::table:
      break;
  }
  return to_table(as_section(plan, rounds), with_colour);
}

}  // namespace gpubench
