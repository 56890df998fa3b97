#include "base/json_document.hpp"

#include <fmt/format.h>

#include <functional>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace gpubench {
namespace {

constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t most_keys = 1000;
constexpr std::size_t longest_list = 1'000'000;
// More than the densest report of the largest size has.
constexpr std::size_t most_values = 16'000'000;

// The index of the last character of the string or comment that starts at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') {
      ++at;
    }
  }
  return at;
}

std::size_t end_of_comment(std::string_view text, std::size_t at) {
  if (text.substr(at, 2) == "/*") {
    return std::min(text.find("*/", at + 2), text.size()) + 1;
  }
  return std::min(text.find_first_of("\r\n", at), text.size());
}

// The parser skips comments, but refuses trailing commas. They become spaces, so that every
// position stays as it was.
std::string without_trailing_commas(std::string text) {
  char previous = '[';
  std::optional<std::size_t> comma_after_value;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '/') {
      at = end_of_comment(text, at);
    } else if (!contains(std::string_view{" \t\r\n"}, letter)) {
      if (comma_after_value && (letter == ']' || letter == '}')) {
        text[*comma_after_value] = ' ';
      }
      const bool follows_value = !contains(std::string_view{"[{,"}, previous);
      comma_after_value = letter == ',' && follows_value ? std::optional{at} : std::nullopt;
      previous = letter;
      at = letter == '"' ? end_of_string(text, at) : at;
    }
  }
  return text;
}

// Counts without parsing, so that the refusal is quick. A comma in a string counts too.
void require_few_enough_values(std::string_view text, std::string_view file) {
  const auto values = std::ranges::count_if(
      text, [](char letter) { return letter == ',' || letter == '[' || letter == '{'; });
  if (std::cmp_greater(values, most_values)) {
    throw InputError(
        fmt::format("{} has more than the limit of {} values; split the run", file, most_values));
  }
}

// Walks the text, knowing the place and the line that it is at. Throws InputError for what
// JsonDocument refuses.
class Walker final : public Json::json_sax_t {
 public:
  Walker(std::string_view text, std::string_view file, std::size_t first_line)
      : text_(text), file_(file), first_line_(first_line), stream_(std::string{text}) {}

  // Stops at the key or element with that place, if there is one.
  void walk(std::optional<std::string_view> until) {
    until_ = until;
    Json::sax_parse(stream_, this, Json::input_format_t::json, true, true);
  }

  [[noreturn]] void fail(std::string_view place, std::string_view message) {
    // Not counting the last character read, which after a number may be the next line's start.
    const std::streamoff read = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    const auto seen =
        text_.substr(0, static_cast<std::size_t>(std::max<std::streamoff>(read, 1) - 1));
    const auto line = first_line_ + static_cast<std::size_t>(std::ranges::count(seen, '\n'));
    throw InputError(fmt::format("{}:{}: {}{}{}", file_, line, printable(place.substr(0, 200)),
                                 place.empty() ? "" : ": ", message));
  }

  bool null() override { return value(); }
  bool boolean(bool /*value*/) override { return value(); }
  bool number_integer(number_integer_t /*value*/) override { return value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return value(); }
  bool string(string_t& /*value*/) override { return value(); }
  bool binary(binary_t& /*value*/) override { return value(); }
  bool start_object(std::size_t /*size*/) override { return enter(false); }
  bool start_array(std::size_t /*size*/) override { return enter(true); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    level.key = name;
    if (!level.keys.insert(name).second) {
      fail(place(), fmt::format("the key {} is repeated; keep one", in_quotes(name)));
    }
    if (level.keys.size() > most_keys) {
      fail(place(), fmt::format("an object may have at most {} keys", most_keys));
    }
    return goes_on();
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // After the library's own "[json.exception.NAME] ", and its own count of lines.
    std::string_view message = error.what();
    message.remove_prefix(message.find(' ') + 1);
    if (message.starts_with("parse error at line")) {
      message.remove_prefix(message.find("column"));
    }
    fail("", "not valid JSON: " + printable(message.substr(0, 250)));
  }

 private:
  struct Level {
    bool is_array = false;
    std::size_t elements = 0;
    std::string key;
    std::set<std::string> keys;
    // What is left of the place that is sought, if the levels above lead towards it.
    std::optional<std::string_view> sought;
  };

  [[nodiscard]] std::string place() const {
    std::string path;
    for (const Level& level : levels_) {
      path += level.is_array ? fmt::format("[{}]", level.elements - 1)
                             : (path.empty() ? "" : ".") + level.key;
    }
    return path;
  }

  // What is left of the sought place after the current one; null if the current one does not lead
  // to it.
  [[nodiscard]] std::optional<std::string_view> rest_of_sought() const {
    if (levels_.empty()) {
      return until_;
    }
    const Level& level = levels_.back();
    if (!level.sought) {
      return std::nullopt;
    }
    const std::string step = level.is_array ? fmt::format("[{}]", level.elements - 1)
                                            : (levels_.size() == 1 ? "" : ".") + level.key;
    return level.sought->starts_with(step) ? std::optional{level.sought->substr(step.size())}
                                           : std::nullopt;
  }

  [[nodiscard]] bool goes_on() const { return rest_of_sought() != ""; }

  bool value() {
    if (!levels_.empty() && ++levels_.back().elements > longest_list) {
      fail(place(), fmt::format("a list may have at most {} items", longest_list));
    }
    return goes_on();
  }

  bool enter(bool is_array) {
    if (levels_.size() == deepest_nesting) {
      fail("", fmt::format("lists and objects may nest at most {} deep", deepest_nesting));
    }
    const bool go_on = value();
    levels_.push_back({.is_array = is_array, .sought = rest_of_sought()});
    return go_on;
  }

  bool leave() {
    levels_.pop_back();
    return true;
  }

  std::string_view text_;
  std::string_view file_;
  std::size_t first_line_;
  std::istringstream stream_;
  std::optional<std::string_view> until_;
  std::vector<Level> levels_;
};

}  // namespace

JsonDocument::JsonDocument(std::string text, std::string file, std::size_t first_line)
    : file_(std::move(file)), first_line_(first_line) {
  require_few_enough_values(text, file_);
  text_ = without_trailing_commas(std::move(text));
  Walker(text_, file_, first_line_).walk(std::nullopt);
  root_ = parse_json(text_);
}

void JsonDocument::fail(std::string_view place, std::string_view message) const {
  Walker walker(text_, file_, first_line_);
  walker.walk(place);
  walker.fail(place, message);
}

std::optional<std::string> spelling_of(std::string_view key, const Json& object) {
  if (object.is_object()) {
    const std::string wanted = normalized(key);
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
      if (normalized(name) == wanted) {
        return name;
      }
    }
  }
  return std::nullopt;
}

bool has_format(const Json& object, std::string_view format) {
  const auto key = spelling_of("format", object);
  return key && object.at(*key).is_string() &&
         normalized(object.at(*key).get<std::string>()) == format;
}

}  // namespace gpubench
