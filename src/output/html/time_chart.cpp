#include "output/html/time_chart.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "base/time.hpp"
#include "output/history.hpp"
#include "output/html/markup.hpp"
#include "output/html/time_frame.hpp"
#include "output/numbers.hpp"

namespace gpubench::html {
namespace {

constexpr double band_deviations = 2;
constexpr std::size_t line_colours = 7;

// Time runs to the right, and faster is higher up, for a latency too.
class Frame : public TimeFrame {
 public:
  explicit Frame(const TimeChart& chart) : row_(chart.lines.front()->points.back().row) {
    for (const TimeSeries* line : chart.lines) {
      first_ = std::min(first_, line->points.front().time());
      last_ = std::max(last_, line->points.back().time());
      for (const TimeSeries::Point& point : line->points) {
        fastest_ =
            std::min(fastest_, point.row->level.median - (band_deviations * line->trend.noise));
        slowest_ =
            std::max(slowest_, point.row->level.median + (band_deviations * line->trend.noise));
      }
    }
    const double room = least_reach(row_->tolerance);
    const double middle = std::midpoint(fastest_, slowest_);
    fastest_ = std::min(fastest_, middle - room);
    slowest_ = std::max(slowest_, middle + room);
  }

  [[nodiscard]] double x(std::time_t time) const {
    return std::lerp(left, right,
                     static_cast<double>(time - first_) /
                         static_cast<double>(std::max<std::time_t>(last_ - first_, 1)));
  }
  [[nodiscard]] double y(double log_seconds) const {
    return std::lerp(top, bottom, (log_seconds - fastest_) / (slowest_ - fastest_));
  }
  [[nodiscard]] std::string point(std::time_t time, double log_seconds) const {
    return fmt::format("{:.1f},{:.1f} ", x(time), y(log_seconds));
  }

  [[nodiscard]] std::string axes() const {
    std::string markup;
    for (int tick = 0; tick <= ticks; ++tick) {
      const double level = std::lerp(fastest_, slowest_, static_cast<double>(tick) / ticks);
      markup += level_rule(y(level), with_micro_sign(level_text(*row_, level)));
    }
    const std::time_t days = (last_ - first_) / seconds_per_day;
    const std::time_t step = std::max<std::time_t>(1, (days + ticks - 1) / ticks) * seconds_per_day;
    for (std::time_t time = first_; time <= last_; time += step) {
      markup += time_rule(x(time), date_text(time));
    }
    return markup;
  }

 private:
  const FleetMember::Row* row_;
  std::time_t first_ = std::numeric_limits<std::time_t>::max();
  std::time_t last_ = std::numeric_limits<std::time_t>::min();
  double fastest_ = std::numeric_limits<double>::infinity();
  double slowest_ = -std::numeric_limits<double>::infinity();
};

// Those that have changed, if there are colours for them all.
std::vector<const TimeSeries*> coloured_lines(const TimeChart& chart) {
  std::vector<const TimeSeries*> lines = chart.lines;
  std::erase_if(lines, [](const TimeSeries* line) { return line->trend.shifts.empty(); });
  return lines.size() <= line_colours ? lines : std::vector<const TimeSeries*>{};
}

std::string band_of(const TimeSeries& line, const Frame& frame) {
  const double margin = band_deviations * line.trend.noise;
  std::string markup;
  for (const auto& [first, last, first_value, last_value] : line.trend.segments) {
    const std::time_t from = line.points[first].time();
    const std::time_t to = line.points[last].time();
    markup +=
        fmt::format(R"(<polygon points="{}{}{}{}"/>)", frame.point(from, first_value - margin),
                    frame.point(to, last_value - margin), frame.point(to, last_value + margin),
                    frame.point(from, first_value + margin));
  }
  return markup;
}

std::string line_of(const TimeSeries& line, std::string_view style, const Frame& frame) {
  std::string points;
  for (const TimeSeries::Point& point : line.points) {
    points += frame.point(point.time(), point.row->level.median);
  }
  const TimeSeries::Point& last = line.points.back();
  return fmt::format(
      R"(<g class="line {}"><title>{}</title><polyline points="{}"/><circle cx="{:.1f}" cy="{:.1f}" r="1.6"/></g>)"
      "\n",
      style, xml_text(devices_text(*last.row)), points, frame.x(last.time()),
      frame.y(last.row->level.median));
}

std::string marks_of(const TimeChart& chart, const Frame& frame) {
  std::string markup;
  std::set<std::size_t> drawn;
  for (const auto& [number, change] : chart.marks) {
    if (drawn.insert(number).second) {
      const std::time_t time = change->start().time();
      markup += Frame::event_mark(
          frame.x(time), std::to_string(number),
          fmt::format("{}: {} of {}", date_text(time), name_of(change->shift->kind),
                      change_text(change->percent())),
          change->fails());
    }
  }
  return markup;
}

}  // namespace

std::string to_svg(const TimeChart& chart) {
  const Frame frame(chart);
  const std::vector<const TimeSeries*> coloured = coloured_lines(chart);
  std::string bands;
  std::string lines;
  for (const TimeSeries* line : chart.lines) {
    bands += band_of(*line, frame);
    if (!contains(coloured, line)) {
      lines += line_of(*line, line->trend.shifts.empty() ? "crowd c7" : "crowd c0", frame);
    }
  }
  for (std::size_t colour = 0; const TimeSeries* line : coloured) {
    lines += line_of(*line, fmt::format("c{}", colour++), frame);
  }
  return Frame::svg(chart.lines.front()->latest.row->case_name,
                    fmt::format(R"({}<g class="band">{}</g>{}{})", frame.axes(), bands, lines,
                                marks_of(chart, frame)));
}

std::string legend_of(const TimeChart& chart) {
  std::string markup;
  for (std::size_t colour = 0; const TimeSeries* line : coloured_lines(chart)) {
    markup += fmt::format(R"(<span class="c{}">{}</span>)", colour++,
                          xml_text(devices_text(*line->points.back().row)));
  }
  return "<div class=\"legend\">" + markup + "</div>";
}

}  // namespace gpubench::html
