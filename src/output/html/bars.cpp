#include <fmt/format.h>

#include "analysis/sweep.hpp"
#include "core/limits.hpp"
#include "output/html/parts.hpp"
#include "output/numbers.hpp"

namespace gpubench::html {
namespace {

constexpr std::size_t most_shown = 5;

struct Bar {
  std::string label;
  std::string device_name;
  std::string figure;
  // GB/s, or the seconds of a latency.
  double length = 0;
  bool is_latency = false;
  std::optional<double> percent;
  // The report warns of this device's link or of this figure.
  bool is_suspect = false;

  [[nodiscard]] double limit() const { return percent > 0.0 ? 100 * length / percent.value() : 0; }
};

bool is_suspect(const Record& record, const DeviceInfo& device, const Result& result) {
  const Facts& facts = device.facts;
  const auto running = facts.link_gb_per_s();
  return (has_host_buffer(result.work) && running && running < facts.link_limit_gb_per_s()) ||
         std::ranges::any_of(record.findings, [&](const Finding& finding) {
           return finding.severity != Severity::info && finding.device == result.device &&
                  finding.case_name == result.name();
         });
}

std::string row(const Bar& bar, double scale) {
  return fmt::format(
      "<div class=\"bar{}\"><span class=\"who\" title=\"{}\">{}</span><span class=\"lane\">"
      "<i class=\"limit\" style=\"width:{:.1f}%\"></i><i style=\"width:{:.1f}%\"></i></span>"
      "<span class=\"number\">{}</span><span class=\"number share\">{}</span></div>\n",
      bar.is_suspect ? " suspect" : "", xml_text(bar.label + ", " + bar.device_name),
      xml_text(bar.label), 100 * bar.limit() / scale, 100 * bar.length / scale, bar.figure,
      bar.percent ? fmt::format("{:.0f}%", *bar.percent) : "");
}

std::string card(const std::string& name, std::vector<Bar>& bars) {
  double scale = 0;
  for (const Bar& bar : bars) {
    scale = std::max({scale, bar.length, bar.limit()});
  }
  if (bars.size() > most_shown + 1) {
    // The worst first: by the share of the limit, if all have one, since models differ.
    const bool by_share = std::ranges::all_of(bars, [](const Bar& bar) { return !!bar.percent; });
    std::ranges::stable_sort(bars, {}, [&](const Bar& bar) {
      const double speed = bar.is_latency ? -bar.length : bar.length;
      return by_share ? bar.percent.value() : speed;
    });
  }
  std::vector<std::string> rows;
  rows.reserve(bars.size());
  for (const Bar& bar : bars) {
    rows.push_back(row(bar, scale));
  }
  return fmt::format("<div class=\"card\"><h3>{}<small>{}</small></h3>\n{}</div>\n", xml_text(name),
                     bars.front().is_latency ? "time" : "GB/s", first_few(rows, most_shown));
}

}  // namespace

std::string bars(std::span<const Source> sources) {
  Groups<Bar> groups;
  for (const Source& source : sources) {
    const Record& record = source.report->record;
    for (const Series& series : series_of(record)) {
      const Series::Point& largest = series.points.back();
      const bool is_latency = largest.gb_per_s == 0 || largest.result->work.wait == Wait::each;
      if (!series.peer) {
        groups.add(
            largest.result->name(),
            {.label = source.label(*series.device),
             .device_name = series.device->name,
             .figure = is_latency ? duration_text(largest.seconds) : figure_text(largest.gb_per_s),
             .length = is_latency ? largest.seconds : largest.gb_per_s,
             .is_latency = is_latency,
             .percent =
                 is_latency ? std::nullopt : percent_of_limit(*largest.result, *series.device),
             .is_suspect = is_suspect(record, *series.device, *largest.result)});
      }
    }
  }
  std::string cards;
  for (auto& [name, alike] : groups) {
    cards += card(name, alike);
  }
  return section("Against the limit",
                 "Each case at its largest size. The pale bar is what the link or the memory "
                 "allows, where that is known. Long lists begin with the worst.",
                 cards.empty() ? "" : "<div class=\"cards bars\">\n" + cards + "</div>\n");
}

}  // namespace gpubench::html
