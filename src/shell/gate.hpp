#pragma once

#include "base/json.hpp"
#include "output/formats/junit.hpp"
#include "output/formats/markdown.hpp"
#include "output/formats/table.hpp"
#include "report/folder.hpp"
#include "report/json.hpp"
#include "shell/console.hpp"
#include "shell/exit_code.hpp"

// What `compare` and `fleet` have in common.
namespace gpubench {

enum class GateFormat : std::uint8_t { table, json, markdown, junit };
constexpr auto enum_names(GateFormat /*tag*/) {
  return names("table", "json", "markdown", "junit");
}

template <class View>
void print_view(const View& view, GateFormat format, Console& console) {
  switch (format) {
    case GateFormat::table:
      console.print(to_table(view.document(), console.stdout_has_colour()));
      break;
    case GateFormat::json:
      console.print(to_text_by_lines(view.json()));
      break;
    case GateFormat::markdown:
      console.print(to_markdown(view.document()));
      break;
    case GateFormat::junit:
      console.print(to_junit(view.tests()));
      break;
  }
}

inline int gate_exit_code(bool passes, std::span<const UnreadableReport> unreadable) {
  if (!unreadable.empty()) {
    return exit_code::bad_input;
  }
  return passes ? exit_code::success : exit_code::fell_short;
}

}  // namespace gpubench
