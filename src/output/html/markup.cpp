#include "output/html/markup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "style_sheet.hpp"

namespace gpubench::html {

std::string Source::label(const DeviceInfo& device) const {
  constexpr std::string_view maker = "NVIDIA ";
  const std::string model = device.name.substr(device.name.starts_with(maker) ? maker.size() : 0);
  return (names_models ? model + ", " : "") + (is_alone ? "" : name + " ") + device.id();
}

std::string with_micro_sign(std::string figure) {
  return figure.ends_with(" us") ? figure.replace(figure.size() - 2, 1, "µ") : figure;
}

double least_reach(const Tolerance& tolerance) {
  return log_slowdown(std::clamp(tolerance.percent(), 1.0, 50.0));
}

std::string table(const Grid& grid) {
  if (grid.rows.empty()) {
    return "";
  }
  const auto cell = [&](const char* tag, std::size_t column, const std::string& text) {
    const bool is_number = grid.columns.at(column).is_number;
    return fmt::format("<{0}{1}>{2}</{0}>", tag, is_number ? " class=\"number\"" : "",
                       xml_text(is_number ? with_micro_sign(text) : text));
  };
  std::string markup = "<div class=\"scroll\"><table><thead><tr>";
  for (std::size_t column = 0; column < grid.columns.size(); ++column) {
    markup += cell("th", column, grid.columns[column].title);
  }
  markup += "</tr></thead><tbody>\n";
  for (const Grid::Row& row : grid.rows) {
    markup += row.is_alarming ? "<tr class=\"alarming\">" : "<tr>";
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      markup += cell("td", column, row.cells[column]);
    }
    markup += "</tr>\n";
  }
  return markup + "</tbody></table></div>\n";
}

std::string table_and_notes(const Section& section) {
  std::string markup = table(section.grid);
  for (const std::string& note : section.notes) {
    markup += fmt::format("<p class=\"note\">{}</p>\n", xml_text(note));
  }
  return markup;
}

std::string titled_card(std::string_view title, const Source& source, const DeviceInfo& device,
                        std::string_view markup) {
  return fmt::format("<div class=\"card\"><h3>{}<small>{}</small></h3>\n{}</div>\n",
                     xml_text(title), xml_text(source.label(device)), markup);
}

std::string folded(std::string_view summary, std::string_view markup) {
  return fmt::format("<details><summary>{}</summary>\n{}</details>\n", xml_text(summary), markup);
}

std::string first_few(std::span<const std::string> markup, std::size_t most) {
  // Folding one away saves no room.
  const std::size_t shown = markup.size() <= most + 1 ? markup.size() : most;
  std::string first = fmt::to_string(fmt::join(markup.first(shown), ""));
  if (shown == markup.size()) {
    return first;
  }
  return first + folded(fmt::format("{} more", markup.size() - shown),
                        fmt::to_string(fmt::join(markup.subspan(shown), "")));
}

std::string section(std::string_view title, std::string_view lead, std::string_view markup) {
  if (markup.empty()) {
    return "";
  }
  return fmt::format("<section>\n<h2>{}</h2>\n{}{}</section>\n", xml_text(title),
                     lead.empty() ? "" : fmt::format("<p class=\"lead\">{}</p>\n", xml_text(lead)),
                     markup);
}

std::string verdict_and_sections(const Document& document, bool passes) {
  std::string markup = section("Verdict", "",
                               fmt::format("<div class=\"finding verdict {}\"><h3>{}</h3></div>\n",
                                           passes ? "fine" : "error", xml_text(document.verdict)));
  for (const Section& each : document.sections) {
    markup += section(each.title, "",
                      "<div class=\"card wrapping\">" + table_and_notes(each) + "</div>\n");
  }
  return markup;
}

std::string page(std::string_view title, std::string_view lead, std::string_view style,
                 std::string_view markup) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>gpubench: {0}</title>
<style>
{1}</style>
</head>
<body>
<header><p class="brand">gpubench report</p><h1>{0}</h1><p class="lead">{2}</p></header>
<main class="{3}">
{4}</main>
<footer>A figure is the median of its rounds' medians. GB/s is 10<sup>9</sup> bytes a second, and work
on the device counts the bytes read plus the bytes written.</footer>
</body>
</html>
)",
                     xml_text(title), style_sheet, xml_text(lead), style, markup);
}

}  // namespace gpubench::html
