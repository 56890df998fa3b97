#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include <sstream>

#include "cli/exit_code.hpp"
#include "cli/list.hpp"
#include "cli/run.hpp"
#include "core/version.hpp"

namespace gpubench {
namespace {

constexpr const char* examples = R"(Examples:
  gpubench                         the default spec on every GPU
  gpubench run quick --device cuda:0
  gpubench --benchmark h2d,d2h --size 4KiB..1GiB --format csv
  gpubench run results/old.json    the same measurement again

Exit codes: 0 passed, 1 an expectation is unmet, 2 bad input, 3 the machine failed,
128+N ended by signal N.)";

constexpr const char* verbose_help = "Pass on what the runners and their runtimes print";

// One value each time the flag is given, so that a SPEC may follow it.
void add_repeatable(CLI::App& command, std::string_view name, std::string value_name,
                    std::vector<std::string>& values, std::string_view help) {
  command.add_option(fmt::format("--{}", name), values, std::string{help})
      ->allow_extra_args(false)
      ->type_name(std::move(value_name));
}

void add_optional(CLI::App& command, const std::string& name, std::string value_name,
                  std::optional<std::string>& value, const std::string& help) {
  command
      .add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(std::move(value_name));
}

CLI::App* add_run(CLI::App& app, RunArguments& arguments) {
  CLI::App& run =
      *app.add_subcommand("run", "Measure, print a table and save a report (the default)");
  Overrides& overrides = arguments.overrides;
  run.add_option("SPEC", arguments.specs, "A spec's name or path, or a report to repeat")
      ->type_name("");
  add_repeatable(run, "device", "SELECTOR", overrides.devices,
                 "cuda, opencl, host, cuda:1, a UUID, a PCI address, gpu, cpu or all");
  add_repeatable(run, "benchmark", "NAME", overrides.benchmarks,
                 "Measures just that; with a SPEC, filters it. See gpubench list benchmarks");
  add_repeatable(run, "size", "SIZE", overrides.sizes,
                 "Bytes of one buffer: 256MiB, or 4KiB..1GiB");
  for (const Axis& axis : axes()) {
    add_repeatable(run, axis.name, "VALUE", overrides.values_by_axis[axis.name], axis.help);
  }
  add_optional(run, "--rounds", "N", overrides.rounds,
               "Fresh processes that measure each case (3)");
  add_optional(run, "--timeout", "SECONDS", overrides.timeout, "For one case in one round (60)");
  add_repeatable(run, "label", "KEY=VALUE", arguments.labels, "Recorded in the report");
  run.add_option("--output", arguments.output, "A .json file, a folder, or none (results)")
      ->type_name("PATH");
  run.add_option("--format", arguments.format, "What stdout carries: table, json, csv or markdown")
      ->type_name("NAME");
  run.add_flag("--quiet", arguments.quiet, "No progress and no notes on stderr");
  run.add_flag("--verbose", arguments.verbose, verbose_help);
  run.add_flag("--dry-run", arguments.dry_run, "Only show the cases, their memory and their time");
  return &run;
}

void add_list(CLI::App& app, ListArguments& arguments) {
  CLI::App& list = *app.add_subcommand("list", "Show the devices, benchmarks and specs");
  add_optional(list, "WHAT", "", arguments.subject, "devices, benchmarks or specs (all three)");
  add_optional(list, "--timeout", "SECONDS", arguments.timeout, "For each API's answer (60)");
  list.add_flag("--verbose", arguments.verbose, verbose_help);
}

// CLI11 would only say that the argument was not expected.
void refuse_unknown_flags(const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      flags.push_back("--" + name);
    }
  }
  for (const std::string& extra : command.remaining()) {
    if (extra.starts_with('-') && extra != "--") {
      const std::vector<std::string_view> valid(flags.begin(), flags.end());
      throw InputError(unknown_name_message("flag", split(extra, '=').front(), valid));
    }
  }
}

void supply_command(std::vector<std::string>& arguments) {
  constexpr auto commands = names("run", "list");
  const std::string first = arguments.empty() ? "--" : arguments.front();
  if (contains(commands, first) || contains(names("-h", "--help", "--version"), first)) {
    return;
  }
  if (!first.starts_with('-')) {
    throw InputError(fmt::format("{}; a spec follows \"gpubench run\"",
                                 unknown_name_message("command", first, commands)));
  }
  arguments.insert(arguments.begin(), "run");
}

// --together takes a value like every axis, but people also write it as a switch.
void supply_switch_value(std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string next =
        i + 1 < arguments.size() ? normalized(split(arguments[i + 1], ',').front()) : "";
    if (arguments[i] == "--together" && next != "true" && next != "false") {
      arguments[i] += "=true";
    }
  }
}

}  // namespace

int execute(std::vector<std::string> arguments, Console& console) {
  CLI::App app("Measures how fast data moves to, from and inside a GPU.", "gpubench");
  app.footer(examples);
  app.set_version_flag("--version", fmt::format("gpubench {}", gpubench_version()));
  app.require_subcommand(1);
  RunArguments run_arguments;
  const CLI::App* const run = add_run(app, run_arguments);
  ListArguments list_arguments;
  add_list(app, list_arguments);

  supply_command(arguments);
  supply_switch_value(arguments);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::Success& help_or_version) {
    std::ostringstream text;
    app.exit(help_or_version, text);
    console.print(text.str());
    return exit_code::success;
  } catch (const CLI::ParseError& error) {
    for (const CLI::App* command : app.get_subcommands()) {
      refuse_unknown_flags(*command);
    }
    throw InputError(
        fmt::format("{}; see gpubench {} --help", error.what(), run->parsed() ? "run" : "list"));
  }
  return run->parsed() ? run_command(run_arguments, console)
                       : list_command(list_arguments, console);
}

}  // namespace gpubench
