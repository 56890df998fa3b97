#include "report/markdown.hpp"

#include <fmt/format.h>

#include "report/json.hpp"

namespace gpubench {
namespace {

// Never used at the start of a line, so what is markup only there needs no escape.
std::string as_text(std::string_view raw) {
  constexpr std::string_view markup = "\\`*_[]<>|&~#$@";
  std::string text;
  for (const char letter : printable(raw)) {
    if (contains(markup, letter)) {
      text += '\\';
    }
    text += letter;
  }
  return text;
}

}  // namespace

std::string to_markdown(const Section& section) {
  std::string text = fmt::format("### {}\n\n|", as_text(section.title));
  std::string rule = "|";
  for (const Column& column : section.grid.columns) {
    text += fmt::format(" {} |", column.title);
    rule += column.is_number ? "---:|" : "---|";
  }
  text += "\n" + rule + "\n";
  for (const Grid::Row& row : section.grid.rows) {
    for (const std::string& cell : row.cells) {
      text += fmt::format("| {} ", as_text(cell));
    }
    text += "|\n";
  }
  for (const std::string& note : section.notes) {
    text += fmt::format("\n{}\n", as_text(note));
  }
  return text;
}

std::string to_markdown(const Report& report) {
  std::string text =
      fmt::format("## gpubench on {}, {}\n", as_text(report.host.name), utc_text(report.started));
  std::string list;
  for (const auto& [key, value] : report.labels) {
    list += fmt::format("- label {}: {}\n", as_text(key), as_text(value));
  }
  for (const Finding& finding : report.record.findings) {
    list += fmt::format("- **{}**: {}\n", name_of(finding.severity), as_text(finding.message));
  }
  if (!list.empty()) {
    text += "\n" + list;
  }
  for (const Section& section : summarize(report)) {
    text += "\n" + to_markdown(section);
  }
  return text;
}

}  // namespace gpubench
