#include <fmt/format.h>

#include "analysis/findings/figures.hpp"
#include "analysis/piece_study.hpp"
#include "model/limits.hpp"
#include "model/sweep.hpp"
#include "output/html/parts.hpp"
#include "output/numbers.hpp"

namespace gpubench::html {
namespace {

constexpr std::size_t most_bars = 5;

struct Bar {
  std::string label;
  std::string device_name;
  std::string figure;
  // GB/s, or the seconds of a latency.
  double length = 0;
  bool is_latency = false;
  std::optional<double> percent;
  bool is_suspect = false;

  [[nodiscard]] double limit() const { return percent > 0.0 ? 100 * length / percent.value() : 0; }
};

std::string row(const Bar& bar, double scale) {
  return fmt::format(
      "<div class=\"bar{}\"><span class=\"who\" title=\"{}\">{}</span><span class=\"lane\">"
      "<i class=\"limit\" style=\"width:{:.1f}%\"></i><i style=\"width:{:.1f}%\"></i></span>"
      "<span class=\"number\">{}</span><span class=\"number share\">{}</span></div>\n",
      bar.is_suspect ? " suspect" : "", xml_text(bar.device_name), xml_text(bar.label),
      100 * bar.limit() / scale, 100 * bar.length / scale, with_micro_sign(bar.figure),
      bar.percent ? fmt::format("{:.0f}%", *bar.percent) : "");
}

std::string card(const std::string& name, std::vector<Bar>& bars) {
  const char* const unit = bars.front().is_latency ? "time" : "GB/s";
  double scale = 0;
  for (const Bar& bar : bars) {
    scale = std::max({scale, bar.length, bar.limit()});
  }
  if (bars.size() > most_bars + 1) {
    // The worst first: by the share of the limit, if all have one, since models differ.
    const bool by_share =
        std::ranges::all_of(bars, [](const Bar& bar) { return bar.percent || bar.length == 0; });
    std::ranges::stable_sort(bars, {}, [&](const Bar& bar) {
      const double speed = bar.is_latency ? -bar.length : bar.length;
      return std::pair{bar.length > 0, by_share ? bar.percent.value_or(0) : speed};
    });
  }
  std::vector<std::string> rows;
  rows.reserve(bars.size());
  for (const Bar& bar : bars) {
    rows.push_back(row(bar, scale));
  }
  return fmt::format("<div class=\"card\"><h3>{}<small>{}</small></h3>\n{}</div>\n", xml_text(name),
                     unit, first_few(rows, most_bars));
}

Bar bar_of(const Series& series, const Source& source) {
  const Series::Point& largest = series.points.back();
  const Result& result = *largest.result;
  const bool is_latency = largest.gb_per_s == 0 || largest.work->wait == Wait::each;
  return {.label = source.label(*series.device),
          .device_name = series.device->name,
          .figure = is_latency ? duration_text(largest.seconds) : figure_text(largest.gb_per_s),
          .length = is_latency ? largest.seconds : largest.gb_per_s,
          .is_latency = is_latency,
          .percent =
              is_latency ? std::nullopt : percent_of_limit(result, source.report->record.devices),
          .is_suspect = is_out_of_line(result, source.report->record)};
}

// To the cases that have a card.
void add_failures(const Source& source, Groups<Bar>& groups) {
  const Record& record = source.report->record;
  for (const Result& result : record.results) {
    if (result.status == Status::failed && groups.has(result.name())) {
      const DeviceInfo& device = record.device(result.device);
      groups.add(result.name(), {.label = source.label(device),
                                 .device_name = device.name,
                                 .figure = "failed",
                                 .is_suspect = true});
    }
  }
}

}  // namespace

std::string bars(std::span<const Source> sources) {
  Groups<Bar> groups;
  for (const Source& source : sources) {
    const auto studied = results_in(piece_studies(source.report->record));
    for (const Series& series : series_of(source.report->record)) {
      if (!series.peer && !studied.contains(series.points.back().result)) {
        groups.add(series.points.back().result->name(), bar_of(series, source));
      }
    }
  }
  for (const Source& source : sources) {
    add_failures(source, groups);
  }
  std::string cards;
  for (auto& [name, alike] : groups) {
    cards += card(name, alike);
  }
  return section(
      "Against the limit",
      "Each case at its largest size. The pale bar is what the link or the memory "
      "allows, where that is known; amber marks a fault. Long lists begin with the worst.",
      cards.empty() ? "" : "<div class=\"cards bars\">\n" + cards + "</div>\n");
}

}  // namespace gpubench::html
