#include "output/html/chart.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/names.hpp"
#include "base/size.hpp"
#include "output/formats/xml.hpp"
#include "output/numbers.hpp"

namespace gpubench::html {
namespace {

constexpr double width = 440;
constexpr double height = 250;
constexpr double left = 52;
constexpr double right = width - 22;
constexpr double top = 26;
constexpr double bottom = height - 26;
constexpr int most_size_ticks = 6;

// From values to places in the picture.
class LogScale {
 public:
  LogScale(double start, double end) : start_(start), end_(end) {}

  void include(double value) {
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }

  void widen(double factor) {
    low_ /= factor;
    high_ *= factor;
  }

  [[nodiscard]] double place(double value) const {
    return std::lerp(start_, end_, std::log(value / low_) / std::log(high_ / low_));
  }
  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }

 private:
  double start_;
  double end_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = 0;
};

// Powers of ten, and 2 and 5 times them where those would be few.
std::vector<double> value_ticks(const LogScale& scale) {
  const bool is_narrow = scale.high() / scale.low() < 300;
  std::vector<double> ticks;
  for (auto power = static_cast<int>(std::floor(std::log10(scale.low())));
       std::pow(10, power) <= scale.high(); ++power) {
    for (const double factor : {1, 2, 5}) {
      const double tick = factor * std::pow(10, power);
      if ((factor == 1 || is_narrow) && tick >= scale.low() && tick <= scale.high()) {
        ticks.push_back(tick);
      }
    }
  }
  return ticks;
}

std::string tick_text(double value, Chart::Quantity quantity) {
  if (quantity == Chart::Quantity::gb_per_s) {
    return fmt::format("{:g}", value);
  }
  constexpr auto units = names("s", "ms", "µs", "ns");
  std::size_t unit = 0;
  for (; value < 0.999 && unit + 1 < units.size(); ++unit) {
    value *= 1000;
  }
  return fmt::format("{:g} {}", value, units.at(unit));
}

std::string axes(const LogScale& x, const LogScale& y, Chart::Quantity quantity) {
  std::string markup;
  for (const double tick : value_ticks(y)) {
    markup += fmt::format(
        R"(<path class="rule" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" class="y">{4}</text>)",
        left, y.place(tick), right, left - 7, tick_text(tick, quantity));
  }
  const auto first = static_cast<int>(std::ceil(std::log2(x.low())));
  const auto last = static_cast<int>(std::floor(std::log2(x.high())));
  const int step = ((last - first) / most_size_ticks) + 1;
  std::vector<double> sizes;
  for (int power = first; power <= last; power += step) {
    sizes.push_back(std::exp2(power));
  }
  if (sizes.size() < 2) {
    sizes = std::vector{x.low(), x.high()};
  }
  for (const double bytes : sizes) {
    markup += fmt::format(
        R"(<path class="rule" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" class="x">{4}</text>)",
        x.place(bytes), top, bottom, bottom + 17, rounded_size(static_cast<std::uint64_t>(bytes)));
  }
  return markup;
}

std::string line_markup(const Chart::Line& line, const LogScale& x, const LogScale& y,
                        Chart::Quantity quantity) {
  const std::string label = xml_text(line.label);
  std::string points;
  std::string dots;
  for (const auto& [bytes, value] : line.points) {
    points += fmt::format("{:.1f},{:.1f} ", x.place(bytes), y.place(value));
    if (line.has_dots) {
      dots += fmt::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.6"><title>{}, {}: {}</title></circle>)",
          x.place(bytes), y.place(value), label, exact_size(static_cast<std::uint64_t>(bytes)),
          quantity == Chart::Quantity::seconds ? duration_text(value)
                                               : figure_text(value) + " GB/s");
    }
  }
  return fmt::format("<g class=\"line {}\"><title>{}</title><polyline points=\"{}\"/>{}</g>\n",
                     line.style, label, points, dots);
}

}  // namespace

std::string Palette::style_of(const std::string& legend) {
  // As many as style.css has.
  constexpr std::size_t colours = 8;
  const std::size_t index = index_.emplace(legend, index_.size()).first->second;
  return fmt::format("c{}{}", index % colours,
                     (index + (index / colours)) % 2 == 0 ? "" : " dashed");
}

std::string legend_entry(std::string_view style, std::string_view text) {
  return fmt::format("<span class=\"{}\">{}</span>", style, xml_text(text));
}

std::string to_svg(const Chart& chart) {
  LogScale x(left, right);
  LogScale y(bottom, top);
  for (const Chart::Line& line : chart.lines) {
    for (const auto& [bytes, value] : line.points) {
      x.include(bytes);
      y.include(value);
    }
  }
  if (chart.limit) {
    // With room for its label.
    y.include(*chart.limit * 1.2);
    y.include(*chart.limit);
  }
  // Enough for a tick to fall inside, however flat the lines are.
  y.widen(1.6);

  std::string markup = fmt::format(
      R"(<svg viewBox="0 0 {0} {1}" role="img" aria-label="{2}"><text x="{3}" y="13" class="title">{2}</text>{4})",
      width, height, xml_text(chart.title), left, axes(x, y, chart.quantity));
  if (chart.limit) {
    markup += fmt::format(
        R"(<path class="bound" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{4:.1f}">limit {5:.{6}f}</text>)",
        left, y.place(*chart.limit), right, left + 5, y.place(*chart.limit) - 4, *chart.limit,
        *chart.limit < 100 ? 1 : 0);
  }
  for (const Chart::Line& line : chart.lines) {
    markup += line_markup(line, x, y, chart.quantity);
  }
  return markup + "</svg>\n";
}

}  // namespace gpubench::html
