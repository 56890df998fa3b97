#include "output/pieces.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/size.hpp"
#include "output/numbers.hpp"

namespace gpubench {
namespace {

std::string advice_on(const PieceStudy::PlainCalls& calls, bool has_whole_copy) {
  const std::string bar =
      fmt::format("{}% of {}", good_enough_percent, has_whole_copy ? "that" : "the fastest");
  if (!calls.good_from) {
    return fmt::format("Plain calls (api) are not good enough: at {} they stay under {}.",
                       exact_size(calls.largest), bar);
  }
  return fmt::format("Plain calls (api) are good enough from {}{} on: they reach {}.",
                     exact_size(*calls.good_from),
                     calls.good_from == calls.smallest ? ", the smallest piece measured," : "",
                     bar);
}

}  // namespace

Section section_of(const PieceStudy& study) {
  Section section{.title = fmt::format("{}  {} in pieces, GB/s", study.device->id(), study.name),
                  .grid = {.columns = {{.title = "piece", .is_number = true}}}};
  for (const PieceStudy::Way& way : study.ways) {
    section.grid.columns.push_back({.title = way.name, .is_number = true});
  }
  section.grid.columns.push_back({.title = "fastest for shuffled pieces"});
  for (const std::uint64_t piece : study.pieces()) {
    std::vector<std::string> cells{exact_size(piece)};
    for (const PieceStudy::Way& way : study.ways) {
      const auto rate = way.gb_per_s(piece);
      cells.push_back(rate ? figure_text(*rate) : "-");
    }
    const auto winners = study.winners(piece);
    cells.push_back(winners.empty() ? "-" : fmt::to_string(fmt::join(winners, " or ")));
    section.grid.rows.push_back({.cells = std::move(cells)});
  }
  if (study.whole_gb_per_s) {
    section.notes.push_back(
        fmt::format("One whole copy gives {}.", figure_text(*study.whole_gb_per_s)));
  }
  if (const auto calls = study.plain_calls()) {
    section.notes.push_back(advice_on(*calls, study.whole_gb_per_s.has_value()));
  }
  return section;
}

}  // namespace gpubench
