#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/axes.hpp"
#include "model/result.hpp"
#include "spec/selector.hpp"
#include "spec/size_list.hpp"

namespace gpubench {

inline constexpr unsigned default_rounds = 3;
inline constexpr double default_timeout_seconds = 60;
inline constexpr double most_cases = 20'000;
inline constexpr std::size_t most_selectors = 256;

// One benchmark. An axis without values, and no sizes, stand for the default.
struct Entry {
  Benchmark benchmark{};
  std::map<std::string_view, std::vector<std::string>> values_by_axis;
  Sizes sizes;
  // None stands for the default choice.
  std::vector<Selector> devices;
  // --device leaves them as they are.
  bool has_fixed_devices = false;
  // Patterns, one of which the model of each device must match. None stands for any model.
  std::vector<std::string> models;
  std::optional<Expectation> expect;
  // Those for which `expect` was written, whatever --device chooses. None stands for all chosen.
  std::vector<Selector> expect_devices;
};

struct Spec {
  std::string name;
  std::string description;
  unsigned rounds = default_rounds;
  double timeout_seconds = default_timeout_seconds;
  double batch_seconds = default_batch_seconds;
  bool is_parallel = false;
  // The run fails if `check` finds a fault in its report.
  bool is_checked = false;
  // It was taken from a report.
  bool is_a_repeat = false;
  std::vector<Entry> entries;
};

bool is_for_model_of(const Entry& entry, const DeviceInfo& device);

// Gives each entry those of the values that fit it; one that none fits stays as it is. Throws
// InputError for a value that fits no entry.
void set_axis(std::span<Entry> entries, const Axis& axis, std::span<const std::string> values);
void set_sizes(std::span<Entry> entries, const Sizes& sizes);

struct Expansion {
  std::vector<Case> cases;
  // Says why something that was asked for has no case, such as a size that splits an element.
  std::optional<std::string> left_out;
};
Expansion expand(const Entry& entry);

// Each throws InputError.
void require_a_case(std::span<const Entry> entries);
void require_few_enough_cases(double count);
void add_selector(std::vector<Selector>& selectors, Selector selector);
unsigned parse_rounds(std::string_view text);
double parse_timeout(std::string_view text);
double parse_batch_seconds(std::string_view text);

// An upper bound on the cases, found without making them.
double count_combinations(std::span<const Entry> entries);

// One spec that does the work of all, with the most rounds and the longest times among them.
Spec merge(std::span<const Spec> specs);

}  // namespace gpubench
