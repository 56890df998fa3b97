#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace gpubench {

// JSON as people write it, with comments and trailing commas, and errors that say where. A place
// is written like "benchmarks[1].size".
class JsonDocument {
 public:
  // Throws InputError for bad syntax, a repeated key or input past a limit. The text starts on
  // `first_line` of the file.
  JsonDocument(std::string text, std::string file, std::size_t first_line = 1);

  [[nodiscard]] const Json& root() const { return root_; }

  // Throws InputError: "FILE:LINE: PLACE: message".
  [[noreturn]] void fail(std::string_view place, std::string_view message) const;

 private:
  std::string text_;
  std::string file_;
  std::size_t first_line_;
  Json root_;
};

// The object's key that is `key` but for letter case and stray spaces.
std::optional<std::string> spelling_of(std::string_view key, const Json& object);

// Whether it is an object whose "format" has that name.
bool has_format(const Json& object, std::string_view format);

}  // namespace gpubench
