#include "output/timeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/size.hpp"
#include "base/time.hpp"
#include "output/numbers.hpp"

namespace gpubench {
namespace {

template <Load Which>
std::optional<double> lowest_rate(const Interval& interval) {
  const auto& rate = interval.rates[Which];
  return rate ? std::optional{rate->lowest_gb_per_s} : std::nullopt;
}

template <auto Member>
std::optional<double> reading(const Interval& interval) {
  return interval.*Member;
}

std::optional<double> all_errors(const Interval& interval) {
  if (!interval.errors) {
    return std::nullopt;
  }
  double sum = 0;
  for (const auto& [name, count] : *interval.errors) {
    sum += static_cast<double>(count);
  }
  return sum;
}

constexpr auto traces = std::to_array<Trace>({
    {"Memory", "GB/s", lowest_rate<Load::memory>},
    {"Link to the host, both ways", "GB/s", lowest_rate<Load::host>},
    {"Links to peers, both ways", "GB/s", lowest_rate<Load::peers>},
    {"Clock", "MHz", reading<&Interval::clock_mhz>},
    {"Memory clock", "MHz", reading<&Interval::memory_clock_mhz>},
    {"Temperature", "C", reading<&Interval::temperature_c>, true},
    {"Power", "W", reading<&Interval::power_w>, true},
    {"Errors in each interval", "all counters", all_errors, true},
});

std::string value_text(double value) {
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : figure_text(value);
}

// A column has the worst of the intervals that it covers, and is blank if there is none.
std::string sparkline(const TracePlot& plot, const TracePlot::Line& line) {
  constexpr std::size_t columns = 48;
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const auto column_at = [&](double seconds) {
    return std::min(columns - 1, static_cast<std::size_t>(seconds / plot.seconds * columns));
  };
  std::array<std::optional<double>, columns> worst;
  for (const auto& [interval, value] : line.points) {
    const std::size_t last = column_at(interval->start_seconds + (0.999 * interval->seconds));
    for (std::size_t column = column_at(interval->start_seconds); column <= last; ++column) {
      const double before = worst.at(column).value_or(value);
      worst.at(column) =
          plot.trace->is_worse_higher ? std::max(before, value) : std::min(before, value);
    }
  }
  std::string text;
  for (const std::optional<double>& value : worst) {
    const double height = (value.value_or(plot.top) - plot.bottom) / (plot.top - plot.bottom);
    text +=
        value ? bars.at(static_cast<std::size_t>(std::lround(height * (bars.size() - 1)))) : " ";
  }
  return text;
}

Section section_of(const TracePlot& plot) {
  Section section{
      .title = fmt::format("{} ({})", plot.trace->title, plot.trace->unit),
      .grid = {.columns = {
                   {.title = "GPU"},
                   {.title = "lowest", .is_number = true},
                   {.title = "highest", .is_number = true},
                   {.title = fmt::format("0s to {}, drawn from {} to {}", span_text(plot.seconds),
                                         value_text(plot.bottom), value_text(plot.top))}}}};
  for (const TracePlot::Line& line : plot.lines) {
    const auto [lowest, highest] = std::ranges::minmax(line.points, {}, &TracePlot::Point::value);
    section.grid.rows.push_back({.cells = {line.device, value_text(lowest.value),
                                           value_text(highest.value), sparkline(plot, line)}});
  }
  return section;
}

// All of a GPU's intervals as one. It is empty if the GPU was never loaded.
Interval whole_run_of(const Soak& soak, const std::string& device) {
  std::optional<Interval> whole;
  for (const Interval& interval : soak.timeline) {
    if (interval.device == device && whole) {
      whole->absorb(interval);
    } else if (interval.device == device) {
      whole = interval;
    }
  }
  return whole.value_or(Interval{});
}

std::string throttle_text(const Interval& interval) {
  if (!interval.throttle_reasons) {
    return "-";
  }
  return interval.throttle_reasons->empty()
             ? "nothing"
             : fmt::to_string(fmt::join(*interval.throttle_reasons, ", "));
}

Section overview_of(const Report& report) {
  const Soak& soak = report.record.soak.value();
  Section section{.title = "Soak",
                  .grid = {.columns = {{.title = "GPU"},
                                       {.title = "loaded for", .is_number = true},
                                       {.title = "walked over", .is_number = true},
                                       {.title = "clocks held back by"}}},
                  .notes = {soak_line(soak)}};
  for (const DeviceInfo& device : report.record.devices) {
    const std::string id = device.id();
    if (!report.hidden_devices.contains(id)) {
      const Interval whole = whole_run_of(soak, id);
      section.grid.rows.push_back(
          {.cells = {id, span_text(whole.seconds),
                     soak.walked_bytes.contains(id) ? rounded_size(soak.walked_bytes.at(id)) : "-",
                     throttle_text(whole)}});
    }
  }
  for (const SoakEvent& event : soak.events) {
    if (!report.hidden_devices.contains(event.device.value_or(""))) {
      section.notes.push_back(fmt::format("{}: {}", name_of(event.severity), event_line(event)));
    }
  }
  return section;
}

std::string heat_text(std::optional<unsigned> temperature_c, std::optional<double> power_w) {
  std::vector<std::string> parts;
  if (temperature_c) {
    parts.push_back(fmt::format("{} C", *temperature_c));
  }
  if (power_w) {
    parts.push_back(fmt::format("{:.0f} W", *power_w));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::vector<TracePlot> trace_plots(const Report& report) {
  std::vector<TracePlot> plots;
  if (!report.record.soak) {
    return plots;
  }
  for (const Trace& trace : traces) {
    TracePlot plot{.trace = &trace, .bottom = std::numeric_limits<double>::max(), .seconds = 1e-3};
    std::map<std::string, std::vector<TracePlot::Point>> points;
    for (const Interval& interval : report.record.soak->timeline) {
      plot.seconds = std::max(plot.seconds, interval.start_seconds + interval.seconds);
      if (const auto value = trace.value_in(interval);
          value && !report.hidden_devices.contains(interval.device)) {
        points[interval.device].push_back({.interval = &interval, .value = *value});
        plot.bottom = std::min(plot.bottom, *value);
        plot.top = std::max(plot.top, *value);
      }
    }
    for (const DeviceInfo& device : report.record.devices) {
      if (const auto own = points.find(device.id()); own != points.end()) {
        plot.lines.push_back({.device = own->first, .points = std::move(own->second)});
      }
    }
    // Counters that never rose would only be a flat line.
    if (plot.top > 0) {
      plot.bottom = std::floor(std::min(plot.bottom, 0.8 * plot.top));
      plots.push_back(std::move(plot));
    }
  }
  return plots;
}

std::vector<Section> timeline_sections(const Report& report) {
  std::vector<Section> sections;
  if (report.record.soak) {
    sections.push_back(overview_of(report));
  }
  for (const TracePlot& plot : trace_plots(report)) {
    sections.push_back(section_of(plot));
  }
  return sections;
}

std::string soak_line(const Soak& soak) {
  std::optional<unsigned> hottest;
  std::optional<double> most_power;
  ByLoad<std::set<double>> rates;
  for (const Interval& interval : soak.timeline) {
    hottest = std::max(hottest, interval.temperature_c);
    most_power = std::max(most_power, interval.power_w);
    for (const Load load : all_loads) {
      if (const auto& rate = interval.rates[load]) {
        rates[load].insert({rate->lowest_gb_per_s, rate->mean_gb_per_s});
      }
    }
  }
  std::string line = "under load for " + span_text(soak.loaded_seconds);
  line += soak.is_over() ? "" : " of " + span_text(soak.duration_seconds);
  std::string_view before = ", GB/s: ";
  for (const Load load : all_loads) {
    if (!rates[load].empty()) {
      line += fmt::format("{}{} {}", std::exchange(before, ", "), name_of(load),
                          range_text(rates[load]));
    }
  }
  const std::string heat = heat_text(hottest, most_power);
  return line + (heat.empty() ? "" : "; up to " + heat);
}

std::string event_line(const SoakEvent& event) {
  return fmt::format("{}{} {}", event.device ? with_peer(*event.device, event.peer) + " " : "",
                     event.code.name(), event.text());
}

std::string progress_line(const Soak& soak, const NodeLap& lap) {
  std::optional<unsigned> hottest;
  std::optional<double> most_power;
  ByLoad<std::optional<double>> slowest;
  for (const auto& [id, gpu] : lap.gpus) {
    hottest = std::max(hottest, gpu.reading.temperature_c);
    most_power = std::max(most_power, gpu.reading.power_w);
    for (const Load load : all_loads) {
      if (const auto& rate = gpu.rates[load]) {
        slowest[load] = std::min(rate->gb_per_s, slowest[load].value_or(rate->gb_per_s));
      }
    }
  }
  const bool has_failed = contains(soak.events, Severity::error, &SoakEvent::severity);
  std::string line =
      fmt::format("{}{}/{}  {} ", has_failed ? "FAIL " : "", span_text(soak.loaded_seconds),
                  span_text(soak.duration_seconds), counted(lap.gpus.size(), "GPU"));
  for (const Load load : all_loads) {
    if (const auto rate = slowest[load]) {
      line += fmt::format(" {} {:.0f}", name_of(load), *rate);
    }
  }
  return fmt::format("{} GB/s  {}", line, heat_text(hottest, most_power));
}

}  // namespace gpubench
