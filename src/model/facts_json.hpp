#pragma once

#include "base/json.hpp"
#include "model/facts.hpp"

namespace gpubench {

inline Json facts_to_json(const Facts& facts) {
  Json json = Json::object();
  for_each_fact([&](const char* key, auto member) { json[key] = or_null(facts.*member); });
  return json;
}

inline Facts facts_from_json(const Json& json) {
  Facts facts;
  for_each_fact([&]<class T>(const char* key, std::optional<T> Facts::* member) {
    facts.*member = optional_at<T>(json, key);
  });
  return facts;
}

}  // namespace gpubench
