#pragma once

#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <ctime>
#include "base/json.hpp"
#include "base/json_document.hpp"
#include "base/names.hpp"

namespace gpubench {

// A device's id, a finding's code or a case's name, as names are compared.
std::string folded(std::string_view name);

// One object of a report that is being read. A key that is absent counts as null, and a value of
// the wrong kind is an InputError that gives its place.
class Fields {
 public:
  static constexpr std::string_view for_a_report =
      "use the report as gpubench wrote it, or update gpubench";

  // `remedy` ends every error, and must outlive the object.
  Fields(const JsonDocument& document, const Json& object, std::string place,
         std::string_view remedy = for_a_report);

  // Null if the value is.
  [[nodiscard]] const Json* find(std::string_view key) const;

  template <class T>
  [[nodiscard]] std::optional<T> optional(std::string_view key) const {
    const Json* const json = find(key);
    if (json == nullptr) {
      return std::nullopt;
    }
    return at(key, [&] {
      T value{};
      convert(*json, value);
      return value;
    });
  }

  template <class T>
  [[nodiscard]] T required(std::string_view key) const {
    auto value = optional<T>(key);
    if (!value) {
      fail(key, "it is missing or null");
    }
    return std::move(*value);
  }

  template <class T>
  [[nodiscard]] T or_empty(std::string_view key) const {
    return optional<T>(key).value_or(T{});
  }

  // Folded.
  [[nodiscard]] std::optional<std::string> optional_name(std::string_view key) const;
  [[nodiscard]] std::optional<std::time_t> optional_time(std::string_view key) const;

  [[nodiscard]] Fields object(std::string_view key) const;
  [[nodiscard]] std::vector<Fields> objects(std::string_view key) const;

  // Gives an InputError from `read` the key's place.
  template <class Read>
  // NOLINTNEXTLINE(modernize-use-nodiscard): `read` may return nothing
  auto at(std::string_view key, Read read) const -> decltype(read()) {
    try {
      return read();
    } catch (const InputError& error) {
      fail(key, error.what());
    }
  }

  [[noreturn]] void fail(std::string_view key, std::string_view message) const;

 private:
  [[nodiscard]] std::string place_of(std::string_view key) const;

  static void require(bool holds, const Json& json, std::string_view kind);
  static void convert(const Json& json, std::string& value);
  static void convert(const Json& json, bool& value);
  static void convert(const Json& json, double& value);
  static void convert(const Json& json, std::uint64_t& value);
  static void convert(const Json& json, unsigned& value);
  static void convert(const Json& json, std::map<std::string, std::string>& value);
  static void convert(const Json& json, std::map<std::string, std::uint64_t>& value);

  template <class Enum>
    requires std::is_enum_v<Enum>
  static void convert(const Json& json, Enum& value) {
    std::string name;
    convert(json, name);
    value = parse_name<Enum>("value", name);
  }

  template <template <class...> class List, class Item>
  static void convert(const Json& json, List<Item>& list) {
    require(json.is_array(), json, "a list");
    if constexpr (requires { list.reserve(0); }) {
      list.reserve(json.size());
    }
    for (const Json& element : json) {
      Item item{};
      convert(element, item);
      list.insert(list.end(), std::move(item));
    }
  }

  const JsonDocument* document_;
  const Json* object_;
  std::string place_;
  std::string_view remedy_;
  bool has_plain_keys_ = false;
};

}  // namespace gpubench
