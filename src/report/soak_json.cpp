#include "report/soak_json.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/time.hpp"

namespace gpubench {
namespace {

// Far past any soak and any memory, and small enough for sums and charts to stay finite.
constexpr double largest_amount = 1e9;

// More digits would only take room.
double rounded(double value) {
  return std::round(value * 1e3) / 1e3;
}

std::string mean_key(Load load) {
  return fmt::format("{}_gb_per_s", name_of(load));
}
std::string lowest_key(Load load) {
  return "lowest_" + mean_key(load);
}

double amount_at(const Fields& fields, std::string_view key) {
  const auto value = fields.required<double>(key);
  if (value < 0 || value > largest_amount) {
    fields.fail(key, fmt::format("a number from 0 to {:g} is needed", largest_amount));
  }
  return value;
}

std::time_t time_of(const Fields& fields) {
  const auto time = fields.optional_time("time");
  if (!time) {
    fields.fail("time", "it is missing or null");
  }
  return *time;
}

std::optional<std::string> device_at(const Fields& fields, std::string_view key,
                                     const Record& record) {
  auto id = fields.optional_name(key);
  if (id && !contains(record.devices, *id, &DeviceInfo::id)) {
    fields.fail(key, R"(it is not among "devices")");
  }
  return id;
}

Interval read_interval(const Fields& fields, const Record& record) {
  Interval interval{.device = device_at(fields, "device", record).value_or(""),
                    .time = time_of(fields),
                    .start_seconds = amount_at(fields, "start_seconds"),
                    .seconds = amount_at(fields, "seconds")};
  if (interval.device.empty()) {
    fields.fail("device", "it is missing or null");
  }
  for (const Load load : all_loads) {
    if (fields.find(mean_key(load)) != nullptr) {
      interval.rates[load] = {.mean_gb_per_s = amount_at(fields, mean_key(load)),
                              .lowest_gb_per_s = amount_at(fields, lowest_key(load))};
    }
  }
  for_each_interval_reading([&]<class T>(const char* key, std::optional<T> Interval::* member) {
    interval.*member = fields.optional<T>(key);
  });
  if (interval.power_w) {
    interval.power_w = amount_at(fields, "power_w");
  }
  return interval;
}

SoakEvent read_event(const Fields& fields, const Record& record) {
  SoakEvent event{.code = FindingCode::named(folded(fields.required<std::string>("code"))),
                  .severity = fields.required<Severity>("severity"),
                  .device = device_at(fields, "device", record),
                  .peer = device_at(fields, "peer", record),
                  .time = time_of(fields),
                  .at_seconds = amount_at(fields, "at_seconds"),
                  .evidence = fields.or_empty<std::string>("evidence"),
                  .loss_percent = fields.optional<double>("loss_percent")};
  // A later release may have more loads.
  if (contains(enum_names(Load{}), fields.optional_name("load").value_or(""))) {
    event.load = fields.required<Load>("load");
  }
  return event;
}

}  // namespace

Json soak_json(const Soak& soak, const std::function<Json(const std::string&)>& publishable) {
  Json events = Json::array();
  for (const SoakEvent& event : soak.events) {
    events.push_back({{"code", event.code.name()},
                      {"severity", name_of(event.severity)},
                      {"device", event.device},
                      {"peer", event.peer},
                      {"load", event.load},
                      {"time", time_text(event.time)},
                      {"at_seconds", rounded(event.at_seconds)},
                      {"evidence", publishable(event.evidence)},
                      {"loss_percent", event.loss_percent}});
  }
  return {{"duration_seconds", soak.duration_seconds},
          {"loaded_seconds", rounded(soak.loaded_seconds)},
          {"walked_bytes", soak.walked_bytes},
          {"events", events}};
}

Json timeline_json(const Soak& soak) {
  Json rows = Json::array();
  for (const Interval& interval : soak.timeline) {
    Json row{{"device", interval.device},
             {"time", time_text(interval.time)},
             {"start_seconds", rounded(interval.start_seconds)},
             {"seconds", rounded(interval.seconds)}};
    for (const Load load : all_loads) {
      const auto& rate = interval.rates[load];
      row[mean_key(load)] = rate ? Json(rounded(rate->mean_gb_per_s)) : Json(nullptr);
      row[lowest_key(load)] = rate ? Json(rounded(rate->lowest_gb_per_s)) : Json(nullptr);
    }
    for_each_interval_reading([&](const char* key, auto member) { row[key] = interval.*member; });
    rows.push_back(std::move(row));
  }
  return rows;
}

std::optional<Soak> read_soak(const Fields& report, const Record& record) {
  if (report.find("soak") == nullptr) {
    if (report.find("timeline") != nullptr) {
      report.fail("soak", "it is missing or null, but the report has a timeline");
    }
    return std::nullopt;
  }
  const Fields fields = report.object("soak");
  if (fields.find("events") == nullptr) {
    fields.fail("events", "it is missing or null");
  }
  Soak soak{.duration_seconds = amount_at(fields, "duration_seconds"),
            .loaded_seconds = amount_at(fields, "loaded_seconds")};
  for (const auto& [id, bytes] :
       fields.or_empty<std::map<std::string, std::uint64_t>>("walked_bytes")) {
    soak.walked_bytes[folded(id)] = bytes;
  }
  for (const Fields& event : fields.objects("events")) {
    soak.events.push_back(read_event(event, record));
  }
  for (const Fields& interval : report.objects("timeline")) {
    soak.timeline.push_back(read_interval(interval, record));
  }
  return soak;
}

}  // namespace gpubench
