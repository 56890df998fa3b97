#include <fmt/format.h>

#include <cmath>

#include "base/time.hpp"
#include "output/formats/xml.hpp"
#include "output/html/parts.hpp"
#include "output/html/time_frame.hpp"
#include "output/timeline.hpp"

namespace gpubench::html {
namespace {

constexpr std::size_t gpu_colours = 8;
// Each takes about half a megabyte.
constexpr std::size_t most_soaks = 8;

class SoakChart {
 public:
  SoakChart(const TracePlot& plot, const Report& report) : plot_(&plot), report_(&report) {}

  [[nodiscard]] std::string card() const {
    std::string lines;
    std::string legend;
    for (std::size_t place = 0; const TracePlot::Line& line : plot_->lines) {
      const std::size_t colour = place++ % gpu_colours;
      lines += fmt::format(R"(<g class="line c{}"><title>{}</title><polyline points="{}"/></g>)",
                           colour, xml_text(line.device), points_of(line));
      legend += fmt::format(R"(<span class="c{}">{}</span>)", colour, xml_text(line.device));
    }
    return fmt::format(
        "<div class=\"card\"><h3>{}<small>{}</small></h3>\n{}<div "
        "class=\"legend\">{}</div></div>\n",
        plot_->trace->title, plot_->trace->unit,
        TimeFrame::svg(plot_->trace->title, axes() + lines + marks()), legend);
  }

 private:
  [[nodiscard]] double x(double seconds) const {
    return std::lerp(TimeFrame::left, TimeFrame::right, std::min(1.0, seconds / plot_->seconds));
  }
  [[nodiscard]] double y(double value) const {
    return std::lerp(TimeFrame::bottom, TimeFrame::top,
                     (value - plot_->bottom) / (plot_->top - plot_->bottom));
  }

  // As steps, since a value holds for its whole interval.
  [[nodiscard]] std::string points_of(const TracePlot::Line& line) const {
    std::string points;
    for (const auto& [interval, value] : line.points) {
      points += fmt::format("{0:.1f},{2:.0f} {1:.1f},{2:.0f} ", x(interval->start_seconds),
                            x(interval->start_seconds + interval->seconds), y(value));
    }
    return points;
  }

  [[nodiscard]] std::string axes() const {
    std::string markup;
    for (int tick = 0; tick <= TimeFrame::ticks; ++tick) {
      const double share = static_cast<double>(tick) / TimeFrame::ticks;
      const double value = std::lerp(plot_->bottom, plot_->top, share);
      markup +=
          TimeFrame::level_rule(y(value), fmt::format("{:.{}f}", value, plot_->top < 100 ? 1 : 0));
      markup += TimeFrame::time_rule(x(share * plot_->seconds), span_text(share * plot_->seconds));
    }
    return markup;
  }

  [[nodiscard]] std::string marks() const {
    std::string markup;
    for (const SoakEvent& event : report_->record.soak.value().events) {
      if (!report_->hidden_devices.contains(event.device.value_or(""))) {
        markup += TimeFrame::event_mark(x(event.at_seconds), "", event_line(event),
                                        event.severity == Severity::error);
      }
    }
    return markup;
  }

  const TracePlot* plot_;
  const Report* report_;
};

}  // namespace

std::string timelines(std::span<const Source> sources) {
  std::string markup;
  std::size_t soaks = 0;
  for (const Source& source : sources) {
    const std::vector<TracePlot> plots = trace_plots(*source.report);
    if (plots.empty() || ++soaks > most_soaks) {
      continue;
    }
    markup += source.is_alone ? "" : fmt::format("<h3>{}</h3>\n", xml_text(source.name));
    markup += "<div class=\"cards over-time\">";
    for (const TracePlot& plot : plots) {
      markup += SoakChart(plot, *source.report).card();
    }
    markup += "</div>\n";
  }
  if (soaks > most_soaks) {
    markup += fmt::format("<p class=\"note\">{} not drawn; give fewer reports.</p>\n",
                          counted(soaks - most_soaks, "more soak"));
  }
  return section("Under load",
                 "Each GPU has a line, with the worst value of each interval. The dashed marks are "
                 "the events.",
                 markup);
}

}  // namespace gpubench::html
