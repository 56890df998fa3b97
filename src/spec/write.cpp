#include "spec/write.hpp"

#include <functional>

#include "base/json.hpp"
#include "base/size.hpp"

namespace gpubench {
namespace {

template <class Values, class ToText = std::identity>
Json list_of(const Values& values, ToText to_string = {}) {
  Json list = Json::array();
  for (const auto& value : values) {
    list.push_back(std::string{std::invoke(to_string, value)});
  }
  return list;
}

Json to_json(const Expectation& expect) {
  Json json = Json::object();
  for (const auto& [key, bound] : {std::pair{"min_gb_per_s", expect.min_gb_per_s},
                                   {"max_seconds", expect.max_seconds},
                                   {"min_percent_of_limit", expect.min_percent_of_limit}}) {
    if (bound) {
      json[key] = *bound;
    }
  }
  return json;
}

// Such an entry must keep its "devices": at the top level they would no longer bind "expect".
bool expects_of_own_devices(const Entry& entry) {
  return !entry.expect_devices.empty() && entry.expect_devices == entry.devices;
}

Json to_json(const Entry& entry, bool with_devices) {
  Json json{{"benchmark", name_of(entry.benchmark)}};
  if (!entry.sizes.empty()) {
    json["size"] = list_of(entry.sizes, exact_size);
  }
  for (const auto& [axis, values] : entry.values_by_axis) {
    json[std::string{axis}] = list_of(values);
  }
  if (with_devices && !entry.devices.empty()) {
    json["devices"] = list_of(entry.devices, &Selector::text);
  }
  if (entry.has_fixed_devices) {
    json["fixed_devices"] = true;
  }
  if (!entry.models.empty()) {
    json["model"] = entry.models;
  }
  if (entry.expect) {
    json["expect"] = to_json(*entry.expect);
    if (!entry.expect_devices.empty() && !expects_of_own_devices(entry)) {
      json["expect"]["devices"] = list_of(entry.expect_devices, &Selector::text);
    }
  }
  return json;
}

}  // namespace

std::string spec_to_text(const Spec& spec) {
  Json json{{"name", spec.name}};
  if (!spec.description.empty()) {
    json["description"] = spec.description;
  }
  // That of an imported run which failed before its first figure has no entries.
  const auto devices =
      spec.entries.empty() ? std::vector<Selector>{} : spec.entries.front().devices;
  const bool share_devices = std::ranges::all_of(spec.entries, [&](const Entry& entry) {
    return entry.devices == devices && !expects_of_own_devices(entry);
  });
  if (share_devices && !devices.empty()) {
    json["devices"] = list_of(devices, &Selector::text);
  }
  json["rounds"] = spec.rounds;
  json["timeout"] = spec.timeout_seconds;
  if (spec.batch_seconds != default_batch_seconds) {
    json["batch_seconds"] = spec.batch_seconds;
  }
  if (spec.is_parallel) {
    json["parallel"] = true;
  }
  if (spec.is_checked) {
    json["check"] = true;
  }
  for (const Entry& entry : spec.entries) {
    if (!expand(entry).cases.empty()) {
      json["benchmarks"].push_back(to_json(entry, !share_devices));
    }
  }
  return to_text(json);
}

}  // namespace gpubench
