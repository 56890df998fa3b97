#include "compat/log.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace gpubench {
namespace {

constexpr std::size_t most_lines = 2'000'000;

// How many bytes at the start of the text count as a blank.
std::size_t blank_bytes(std::string_view text) {
  // A no-break space, a byte-order mark where files were joined, and web pages' blanks.
  for (const std::string_view blank : {"\u00A0", "\uFEFF", "&nbsp;", "<br>", "`"}) {
    if (text.starts_with(blank)) {
      return blank.size();
    }
  }
  return static_cast<unsigned char>(text.front()) <= ' ' ? 1 : 0;
}

// How many are a terminal's code for a colour or a mode.
std::size_t code_bytes(std::string_view text) {
  if (!text.starts_with("\x1B[")) {
    return 0;
  }
  return std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1;
}

// "2026-12-25T10:00:00.1234567Z"
bool is_time_stamp(std::string_view word) {
  return word.size() >= 20 && word[4] == '-' && word[10] == 'T' && word.ends_with('Z');
}

std::string cleaned(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    if (const std::size_t code = code_bytes(text); code > 0) {
      text.remove_prefix(code);
    } else if (const std::size_t blank = blank_bytes(text); blank > 0) {
      line += line.empty() || line.ends_with(' ') ? "" : " ";
      text.remove_prefix(blank);
    } else {
      // Markdown quotes with ">".
      line += line.empty() && text.front() == '>' ? "" : text.substr(0, 1);
      text.remove_prefix(1);
    }
  }
  if (const std::string_view first = std::string_view{line}.substr(0, line.find(' '));
      is_time_stamp(first)) {
    line.erase(0, first.size());
  }
  return std::string{trim(line)};
}

}  // namespace

Log::Log(std::string_view text, std::string file) : file_(std::move(file)) {
  // Beside newlines, a carriage return is a blank: counting it would give other line numbers.
  const char newline = contains(text, '\n') ? '\n' : '\r';
  if (static_cast<std::size_t>(std::ranges::count(text, newline)) > most_lines) {
    throw InputError(fmt::format(
        "{} has more than the limit of {} lines; cut out the runs to import", file_, most_lines));
  }
  for (const std::string& line : split(text, newline)) {
    lines_.push_back(cleaned(line));
  }
  lines_.emplace_back();
  if (line().empty()) {
    advance();
  }
}

const std::string& Log::line_at(std::size_t number) const {
  return lines_.at(std::min(number, lines_.size()) - 1);
}

std::size_t Log::previous_number() const {
  std::size_t previous = std::max<std::size_t>(position_, 1);
  while (previous > 1 && line_at(previous).empty()) {
    --previous;
  }
  return previous;
}

void Log::advance() {
  for (position_ += is_at_end() ? 0 : 1; !is_at_end() && line().empty();) {
    ++position_;
  }
}

void Log::fail_at(std::size_t number, std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", file_, number, message));
}

void Log::fail_as_cut_off(std::string_view where) const {
  fail_at(previous_number(),
          fmt::format("the run is cut off {}, after {}; import the whole log, or delete that part",
                      where, in_quotes(line_at(previous_number()))));
}

void Log::fail_for_want_of_closing(std::string_view closing) const {
  fail_at(
      previous_number(),
      fmt::format("the run is cut off here, before {}; if it did finish, add --excerpt", closing));
}

std::optional<std::string> after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) {
    return std::nullopt;
  }
  return std::string{trim(text.substr(prefix.size()))};
}

std::optional<std::pair<std::size_t, std::string>> numbered(std::string_view text) {
  const auto colon = text.find(':');
  const auto number = parse_unsigned(text.substr(0, colon));
  if (colon == std::string_view::npos || !number) {
    return std::nullopt;
  }
  return std::pair{*number, std::string{trim(text.substr(colon + 1))}};
}

}  // namespace gpubench
