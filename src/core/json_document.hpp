#pragma once

#include <string>
#include <string_view>

#include "core/json.hpp"

namespace gpubench {

// JSON as people write it, with comments and trailing commas, and errors that say where. A place
// is written like "benchmarks[1].size".
class JsonDocument {
 public:
  // Throws InputError for bad syntax, a repeated key or excessive nesting.
  JsonDocument(std::string text, std::string file);

  [[nodiscard]] const Json& root() const { return root_; }

  // Throws InputError: "FILE:LINE: PLACE: message".
  [[noreturn]] void fail(std::string_view place, std::string_view message) const;

 private:
  std::string text_;
  std::string file_;
  Json root_;
};

}  // namespace gpubench
