#include "spec/read.hpp"

#include <fmt/format.h>

#include <iterator>

#include "base/json.hpp"
#include "base/json_document.hpp"
#include "base/size.hpp"
#include "base/text_file.hpp"
#include "model/version.hpp"

namespace gpubench {
namespace {

// A value, and its place for errors.
struct Node {
  using Members = std::map<std::string, Node, std::less<>>;

  const JsonDocument* document;
  const Json* value;
  std::string place;

  [[noreturn]] void fail(std::string_view message) const { document->fail(place, message); }

  // Gives this place to an error from code that knows nothing of files.
  template <class Action>
  auto here(const Action& action) const {  // NOLINT(modernize-use-nodiscard): some return nothing
    try {
      return action();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  // Plain values are read alike, so a number or true may stand in quotes.
  [[nodiscard]] std::string text() const {
    if (value->is_null()) {
      fail("null is no value here; give one, or leave the key out");
    }
    if (!value->is_primitive()) {
      fail(fmt::format("expected a name or a number, not {}", in_quotes(to_text(*value))));
    }
    return value->is_string() ? value->get<std::string>() : value->dump();
  }

  template <class Parse>
  auto as(Parse parse) const {  // NOLINT(modernize-use-nodiscard): some return nothing
    return here([&, written = text()] { return parse(written); });
  }

  // One value stands for a list of one.
  [[nodiscard]] std::vector<Node> items() const {
    if (!value->is_array()) {
      return {*this};
    }
    if (value->empty()) {
      fail("the list is empty; give it at least one value");
    }
    here([&] { require_few_enough_cases(static_cast<double>(value->size())); });
    std::vector<Node> nodes;
    for (const Json& item : *value) {
      nodes.push_back({document, &item, fmt::format("{}[{}]", place, nodes.size())});
    }
    return nodes;
  }

  [[nodiscard]] Node member(const std::string& key) const {
    return {document, &value->at(key), place.empty() ? key : place + "." + key};
  }

  [[nodiscard]] Members members(std::span<const std::string_view> valid) const {
    if (!value->is_object()) {
      fail(fmt::format("expected an object with keys such as \"{}\", not {}", valid.front(),
                       in_quotes(to_text(*value))));
    }
    Members found;
    for (const auto& item : value->items()) {
      const Node node = member(item.key());
      const std::string key = normalized(item.key());
      if (!contains(valid, key)) {
        node.fail(unknown_name_message("key", item.key(), valid));
      }
      if (!found.emplace(key, node).second) {
        node.fail(fmt::format("the key \"{}\" is repeated; keep one", key));
      }
    }
    return found;
  }
};

const Node* find(const Node::Members& members, std::string_view key) {
  const auto found = members.find(key);
  return found == members.end() ? nullptr : &found->second;
}

const Node& require(const Node& object, const Node::Members& members, std::string_view key) {
  const Node* const node = find(members, key);
  if (node == nullptr) {
    object.fail(fmt::format("\"{}\" is missing; add it", key));
  }
  return *node;
}

double parse_positive(std::string_view text) {
  const double number = parse_number(text).value_or(0);
  if (number <= 0) {
    throw InputError(fmt::format("{} is not a number above 0", in_quotes(text)));
  }
  return number;
}

Sizes read_range(const Node& range) {
  const auto members = range.members(names("from", "to", "times", "step"));
  const std::uint64_t from = require(range, members, "from").as(parse_buffer_size);
  const std::uint64_t to = require(range, members, "to").as(parse_buffer_size);
  const Node* const times = find(members, "times");
  const Node* const step = find(members, "step");
  if (step == nullptr) {
    const double factor = times == nullptr ? 2 : times->as(parse_positive);
    return range.here([&] { return sizes_by_factor(from, to, factor); });
  }
  if (times != nullptr) {
    range.fail(R"(a range has "times" or "step", not both; remove one)");
  }
  return range.here(
      [&, bytes = step->as(parse_buffer_size)] { return sizes_by_step(from, to, bytes); });
}

Sizes read_sizes(const Node& list, std::uint64_t least = 1) {
  const auto parse = [&](std::string_view text) { return parse_sizes(text, least); };
  Sizes sizes;
  for (const Node& item : list.items()) {
    const Sizes more = item.value->is_object() ? read_range(item) : item.as(parse);
    list.here([&] { append_sizes(sizes, more); });
  }
  return sizes;
}

std::vector<Selector> read_devices(const Node& list) {
  std::vector<Selector> selectors;
  for (const Node& item : list.items()) {
    item.as([&](std::string_view text) { add_selector(selectors, Selector::parse(text)); });
  }
  return selectors;
}

void read_expectation(const Node& object, Entry& entry) {
  const auto members =
      object.members(names("min_gb_per_s", "max_seconds", "min_percent_of_limit", "devices"));
  const auto bound = [&](std::string_view key) {
    const Node* const node = find(members, key);
    return node == nullptr ? std::nullopt : std::optional{node->as(parse_positive)};
  };
  entry.expect = {.min_gb_per_s = bound("min_gb_per_s"),
                  .max_seconds = bound("max_seconds"),
                  .min_percent_of_limit = bound("min_percent_of_limit")};
  if (entry.expect == Expectation{}) {
    object.fail("it expects nothing; give it a bound, or remove it");
  }
  if (const Node* devices = find(members, "devices")) {
    entry.expect_devices = read_devices(*devices);
  }
}

void read_axis(const Node& list, const Axis& axis, std::span<Entry> entries) {
  std::vector<std::string> values;
  if (axis.takes_sizes) {
    values = spelled(read_sizes(list, 0));
  } else {
    for (const Node& item : list.items()) {
      values.push_back(item.as([&](std::string_view text) { return axis.parse(axis, text); }));
    }
  }
  list.here([&] { set_axis(entries, axis, values); });
}

bool parse_switch(std::string_view text) {
  constexpr auto answers = names("false", "true");
  if (!contains(answers, normalized(text))) {
    throw InputError(unknown_name_message("value", text, answers));
  }
  return normalized(text) == "true";
}

std::vector<std::string> read_models(const Node& list) {
  constexpr std::size_t longest_pattern = 256;
  std::vector<std::string> patterns;
  for (const Node& item : list.items()) {
    const std::string& pattern = patterns.emplace_back(trim(item.text()));
    if (pattern.empty() || pattern.size() > longest_pattern || patterns.size() > most_selectors) {
      item.fail(fmt::format("give at most {} patterns of up to {} characters, like \"*H100*\"",
                            most_selectors, longest_pattern));
    }
  }
  return patterns;
}

// One Entry for each benchmark that the object names.
std::vector<Entry> read_entries(const Node& object, const std::vector<Selector>& spec_devices) {
  std::vector<std::string_view> keys{"benchmark", "size"};
  std::ranges::transform(axes(), std::back_inserter(keys), &Axis::name);
  keys.insert(keys.end(), {"devices", "fixed_devices", "model", "expect"});
  const auto members = object.members(keys);

  std::vector<Entry> entries;
  for (const Node& item : require(object, members, "benchmark").items()) {
    const Benchmark benchmark = item.as(parse_benchmark);
    if (std::ranges::find(entries, benchmark, &Entry::benchmark) == entries.end()) {
      entries.push_back({.benchmark = benchmark});
    }
  }
  for (const Axis& axis : axes()) {
    // Null is how a report's row says that an axis does not apply.
    if (const Node* list = find(members, axis.name); list != nullptr && !list->value->is_null()) {
      read_axis(*list, axis, entries);
    }
  }
  if (const Node* list = find(members, "size")) {
    list->here([&, sizes = read_sizes(*list)] { set_sizes(entries, sizes); });
  }
  for (Entry& entry : entries) {
    const Node* const devices = find(members, "devices");
    entry.devices = devices == nullptr ? spec_devices : read_devices(*devices);
    if (const Node* fixed = find(members, "fixed_devices")) {
      entry.has_fixed_devices = fixed->as(parse_switch);
    }
    if (const Node* models = find(members, "model")) {
      entry.models = read_models(*models);
    }
    if (const Node* expect = find(members, "expect")) {
      if (devices != nullptr) {
        entry.expect_devices = entry.devices;
      }
      read_expectation(*expect, entry);
    }
  }
  return entries;
}

Spec read_top_level(const Node& object, const std::string& default_name) {
  const auto members =
      object.members(names("benchmarks", "name", "description", "devices", "rounds", "timeout",
                           "batch_seconds", "parallel", "check", "$schema"));
  Spec spec{.name = default_name};
  if (const Node* name = find(members, "name")) {
    spec.name = name->text();
  }
  if (const Node* description = find(members, "description")) {
    spec.description = description->text();
  }
  if (const Node* rounds = find(members, "rounds")) {
    spec.rounds = rounds->as(parse_rounds);
  }
  if (const Node* timeout = find(members, "timeout")) {
    spec.timeout_seconds = timeout->as(parse_timeout);
  }
  if (const Node* batch = find(members, "batch_seconds")) {
    spec.batch_seconds = batch->as(parse_batch_seconds);
  }
  if (const Node* parallel = find(members, "parallel")) {
    spec.is_parallel = parallel->as(parse_switch);
  }
  if (const Node* check = find(members, "check")) {
    spec.is_checked = check->as(parse_switch);
  }
  const Node* const device_list = find(members, "devices");
  const auto devices =
      device_list == nullptr ? std::vector<Selector>{} : read_devices(*device_list);
  double combinations = 0;
  for (const Node& item : require(object, members, "benchmarks").items()) {
    const std::vector<Entry> entries = read_entries(item, devices);
    combinations += count_combinations(entries);
    item.here([&] {
      require_few_enough_cases(combinations);
      require_a_case(entries);
    });
    spec.entries.insert(spec.entries.end(), entries.begin(), entries.end());
  }
  return spec;
}

Node spec_in_report(const Node& report) {
  const auto version_key = spelling_of("format_version", *report.value);
  const auto spec_key = spelling_of("spec", *report.value);
  if (!version_key || !spec_key) {
    report.fail(R"(the report lacks "format_version" or "spec"; use one that gpubench wrote)");
  }
  const Node version = report.member(*version_key);
  if (version.as(parse_positive) > report_format_version) {
    version.fail(newer_format_message(version.text()));
  }
  return report.member(*spec_key);
}

}  // namespace

Spec parse_spec(std::string text, const std::filesystem::path& file) {
  const JsonDocument document(std::move(text), file.string());
  const Node root{.document = &document, .value = &document.root()};
  const bool is_report = has_format(document.root(), report_format);
  Spec spec = read_top_level(is_report ? spec_in_report(root) : root, file.stem());
  spec.is_a_repeat = is_report;
  return spec;
}

Spec read_spec(const std::filesystem::path& file) {
  return parse_spec(read_text_file(file), input_name(file));
}

}  // namespace gpubench
