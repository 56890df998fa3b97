#include "output/pieces.hpp"

#include <fmt/format.h>

#include "output/html/chart.hpp"
#include "output/html/parts.hpp"

namespace gpubench::html {
namespace {

std::string piece_card(const PieceStudy& study, const Source& source, Palette& palette) {
  Chart chart{.title = "GB/s, by the size of a piece"};
  std::string legend;
  for (const PieceStudy::Way& way : study.ways) {
    Chart::Line line{.label = way.name, .style = palette.style_of(way.name), .has_dots = true};
    for (const auto& [piece, rate] : way.gb_per_s_by_piece) {
      if (rate) {
        line.points.emplace_back(piece, *rate);
      }
    }
    legend += legend_entry(line.style, way.name);
    chart.lines.push_back(std::move(line));
  }
  const bool has_a_curve = std::ranges::any_of(
      chart.lines, [](const Chart::Line& line) { return line.points.size() > 1; });
  const std::string figures = table_and_notes(section_of(study));
  return titled_card(study.name, source, *study.device,
                     has_a_curve ? fmt::format("<div class=\"legend\">{}</div>\n"
                                               "<div class=\"charts\">{}<div>{}</div></div>\n",
                                               legend, to_svg(chart), figures)
                                 : figures);
}

}  // namespace

std::string pieces(std::span<const Source> sources) {
  Palette palette;
  std::string cards;
  for (const Source& source : sources) {
    for (const PieceStudy& study : piece_studies(source.report->record)) {
      cards += piece_card(study, source, palette);
    }
  }
  return section("In pieces",
                 "The same bytes, moved by a call for each piece (api), by one batch call, by one "
                 "kernel, or as rows by a 2D copy. Figures are in GB/s.",
                 cards);
}

}  // namespace gpubench::html
