#include "spec/spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <utility>

#include "core/benchmarks.hpp"
#include "core/size.hpp"

namespace gpubench {
namespace {

constexpr double most_cases = 20'000;
constexpr unsigned most_rounds = 1000;
constexpr double longest_timeout_seconds = 1e6;

[[noreturn]] void refuse_value(std::span<const Entry> entries, const Axis& axis,
                               std::string_view value) {
  std::set<std::string_view> chosen;
  for (const Entry& entry : entries) {
    chosen.insert(name_of(entry.benchmark));
  }
  std::vector<std::string_view> fitting;
  for (const BenchmarkTraits& traits : benchmarks()) {
    if (contains(axis.choices(traits.benchmark), value)) {
      fitting.push_back(name_of(traits.benchmark));
    }
  }
  throw InputError(
      fmt::format("{} \"{}\" fits none of the benchmarks ({}); remove it, or use it with {}",
                  axis.name, value, fmt::join(chosen, ", "), fmt::join(fitting, " or ")));
}

// Every combination of the named axes, without a size yet.
std::vector<Case> variants_of(const Entry& entry) {
  std::vector<Case> variants{{.benchmark = entry.benchmark}};
  for (const Axis& axis : axes()) {
    if (!entry.values_by_axis.contains(axis.name)) {
      continue;
    }
    for (Case variant : std::exchange(variants, {})) {
      for (const std::string_view value : entry.values_by_axis.at(axis.name)) {
        axis.set(axis, variant, value);
        variants.push_back(variant);
      }
    }
  }
  return variants;
}

}  // namespace

Entry::Entry(Benchmark which) : benchmark(which), sizes{traits_of(which).default_bytes} {
  for (const Axis& axis : axes()) {
    if (const auto choices = axis.choices(which); !choices.empty()) {
      values_by_axis[axis.name] = {choices.front()};
    }
  }
}

void set_axis(std::span<Entry> entries, const Axis& axis,
              std::span<const std::string_view> values) {
  std::set<std::string_view> used;
  for (Entry& entry : entries) {
    const auto choices = axis.choices(entry.benchmark);
    std::vector<std::string_view> fitting;
    for (const std::string_view value : values) {
      if (contains(choices, value) && !contains(fitting, value)) {
        fitting.push_back(value);
        used.insert(value);
      }
    }
    if (!fitting.empty()) {
      entry.values_by_axis[axis.name] = fitting;
    }
  }
  for (const std::string_view value : values) {
    if (!used.contains(value)) {
      refuse_value(entries, axis, value);
    }
  }
}

Expansion expand(const Entry& entry) {
  Expansion expansion;
  for (Case work : variants_of(entry)) {
    const std::size_t element = work.type ? element_bytes(*work.type) : 1;
    for (const std::uint64_t bytes : entry.sizes) {
      work.bytes = bytes;
      if (bytes % element == 0) {
        expansion.cases.push_back(work);
      } else if (!expansion.left_out) {
        expansion.left_out =
            fmt::format("{} is not a whole number of elements; use a multiple of {} bytes",
                        case_name(work), element);
      }
    }
  }
  return expansion;
}

void require_a_case(std::span<const Entry> entries) {
  std::string why = "there is nothing to measure";
  bool has_a_case = false;
  for (const Entry& entry : entries) {
    const Expansion expansion = expand(entry);
    has_a_case |= !expansion.cases.empty();
    why = expansion.left_out.value_or(why);
    if (expansion.cases.empty() && entry.expect) {
      throw InputError("an expectation would go unchecked: " + why);
    }
  }
  if (!has_a_case) {
    throw InputError(why);
  }
}

void require_few_enough_cases(double count) {
  if (count > most_cases) {
    throw InputError(
        fmt::format("that makes {:.0f} cases or more, and the limit is {}; use fewer "
                    "sizes, or several runs",
                    count, most_cases));
  }
}

unsigned parse_rounds(std::string_view text) {
  const double rounds = parse_number(text).value_or(0);
  if (rounds < 1 || rounds > most_rounds || rounds != std::floor(rounds)) {
    throw InputError(
        fmt::format("{} is not a whole number from 1 to {}", in_quotes(text), most_rounds));
  }
  return static_cast<unsigned>(rounds);
}

double parse_timeout(std::string_view text) {
  const double seconds = parse_number(text).value_or(0);
  if (seconds <= 0 || seconds > longest_timeout_seconds) {
    throw InputError(fmt::format("{} is not a number of seconds above 0 and up to {}",
                                 in_quotes(text), longest_timeout_seconds));
  }
  return seconds;
}

double count_combinations(std::span<const Entry> entries) {
  double count = 0;
  for (const Entry& entry : entries) {
    count += static_cast<double>(variants_of(entry).size() * entry.sizes.size());
  }
  return count;
}

Spec merge(std::span<const Spec> specs) {
  Spec merged = specs.front();
  for (const Spec& spec : specs.subspan(1)) {
    merged.name += "+" + spec.name;
    merged.description.clear();
    merged.rounds = std::max(merged.rounds, spec.rounds);
    merged.timeout_seconds = std::max(merged.timeout_seconds, spec.timeout_seconds);
    merged.entries.insert(merged.entries.end(), spec.entries.begin(), spec.entries.end());
  }
  return merged;
}

}  // namespace gpubench
