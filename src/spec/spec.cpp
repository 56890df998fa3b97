#include "spec/spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <set>
#include <utility>

#include "base/size.hpp"
#include "model/benchmarks.hpp"
#include "model/combinations.hpp"

namespace gpubench {
namespace {

constexpr double longest_timeout_seconds = 1e6;
// Below this, the wait at the end of a batch costs a figure more than 2%.
constexpr double shortest_batch_seconds = 0.0005;
constexpr double longest_batch_seconds = 1;

[[noreturn]] void refuse_value(std::span<const Entry> entries, const Axis& axis,
                               std::string_view value) {
  std::set<std::string_view> chosen;
  for (const Entry& entry : entries) {
    chosen.insert(name_of(entry.benchmark));
  }
  std::vector<std::string_view> fitting;
  for (const BenchmarkTraits& traits : benchmarks()) {
    if (axis.fits(traits.benchmark, value)) {
      fitting.push_back(name_of(traits.benchmark));
    }
  }
  throw InputError(
      fmt::format("{} \"{}\" fits none of the benchmarks ({}); remove it, or use it with {}",
                  axis.name, value, fmt::join(chosen, ", "), fmt::join(fitting, " or ")));
}

// Every combination of the axes, without a size yet.
std::vector<Case> variants_of(const Entry& entry) {
  std::vector<Case> variants{{.benchmark = entry.benchmark}};
  for (const Axis& axis : axes()) {
    const auto choices = axis.choices(entry.benchmark);
    if (choices.empty()) {
      continue;
    }
    const auto given = entry.values_by_axis.find(axis.name);
    const auto values = given == entry.values_by_axis.end()
                            ? std::vector{std::string{choices.front()}}
                            : given->second;
    for (Case variant : std::exchange(variants, {})) {
      for (const std::string& value : values) {
        axis.set(axis, variant, value);
        variants.push_back(variant);
      }
    }
  }
  return variants;
}

// Only pageable memory is staged, so for that method it is the default, and others make no sense.
bool choose_staged_memory(Case& work, const Entry& entry, Expansion& expansion) {
  if (work.method != Method::staged || work.memory == Memory::pageable) {
    return true;
  }
  const auto given = entry.values_by_axis.find("memory");
  if (given == entry.values_by_axis.end()) {
    work.memory = Memory::pageable;
    return true;
  }
  if (!contains(given->second, name_of(Memory::pageable))) {
    expansion.left_out = "the staged method is for pageable memory; add that, or leave memory out";
  }
  return false;
}

// A combination that makes no sense is dropped in silence, unless one of its values has no other.
std::vector<Case> sensible_variants_of(const Entry& entry, Expansion& expansion) {
  std::vector<Case> kept;
  std::vector<Case> dropped;
  for (Case work : variants_of(entry)) {
    if (choose_staged_memory(work, entry, expansion)) {
      (conflict_of_axes(work) ? dropped : kept).push_back(work);
    }
  }
  for (const Axis& axis : dropped.empty() ? std::span<const Axis>{} : axes()) {
    std::set<std::optional<std::string>> used;
    for (const Case& work : kept) {
      used.insert(axis.get(work));
    }
    for (const Case& work : dropped) {
      if (!expansion.left_out && !used.contains(axis.get(work))) {
        expansion.left_out = conflict_of_axes(work);
      }
    }
  }
  return kept;
}

void require_attainable(const Expectation& expect, std::span<const Case> cases) {
  const auto refuse = [](const Case& work, std::string_view why) {
    throw InputError(
        fmt::format("the expectation of {} can never be met: {}", case_name(work), why));
  };
  for (const Case& work : cases) {
    if (traffic_bytes(work) == 0 && (expect.min_gb_per_s || expect.min_percent_of_limit)) {
      refuse(work, "it is a latency, and has no GB/s; use max_seconds, in an entry of its own");
    }
    if (expect.min_percent_of_limit &&
        (is_collective(work) || work.benchmark == Benchmark::reread)) {
      refuse(work, "it has no limit; use min_gb_per_s");
    }
    if (expect.min_percent_of_limit > 100.0) {
      refuse(work, "nothing is faster than its limit; use a min_percent_of_limit under 100");
    }
  }
}

}  // namespace

bool is_for_model_of(const Entry& entry, const DeviceInfo& device) {
  return entry.models.empty() || std::ranges::any_of(entry.models, [&](const std::string& pattern) {
           // Only at the edges of words, or "L4" would take an L40S.
           const std::string in_words = fmt::format("*[ _-]{}[ _-]*", pattern);
           return fnmatch(pattern.c_str(), device.name.c_str(), FNM_CASEFOLD) == 0 ||
                  fnmatch(in_words.c_str(), fmt::format(" {} ", device.name).c_str(),
                          FNM_CASEFOLD) == 0;
         });
}

void set_axis(std::span<Entry> entries, const Axis& axis, std::span<const std::string> values) {
  std::set<std::string_view> used;
  for (Entry& entry : entries) {
    std::vector<std::string> fitting;
    std::set<std::string_view> seen;
    for (const std::string& value : values) {
      if (seen.insert(value).second && axis.fits(entry.benchmark, value)) {
        fitting.push_back(value);
        used.insert(value);
      }
    }
    if (!fitting.empty()) {
      entry.values_by_axis[axis.name] = fitting;
    }
  }
  for (const std::string& value : values) {
    if (!used.contains(value)) {
      refuse_value(entries, axis, value);
    }
  }
}

void set_sizes(std::span<Entry> entries, const Sizes& sizes) {
  std::size_t count = 0;
  for (Entry& entry : entries) {
    if (traits_of(entry.benchmark).default_bytes > 0) {
      count += sizes.size();
      require_few_enough_cases(static_cast<double>(count));
      entry.sizes = sizes;
    }
  }
  if (count == 0) {
    throw InputError("a size fits none of the benchmarks (launch); remove it");
  }
}

Expansion expand(const Entry& entry) {
  Expansion expansion;
  for (Case work : sensible_variants_of(entry, expansion)) {
    for (const std::uint64_t bytes :
         entry.sizes.empty() ? Sizes{default_bytes(work)} : entry.sizes) {
      work.bytes = bytes;
      if (auto conflict = conflict_of_size(work); !conflict) {
        expansion.cases.push_back(work);
      } else if (!expansion.left_out) {
        expansion.left_out = std::move(conflict);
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
    if (entry.expect) {
      require_attainable(*entry.expect, expansion.cases);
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

void add_selector(std::vector<Selector>& selectors, Selector selector) {
  add_once(selectors, std::move(selector));
  if (selectors.size() > most_selectors) {
    throw InputError(fmt::format("the limit is {} selectors; name a whole back end, like \"cuda\"",
                                 most_selectors));
  }
}

unsigned parse_rounds(std::string_view text) {
  const std::uint64_t rounds = parse_count(text).value_or(0);
  if (rounds < 1 || rounds > most_rounds) {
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

double parse_batch_seconds(std::string_view text) {
  const double seconds = parse_number(text).value_or(0);
  if (seconds < shortest_batch_seconds || seconds > longest_batch_seconds) {
    throw InputError(fmt::format("{} is not a number of seconds from {} to {}", in_quotes(text),
                                 shortest_batch_seconds, longest_batch_seconds));
  }
  return seconds;
}

double count_combinations(std::span<const Entry> entries) {
  double count = 0;
  for (const Entry& entry : entries) {
    auto combinations = static_cast<double>(std::max<std::size_t>(1, entry.sizes.size()));
    for (const auto& [axis, values] : entry.values_by_axis) {
      combinations *= static_cast<double>(values.size());
    }
    count += combinations;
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
    merged.batch_seconds = std::max(merged.batch_seconds, spec.batch_seconds);
    merged.is_parallel = merged.is_parallel && spec.is_parallel;
    merged.is_checked = merged.is_checked || spec.is_checked;
    merged.entries.insert(merged.entries.end(), spec.entries.begin(), spec.entries.end());
  }
  return merged;
}

}  // namespace gpubench
