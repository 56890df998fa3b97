#include "spec/overrides.hpp"

#include <fmt/format.h>

#include <functional>

#include "model/benchmarks.hpp"

namespace gpubench {
namespace {

template <class Parse>
auto parse_each(const std::vector<std::string>& flags, Parse parse) {
  std::vector<std::invoke_result_t<Parse, std::string_view>> values;
  for (const std::string& flag : flags) {
    for (const std::string& part : split(flag, ',')) {
      // Nobody writes an item of a list like the end of "4,096".
      if (part.size() == 3 && part.starts_with('0') && parse_unsigned(part)) {
        throw InputError(fmt::format("{} could be one number or several; write it without commas",
                                     in_quotes(flag)));
      }
      values.push_back(parse(part));
    }
  }
  return values;
}

void keep_benchmarks(Spec& spec, const std::vector<Benchmark>& chosen) {
  for (const Benchmark benchmark : chosen) {
    if (std::ranges::find(spec.entries, benchmark, &Entry::benchmark) == spec.entries.end()) {
      throw InputError(fmt::format("the spec {} has no {}; leave the spec out to measure just that",
                                   in_quotes(spec.name), name_of(benchmark)));
    }
  }
  std::erase_if(spec.entries,
                [&](const Entry& entry) { return !contains(chosen, entry.benchmark); });
}

}  // namespace

Spec spec_of_defaults() {
  Spec spec{.name = "command-line"};
  for (const BenchmarkTraits& traits : benchmarks()) {
    spec.entries.push_back({.benchmark = traits.benchmark});
  }
  return spec;
}

Spec apply_overrides(Spec spec, const Overrides& overrides) {
  if (!overrides.benchmarks.empty()) {
    for_flag("benchmark",
             [&] { keep_benchmarks(spec, parse_each(overrides.benchmarks, parse_benchmark)); });
  }
  for (const Axis& axis : axes()) {
    if (overrides.values_by_axis.contains(axis.name)) {
      const auto parse = [&](std::string_view text) { return axis.parse(axis, text); };
      for_flag(axis.name, [&] {
        const auto& flags = overrides.values_by_axis.at(axis.name);
        set_axis(spec.entries, axis,
                 axis.takes_sizes ? spelled(parse_size_flags(flags, 0)) : parse_each(flags, parse));
      });
    }
  }
  if (!overrides.sizes.empty()) {
    for_flag("size", [&] { set_sizes(spec.entries, parse_size_flags(overrides.sizes)); });
  }
  if (!overrides.devices.empty()) {
    for_flag("device", [&] {
      std::vector<Selector> devices;
      for (Selector& selector : parse_each(overrides.devices, Selector::parse)) {
        add_selector(devices, std::move(selector));
      }
      for (Entry& entry : spec.entries) {
        entry.devices = entry.has_fixed_devices ? entry.devices : devices;
      }
    });
  }
  if (overrides.rounds) {
    for_flag("rounds", [&] { spec.rounds = parse_rounds(*overrides.rounds); });
  }
  if (overrides.timeout) {
    for_flag("timeout", [&] { spec.timeout_seconds = parse_timeout(*overrides.timeout); });
  }
  require_few_enough_cases(count_combinations(spec.entries));
  require_a_case(spec.entries);
  return spec;
}

}  // namespace gpubench
