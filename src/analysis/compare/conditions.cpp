#include "analysis/compare/conditions.hpp"

#include <fmt/format.h>

#include "analysis/compare/differences.hpp"

namespace gpubench {
namespace {

constexpr std::size_t most_conditions_named = 12;

// An idle card slows its link and its clocks, so these are not known before measuring.
Report without_readings(Report report) {
  for (DeviceInfo& device : report.record.devices) {
    Facts& facts = device.facts;
    facts.link_generation = facts.link_width = facts.other_processes = std::nullopt;
    facts.clock_mhz = facts.memory_clock_mhz = std::nullopt;
    facts.throttle_reasons.reset();
  }
  return report;
}

std::vector<std::string> other_devices(const BaselineReport& old, const Record& planned) {
  std::vector<std::string> gone;
  std::set<std::string> matched;
  for (const auto& [id, counterpart] : old.counterparts) {
    if (counterpart == nullptr) {
      gone.push_back(fmt::format("{} ({})", id, old.report->record.device(id).name));
    } else {
      matched.insert(counterpart->id());
    }
  }
  std::vector<std::string> added;
  for (const DeviceInfo& device : planned.devices) {
    if (!matched.contains(device.id())) {
      added.push_back(fmt::format("{} ({})", device.id(), device.name));
    }
  }
  std::vector<std::string> phrases;
  for (const auto& [word, devices] : {std::pair{"without", gone}, {"also", added}}) {
    if (!devices.empty()) {
      phrases.push_back(fmt::format("{} {}", word, listed(devices, 3)));
    }
  }
  return phrases;
}

}  // namespace

std::optional<Finding> find_other_conditions(const Report& repeated, const Report& planned) {
  Report now = without_readings(planned);
  now.labels = repeated.labels;
  const BaselineReport old{
      .report = &repeated,
      .counterparts = match_devices(repeated.record.devices, now.record.devices, {})};
  std::vector<std::string> phrases = other_devices(old, now.record);
  for (const Difference& each : differences_between({&old, 1}, now)) {
    // The new report is not to carry another host's name. Like GPUs differ alike.
    add_once(phrases, each.what == "host" ? std::string{"another host"}
                                          : fmt::format("{} is {}, was {}", each.what, each.fresh,
                                                        each.baseline.front()));
  }
  if (phrases.empty()) {
    return std::nullopt;
  }
  return Finding{.code = Code::conditions_differ,
                 .message = "the conditions differ from the report's, so the figures may too: " +
                            listed(phrases, most_conditions_named, "; ")};
}

}  // namespace gpubench
