#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/json_fwd.hpp"

namespace gpubench {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

template <class T>
std::optional<T> optional_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) {
    return std::nullopt;
  }
  return found->get<T>();
}

// Skips comments. Throws Json::exception.
Json parse_json(std::string_view text);

// Replaces bytes that are not UTF-8: drivers and shells give such, and they must not cost a report.
std::string to_text(const Json& json, int indent = -1);

}  // namespace gpubench
