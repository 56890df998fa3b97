#include "compat/import/log.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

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

// How many bytes at the start of the text are a terminal's escape code.
std::size_t code_bytes(std::string_view text) {
  if (!text.starts_with("\x1B[")) {
    return 0;
  }
  return std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1;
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
      line += text.front();
      text.remove_prefix(1);
    }
  }
  return std::string{trim(line)};
}

// Markdown's quotes, headings and bold.
std::string without_markup(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(">#* "), line.size()));
  return std::string{line.substr(0, line.find_last_not_of("* ") + 1)};
}

// The first so many words, with each number as "0"; and where they end.
std::pair<std::string, std::size_t> shape_of_start(std::string_view line, std::size_t words) {
  std::string shape;
  std::size_t end = 0;
  for (; end < line.size() && (line[end] != ' ' || --words > 0); ++end) {
    const bool is_digit = line[end] >= '0' && line[end] <= '9';
    if (!is_digit || !shape.ends_with('0')) {
      shape += is_digit ? '0' : line[end];
    }
  }
  return {shape, end};
}

// CI services put a time before every line, and srun a rank. It shows before the line with which a
// tool begins, and again on the next.
void strip_common_prefix(std::vector<std::string>& lines) {
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    std::size_t at = std::string::npos;
    for (const char* start :
         {"nvbandwidth Version", "\"nvbandwidth\"", "[CUDA Bandwidth", "bandwidthTest-"}) {
      at = std::min(at, line->find(start));
    }
    if (at == std::string::npos) {
      continue;
    }
    const auto words = static_cast<std::size_t>(std::ranges::count(line->substr(0, at), ' '));
    const auto next = std::find_if_not(line + 1, lines.end(), std::mem_fn(&std::string::empty));
    if (words == 0) {
      return;
    }
    const std::string shape = shape_of_start(*line, words).first;
    if (next != lines.end() && shape_of_start(*next, words).first == shape) {
      for (std::string& each : lines) {
        const auto [own, end] = shape_of_start(each, words);
        each.erase(0, own == shape ? end + 1 : 0);
      }
      return;
    }
  }
}

}  // namespace

Log::Log(std::string_view text, std::string file) : file_(std::move(file)) {
  // In a text that has newlines, a carriage return counts as a blank, so that line numbers are
  // those of an editor.
  const char newline = contains(text, '\n') ? '\n' : '\r';
  if (std::cmp_greater(std::ranges::count(text, newline), most_lines)) {
    throw InputError(fmt::format(
        "{} has more than the limit of {} lines; cut out the runs to import", file_, most_lines));
  }
  for (const std::string& line : split(text, newline)) {
    lines_.push_back(cleaned(line));
  }
  strip_common_prefix(lines_);
  std::ranges::transform(lines_, lines_.begin(), without_markup);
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

const std::string& Log::next_line() const {
  std::size_t next = number() + 1;
  while (next < lines_.size() && line_at(next).empty()) {
    ++next;
  }
  return line_at(next);
}

void Log::advance() {
  for (position_ += is_at_end() ? 0 : 1; !is_at_end() && line().empty();) {
    ++position_;
  }
}

void Log::fail_at(std::size_t number, std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", file_, number, message));
}

void Log::fail_as_damaged() const {
  fail(fmt::format("{} is cut off, damaged or out of place; import the output as it was printed",
                   in_quotes(line())));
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
