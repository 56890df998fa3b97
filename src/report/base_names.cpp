#include "report/base_names.hpp"

#include <cctype>
#include <utility>

#include "base/text.hpp"
#include "model/case.hpp"

namespace gpubench {
namespace {

constexpr std::string_view word_ends = " \t\r\n\"'`()[]{}<>=,;:";
constexpr int most_blanks_in_a_folder = 2;

std::size_t end_of_word(std::string_view text, std::size_t start) {
  return std::min(text.find_first_of(word_ends, start), text.size());
}

std::string_view base_name(std::string_view path) {
  path = path.substr(0, path.find_last_not_of('/') + 1);
  return path.substr(path.rfind('/') + 1);
}

bool has_extension(std::string_view name) {
  const auto dot = name.find('.');
  return dot < name.size() - 1 && std::isalpha(static_cast<unsigned char>(name[dot + 1])) != 0;
}

bool is_case_name(std::string_view word) {
  return contains(enum_names(Benchmark{}), word.substr(0, word.find('/')));
}

// Not "GB/s", "Input/output" or "d2d/api/1MiB".
bool is_path(std::string_view word) {
  if (!contains(word, '/') || base_name(word).empty() || is_case_name(word)) {
    return false;
  }
  return word.starts_with('/') || std::ranges::count(word, '/') > 1 ||
         has_extension(base_name(word));
}

// In "/data/My Project/lib.so" and "/data/app(2)/lib.so" the path goes on after the first word,
// from `start` to `end`. Returns the end of the word that continues it, or `end` if none does.
std::size_t continued_end(std::string_view text, std::size_t start, std::size_t end) {
  if (has_extension(base_name(text.substr(start, end - start)))) {
    return end;
  }
  // Sentences have slashes too, so only a path from the root is followed across blanks.
  const int most_blanks = text[start] == '/' ? most_blanks_in_a_folder : 0;
  std::size_t next = end;
  for (int blanks = 0; blanks <= most_blanks && next < text.size(); ++blanks) {
    const std::string_view rest = text.substr(next);
    const std::string_view part = rest.substr(0, rest.find_first_of(" \t\r\n\":"));
    if (blanks > 0 && (part.starts_with('/') || part.starts_with('.') || is_case_name(part))) {
      break;
    }
    if (contains(part, '/')) {
      return end_of_word(text, next + part.find('/'));
    }
    if (!rest.substr(part.size()).starts_with(' ')) {
      break;
    }
    next += part.size() + 1;
  }
  return end;
}

// Its own base name is the user's name, and it may hold any character.
void hide_home(std::string& text, std::string_view home) {
  home = home.substr(0, home.find_last_not_of('/') + 1);
  if (!home.starts_with('/')) {
    return;
  }
  for (auto at = text.find(home); at != std::string::npos; at = text.find(home, at + 1)) {
    const std::size_t after = at + home.size();
    const std::size_t word_start = text.find_last_of(word_ends, at) + 1;
    if ((after == text.size() || std::isalnum(static_cast<unsigned char>(text[after])) == 0) &&
        !is_case_name(std::string_view{text}.substr(word_start))) {
      text.replace(at, home.size(), "/~");
    }
  }
}

}  // namespace

std::string with_base_names(std::string text, std::string_view home) {
  hide_home(text, home);
  const std::string_view whole = text;
  std::string result;
  for (std::size_t start = 0; start < whole.size();) {
    std::size_t end = end_of_word(whole, start);
    std::string_view word = whole.substr(start, end - start);
    // That folder is the same on every host, and a remedy names it.
    if (is_path(word) && !word.starts_with("/etc/OpenCL/")) {
      for (std::size_t shorter = start; shorter < end;) {
        shorter = std::exchange(end, continued_end(whole, start, end));
      }
      word = base_name(whole.substr(start, end - start));
      // A quotation that was cut short may end in a folder.
      word = word.ends_with("...") ? "..." : word;
    }
    result.append(word).append(whole.substr(end, 1));
    start = end + 1;
  }
  return result;
}

}  // namespace gpubench
