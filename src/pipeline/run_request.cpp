#include "pipeline/run_request.hpp"

#include <fmt/format.h>

#include <iterator>

#include "base/text_file.hpp"
#include "report/read.hpp"
#include "spec/locate.hpp"
#include "spec/read.hpp"

namespace gpubench {
namespace {

constexpr std::size_t most_labels = 100;

void keep_report(std::string text, const std::string& file, std::vector<Report>& repeated,
                 Console& console) {
  try {
    repeated.push_back(parse_report(std::move(text), file));
  } catch (const InputError& error) {
    // Its spec is whole, and measuring again is how a damaged report is replaced.
    console.tell(
        Severity::info,
        fmt::format("the conditions cannot be compared with the report's: {}", error.what()));
  }
}

Spec load_specs(const RunArguments& arguments, std::vector<Report>& repeated, Console& console) {
  if (arguments.specs.empty() && !arguments.overrides.benchmarks.empty()) {
    return spec_of_defaults();
  }
  std::vector<Spec> specs;
  double cases = 0;
  for (const std::string& name :
       arguments.specs.empty() ? std::vector<std::string>{"default"} : arguments.specs) {
    const auto file = locate_spec(name, find_installation().specs, [&](const std::string& note) {
      console.tell(Severity::info, note);
    });
    std::string text = read_text_file(file);
    Spec spec = parse_spec(text, input_name(file));
    if (spec.is_a_repeat) {
      keep_report(std::move(text), input_name(file), repeated, console);
    }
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

std::set<std::string> parse_ignored(const std::vector<std::string>& flags) {
  std::vector<std::string_view> valid;
  std::ranges::transform(codes(), std::back_inserter(valid), &CodeTraits::name);
  std::set<std::string> ignored;
  for (const std::string& flag : flags) {
    for (const std::string& part : split(flag, ',')) {
      const std::string name = normalized(part);
      if (!contains(valid, name)) {
        throw InputError("--ignore: " + unknown_name_message("code", part, valid));
      }
      if (name == traits_of(Code::not_judged).name) {
        throw InputError("--ignore: a node that was not judged cannot pass; fix the cause instead");
      }
      ignored.insert(name);
    }
  }
  return ignored;
}

std::optional<std::filesystem::path> parse_output(const std::string& flag) {
  if (flag.starts_with('-')) {
    throw InputError(
        fmt::format("--output: {} looks like a flag; give a path, or use --format json for stdout",
                    in_quotes(flag)));
  }
  return normalized(flag) == "none" ? std::nullopt : std::optional<std::filesystem::path>{flag};
}

RunRequest make_run_request(const RunArguments& arguments, std::span<const Format> formats,
                            Console& console) {
  if (arguments.quiet) {
    console.be_quiet();
  }
  std::vector<Report> repeated;
  Spec spec = apply_overrides(load_specs(arguments, repeated, console), arguments.overrides);
  return {.spec = std::move(spec),
          .repeated = std::move(repeated),
          .labels = parse_labels(arguments.labels),
          .ignored = parse_ignored(arguments.ignored),
          .format = parse_format(arguments.format, formats),
          .output = parse_output(arguments.output)};
}

}  // namespace gpubench
