#include "pipeline/run_request.hpp"

#include <fmt/format.h>

#include "spec/locate.hpp"
#include "spec/read.hpp"

namespace gpubench {
namespace {

constexpr std::size_t most_labels = 100;

Labels parse_labels(const std::vector<std::string>& flags) {
  if (flags.size() > most_labels) {
    throw InputError(fmt::format("--label: the limit is {} labels; use fewer", most_labels));
  }
  Labels labels;
  for (const std::string& flag : flags) {
    const auto equals = flag.find('=');
    const std::string key{trim(std::string_view{flag}.substr(0, equals))};
    if (equals == std::string::npos || key.empty()) {
      throw InputError(fmt::format("--label: write KEY=VALUE, not {}", in_quotes(flag)));
    }
    if (!labels.emplace(key, flag.substr(equals + 1)).second) {
      throw InputError(fmt::format("--label: {} is given twice; keep one", in_quotes(key)));
    }
  }
  return labels;
}

Spec load_specs(const RunArguments& arguments, const Installation& installation, Console& console) {
  if (arguments.specs.empty() && !arguments.overrides.benchmarks.empty()) {
    return spec_of_defaults();
  }
  std::vector<Spec> specs;
  double cases = 0;
  for (const std::string& name :
       arguments.specs.empty() ? std::vector<std::string>{"default"} : arguments.specs) {
    Spec spec = read_spec(locate_spec(name, installation.specs, [&](const std::string& note) {
      console.tell(Severity::info, note);
    }));
    // Flags may yet bring the count under the limit, but memory must not run out before that.
    cases += count_combinations(spec.entries);
    if (cases > 10 * most_cases) {
      require_few_enough_cases(cases);
    }
    specs.push_back(std::move(spec));
  }
  return merge(specs);
}

}  // namespace

RunRequest make_run_request(const RunArguments& arguments, std::span<const Format> formats,
                            Console& console) {
  if (arguments.quiet) {
    console.be_quiet();
  }
  RunRequest request{.spec = apply_overrides(load_specs(arguments, find_installation(), console),
                                             arguments.overrides),
                     .labels = parse_labels(arguments.labels),
                     .format = parse_format(arguments.format, formats)};
  if (arguments.output.starts_with('-')) {
    throw InputError(
        fmt::format("--output: {} looks like a flag; give a path, or use --format json for stdout",
                    in_quotes(arguments.output)));
  }
  if (normalized(arguments.output) != "none") {
    request.output = arguments.output;
  }
  return request;
}

}  // namespace gpubench
