#pragma once

#include <fmt/format.h>

#include <string>

#include "output/formats/xml.hpp"

namespace gpubench::html {

// What all charts over time share. Positions are the SVG's, and arguments plain text unless they
// say markup.
struct TimeFrame {
  static constexpr double width = 520;
  static constexpr double height = 200;
  static constexpr double left = 72;
  static constexpr double right = width - 34;
  static constexpr double top = 18;
  static constexpr double bottom = height - 24;
  static constexpr int ticks = 4;

  static std::string level_rule(double y, std::string_view label) {
    return fmt::format(
        R"(<path class="rule" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" class="y">{4}</text>)",
        left, y, right, left - 5, xml_text(label));
  }

  static std::string time_rule(double x, std::string_view label) {
    return fmt::format(
        R"(<path class="rule" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" class="x">{4}</text>)",
        x, top, bottom, bottom + 17, xml_text(label));
  }

  static std::string event_mark(double x, std::string_view label, std::string_view hint,
                                bool is_failing) {
    return fmt::format(
        R"(<g class="event{0}"><title>{1}</title><path d="M{2:.1f} {3}V{4}"/><text x="{2:.1f}" y="{5}" class="x">{6}</text></g>)",
        is_failing ? " failing" : "", xml_text(hint), x, top - 3, bottom, top - 6, xml_text(label));
  }

  static std::string svg(std::string_view title, std::string_view markup) {
    return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", width,
                       height, xml_text(title), markup);
  }
};

}  // namespace gpubench::html
