#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"

namespace gpubench {

// An enumeration gets its public names from an overload of enum_names() beside it, which lists
// them in the order of the enumerators.
template <class... Text>
constexpr auto names(Text... text) {
  return std::array{std::string_view{text}...};
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names(Enum{}).at(static_cast<std::size_t>(value));
}

// `kind` says in the error what was being named.
template <class Enum>
Enum parse_name(std::string_view kind, std::string_view text) {
  constexpr auto valid = enum_names(Enum{});
  const auto found = std::ranges::find(valid, normalized(text));
  if (found == valid.end()) {
    throw InputError(unknown_name_message(kind, text, valid));
  }
  return static_cast<Enum>(found - valid.begin());
}

}  // namespace gpubench
