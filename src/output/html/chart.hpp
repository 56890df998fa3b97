#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpubench::html {

// Lines against the size, on logarithmic axes. All values are above 0.
struct Chart {
  enum class Quantity : std::uint8_t { gb_per_s, seconds };

  struct Line {
    std::string label;
    // Its CSS classes.
    std::string style;
    bool has_dots = false;
    // Bytes and the quantity.
    std::vector<std::pair<double, double>> points;
  };

  std::string title;
  Quantity quantity{};
  // The last lies on top.
  std::vector<Line> lines;
  std::optional<double> limit;
};

std::string to_svg(const Chart& chart);

// The same name has the same colour in every chart. Every other one is dashed, since two APIs often
// give the same line.
class Palette {
 public:
  std::string style_of(const std::string& legend);

 private:
  std::map<std::string, std::size_t> index_;
};

std::string legend_entry(std::string_view style, std::string_view text);

}  // namespace gpubench::html
