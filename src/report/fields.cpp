#include "report/fields.hpp"

#include <fmt/format.h>

#include <limits>

#include "base/json.hpp"
#include "base/time.hpp"

namespace gpubench {
namespace {

// Two such keys that differ are not two spellings of one.
bool is_plain_key(std::string_view key) {
  return std::ranges::all_of(key, [](char letter) {
    return (letter >= 'a' && letter <= 'z') || letter == '_' || (letter >= '0' && letter <= '9');
  });
}

}  // namespace

std::string folded(std::string_view name) {
  std::string result = normalized(name);
  std::erase(result, ' ');
  return result;
}

Fields::Fields(const JsonDocument& document, const Json& object, std::string place,
               std::string_view remedy)
    : document_(&document), object_(&object), place_(std::move(place)), remedy_(remedy) {
  if (!object.is_object()) {
    document.fail(place_, fmt::format("an object is needed here; {}", remedy));
  }
  has_plain_keys_ = std::ranges::all_of(object.get_ref<const Json::object_t&>(), is_plain_key,
                                        &Json::object_t::value_type::first);
}

const Json* Fields::find(std::string_view key) const {
  for (const auto& [name, value] : object_->get_ref<const Json::object_t&>()) {
    if (name == key) {
      return value.is_null() ? nullptr : &value;
    }
  }
  if (has_plain_keys_ && is_plain_key(key)) {
    return nullptr;
  }
  const auto spelling = spelling_of(key, *object_);
  return spelling && !object_->at(*spelling).is_null() ? &object_->at(*spelling) : nullptr;
}

std::optional<std::string> Fields::optional_name(std::string_view key) const {
  const auto name = optional<std::string>(key);
  return name ? std::optional{folded(*name)} : std::nullopt;
}

std::optional<std::time_t> Fields::optional_time(std::string_view key) const {
  const auto text = optional<std::string>(key);
  const auto time = text ? parse_time(*text) : std::nullopt;
  if (text && !time) {
    fail(key, "a time like 2026-12-25T10:00:00Z is needed");
  }
  return time;
}

Fields Fields::object(std::string_view key) const {
  const Json* const json = find(key);
  if (json == nullptr) {
    fail(key, "it is missing or null");
  }
  return {*document_, *json, place_of(key), remedy_};
}

std::vector<Fields> Fields::objects(std::string_view key) const {
  std::vector<Fields> items;
  if (const Json* const list = find(key)) {
    at(key, [&] { require(list->is_array(), *list, "a list"); });
    const std::string place = place_of(key);
    items.reserve(list->size());
    for (const Json& item : *list) {
      items.emplace_back(*document_, item, fmt::format("{}[{}]", place, items.size()), remedy_);
    }
  }
  return items;
}

void Fields::fail(std::string_view key, std::string_view message) const {
  const bool is_there = object_->contains(std::string{key});
  document_->fail(is_there ? place_of(key) : place_,
                  fmt::format("{}{}; {}", is_there ? "" : in_quotes(key) + ": ", message, remedy_));
}

std::string Fields::place_of(std::string_view key) const {
  return fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", key);
}

void Fields::require(bool holds, const Json& json, std::string_view kind) {
  if (!holds) {
    throw InputError(fmt::format("{} is needed, not {}", kind,
                                 json.is_string() ? "the text " + in_quotes(json.get<std::string>())
                                                  : in_quotes(to_text(json))));
  }
}

void Fields::convert(const Json& json, std::string& value) {
  // A host called 17 may have lost its quotes in a spreadsheet or in YAML.
  require(json.is_primitive() && !json.is_null(), json, "text");
  value = json.is_string() ? json.get<std::string>() : to_text(json);
}

void Fields::convert(const Json& json, bool& value) {
  const std::string word = json.is_string() ? normalized(json.get<std::string>()) : "";
  require(json.is_boolean() || word == "true" || word == "false", json, "true or false");
  value = json.is_boolean() ? json.get<bool>() : word == "true";
}

void Fields::convert(const Json& json, double& value) {
  value = json.is_number() ? json.get<double>() : -1;
  if (json.is_string()) {
    value = parse_number(json.get_ref<const std::string&>()).value_or(-1);
  }
  require(value >= 0, json, "a number that is not negative");
}

// pandas writes 5.0 in a column that has a null.
void Fields::convert(const Json& json, std::uint64_t& value) {
  double number = 0;
  convert(json, number);
  require(number == std::floor(number) && number <= 0x1p53, json, "a whole number");
  value = static_cast<std::uint64_t>(number);
}

void Fields::convert(const Json& json, unsigned& value) {
  std::uint64_t number = 0;
  convert(json, number);
  require(number <= std::numeric_limits<unsigned>::max(), json, "a smaller number");
  value = static_cast<unsigned>(number);
}

void Fields::convert(const Json& json, std::map<std::string, std::string>& value) {
  require(json.is_object(), json, "an object");
  for (const auto& [key, item] : json.items()) {
    if (!item.is_null()) {
      convert(item, value[key]);
    }
  }
}

void Fields::convert(const Json& json, std::map<std::string, std::uint64_t>& value) {
  require(json.is_object(), json, "an object");
  for (const auto& [key, item] : json.items()) {
    if (!item.is_null()) {
      convert(item, value[normalized(key)]);
    }
  }
}

}  // namespace gpubench
