#include "output/side_by_side.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "output/formats/csv.hpp"
#include "output/html/markup.hpp"
#include "output/numbers.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

std::string cell_text(const SideBySide::Cell& cell) {
  const auto text = cell.gb_per_s ? figure_text : duration_text;
  const std::string usual = text(cell.gb_per_s.value_or(cell.seconds));
  const auto [low, high] = std::minmax(cell.slowest, cell.fastest);
  return cell.reports > 1 ? fmt::format("{} ({} to {})", usual, text(low), text(high)) : usual;
}

Section section_of(const SideBySide& table) {
  Section section{.title = "Side by side", .grid = {.columns = {{.title = "case"}}}};
  for (const std::string& name : table.columns) {
    section.grid.columns.push_back({.title = name, .is_number = true});
    if (&name != &table.columns.front()) {
      section.grid.columns.push_back({.title = "ratio", .is_number = true});
    }
  }
  for (const SideBySide::Row& row : table.rows) {
    std::vector<std::string> cells{row.case_name};
    for (const auto& cell : row.cells) {
      cells.push_back(cell ? cell_text(*cell) : "-");
      if (&cell != &row.cells.front()) {
        cells.push_back(cell && cell->ratio ? figure_text(*cell->ratio) + " x" : "-");
      }
    }
    section.grid.rows.push_back({.cells = std::move(cells)});
  }
  section.notes = {
      "GB/s, or a latency's time. A ratio above 1 is faster than the first column. In brackets is "
      "the range of a folder's reports."};
  section.notes.insert(section.notes.end(), table.notes.begin(), table.notes.end());
  return section;
}

Json figures_json(const std::optional<SideBySide::Cell>& cell) {
  const SideBySide::Cell own = cell.value_or(SideBySide::Cell{});
  const auto unless = [](bool is_null, double figure) { return is_null ? Json() : Json(figure); };
  const bool is_latency = cell && !own.gb_per_s;
  return {{"gb_per_s", own.gb_per_s},
          {"ratio", own.ratio},
          {"seconds", unless(!cell, own.seconds)},
          {"slowest_gb_per_s", unless(!own.gb_per_s, own.slowest)},
          {"fastest_gb_per_s", unless(!own.gb_per_s, own.fastest)},
          {"slowest_seconds", unless(!is_latency, own.slowest)},
          {"fastest_seconds", unless(!is_latency, own.fastest)},
          {"reports", own.reports}};
}

Json json_of(const SideBySide& table) {
  Json json{{"columns", table.columns}, {"rows", Json::array()}, {"notes", table.notes}};
  for (const SideBySide::Row& row : table.rows) {
    Json lists{{"case", row.case_name}};
    for (const auto& cell : row.cells) {
      const Json figures = figures_json(cell);
      for (const auto& [key, value] : figures.items()) {
        lists[key].push_back(value);
      }
    }
    json["rows"].push_back(std::move(lists));
  }
  return json;
}

// A line for each case and column, as plotting libraries want it.
std::string csv_of(const SideBySide& table) {
  const auto line_of = [](const std::string& name, const std::string& column,
                          const std::optional<SideBySide::Cell>& cell) {
    Json line{{"case", name}, {"column", column}};
    line.update(figures_json(cell));
    return line;
  };
  std::string text = csv_header(line_of("", "", std::nullopt));
  for (const SideBySide::Row& row : table.rows) {
    for (std::size_t place = 0; place < row.cells.size(); ++place) {
      text += csv_line(line_of(row.case_name, table.columns[place], row.cells[place]));
    }
  }
  return text;
}

}  // namespace

std::string render(const SideBySide& table, Format format, bool with_colour) {
  if (format == Format::json) {
    return to_text_by_lines(json_of(table));
  }
  if (format == Format::csv) {
    return csv_of(table);
  }
  const Section section = section_of(table);
  if (format == Format::html) {
    return html::page(
        section.title, listed(table.columns, 3), "many",
        html::section("Figures", "",
                      "<div class=\"card\">" + html::table_and_notes(section) + "</div>\n"));
  }
  return render(Document{.sections = {section}}, format, with_colour);
}

}  // namespace gpubench
