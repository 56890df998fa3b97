#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <functional>
#include <map>
#include <memory>

#include "base/text_file.hpp"
#include "cli/bandwidth_test.hpp"
#include "cli/check.hpp"
#include "cli/compare.hpp"
#include "cli/examples.hpp"
#include "cli/fleet.hpp"
#include "cli/history.hpp"
#include "cli/import.hpp"
#include "cli/list.hpp"
#include "cli/offload.hpp"
#include "cli/run.hpp"
#include "cli/show.hpp"
#include "cli/soak.hpp"
#include "pipeline/run_flags.hpp"
#include "shell/exit_code.hpp"

namespace gpubench {
namespace {

constexpr const char* reports_help = "Reports, or folders of them; - for stdin";
constexpr const char* anonymous_help = "Name no host or card, and leave out the labels";

void add_verdict_options(CLI::App& command, VerdictArguments& arguments) {
  add_optional(command, "--gpus", "N", arguments.gpus, "The node must have so many");
  add_optional(command, "--like", "REPORT", arguments.like, "It must match that healthy node");
  command.add_flag("--strict", arguments.strict,
                   "A quiet bare-metal host's floors; warnings fail too");
  add_repeatable(command, "ignore", "CODE", arguments.ignored, ignore_help);
  command
      .add_option("--if-busy", arguments.if_busy,
                  "fail or skip a GPU that another process uses (fail)")
      ->type_name("WORD");
  add_repeatable(command, "device", "SELECTOR", arguments.devices,
                 "As in run (every GPU, each once)");
  add_repeatable(command, "label", "KEY=VALUE", arguments.labels, "Recorded in the report");
  command
      .add_option(
          "--output", arguments.output,
          fmt::format("Save the report: a .json file, a folder or none ({})", arguments.output))
      ->type_name("PATH");
  add_format(command, arguments.format, "text, json, markdown, junit, html, prometheus or nagios");
  command.add_flag("--verbose", arguments.verbose, verbose_help);
}

void add_options(CLI::App& check, CheckArguments& arguments) {
  add_optional(check, "REPORT", "", arguments.report,
               "Judge a saved report or another tool's log, and measure nothing; - for stdin");
  check.add_option("--deadline", arguments.deadline, "For the whole command (30)")
      ->type_name("SECONDS");
  check.add_flag("--anonymous", arguments.anonymous, anonymous_help);
  add_verdict_options(check, arguments.verdict);
}

void add_options(CLI::App& soak, SoakArguments& arguments) {
  soak.add_option("--duration", arguments.duration, "The time under load: 90s, 30m or 8h (10m)")
      ->type_name("TIME");
  add_optional(soak, "--size", "SIZE", arguments.size,
               "How much of each GPU's memory to use (most of what is free)");
  add_verdict_options(soak, arguments.verdict);
}

void add_options(CLI::App& list, ListArguments& arguments) {
  add_optional(list, "WHAT", "", arguments.subject,
               "devices, benchmarks, specs or topology (the first three)");
  add_optional(list, "--timeout", "SECONDS", arguments.timeout, "For each API's answer (60)");
  list.add_flag("--verbose", arguments.verbose, verbose_help);
}

void add_options(CLI::App& show, ShowArguments& arguments) {
  show.add_option("REPORT", arguments.reports, reports_help)->required()->type_name("");
  add_repeatable(show, "device", "SELECTOR", arguments.devices,
                 "Only these devices' rows; the verdict stays the whole node's");
  show.add_flag("--side-by-side", arguments.side_by_side,
                "A column for each report or folder, with its ratio to the first");
  show.add_flag("--anonymous", arguments.anonymous, anonymous_help);
  add_format(show, arguments.format, "table, json, csv, markdown, html or prometheus");
}

void add_options(CLI::App& offload, OffloadArguments& arguments) {
  offload.add_option("REPORT", arguments.report, "From gpubench run offload; - for stdin")
      ->required()
      ->type_name("");
  const auto add_size = [&](const char* name, std::string& size, const char* help) {
    offload.add_option(name, size, help)->required()->type_name("SIZE");
  };
  add_size("--upload", arguments.upload, "The input that goes to the device; may be 0");
  add_size("--download", arguments.download, "The output that comes back; may be 0");
  add_size("--traffic", arguments.traffic, "What one repeat of the kernel reads plus writes");
  add_optional(offload, "--repeat", "N", arguments.repeat, "How often the kernel runs (1)");
  add_optional(offload, "--cpu-seconds", "S", arguments.cpu_seconds,
               "What one repeat takes on the CPU (predicted from the report)");
  add_optional(offload, "--gpu-seconds", "S", arguments.gpu_seconds,
               "What the kernel takes in one repeat (the time of its traffic)");
  add_repeatable(offload, "device", "SELECTOR", arguments.devices, "Among the report's (all)");
  add_format(offload, arguments.format, "table, json or markdown");
}

void add_gate_options(CLI::App& gate, GateArguments& arguments, std::string_view formats) {
  add_repeatable(gate, "tolerance", "[BENCHMARK=]PERCENT", arguments.tolerances,
                 "The loss of speed that still passes (by the kind of case)");
  add_repeatable(gate, "ignore", "CODE", arguments.ignored, ignore_help);
  add_optional(gate, "--since", "DATE", arguments.since, "Leave out a folder's older reports");
  add_format(gate, arguments.format, formats);
}

void add_options(CLI::App& compare, CompareArguments& arguments) {
  compare.add_option("BASELINE", arguments.baseline, "A report, or a folder of reports to pool")
      ->required()
      ->type_name("");
  add_optional(
      compare, "NEW", "", arguments.fresh,
      "A report, or a folder of runs to compare with BASELINE's; with --map, BASELINE if left out");
  compare.add_flag("--strict", arguments.strict, "Fail on a case that is too noisy to call");
  add_repeatable(compare, "map", "FROM=TO", arguments.mappings,
                 "Compare just these devices or APIs: cuda:0=opencl:0, cuda=opencl");
  compare.add_flag("--all", arguments.all, "Also list the cases that are the same");
  compare
      .add_option("--if-no-baseline", arguments.if_no_baseline,
                  "fail, or pass unless check fails, if the folder lacks the model (fail)")
      ->type_name("WORD");
  add_gate_options(compare, arguments.gate, "table, json, markdown or junit");
}

void add_options(CLI::App& fleet, FleetArguments& arguments) {
  fleet.add_option("REPORT", arguments.reports, reports_help)->required()->type_name("");
  add_optional(fleet, "--hosts", "FILE|N", arguments.hosts,
               "The hosts that must have a report: a file, a range or their number");
  add_gate_options(fleet, arguments.gate, "table, json, markdown, junit, html or hosts");
}

void add_options(CLI::App& history, HistoryArguments& arguments) {
  history.add_option("REPORT", arguments.reports, reports_help)->required()->type_name("");
  add_gate_options(history, arguments.gate, "table, json, markdown or html");
}

void add_options(CLI::App& import, ImportArguments& arguments) {
  import
      .add_option("FILE", arguments.file,
                  "Output of nvbandwidth, bandwidthTest, p2pBandwidthLatencyTest or nccl-tests; - "
                  "for stdin")
      ->required()
      ->type_name("");
  add_optional(import, "--size", "SIZE", arguments.size,
               "The buffer size, where the tool does not record it (its default)");
  add_optional(import, "--host", "NAME", arguments.host, "The host's name (the log's, if any)");
  add_optional(import, "--gpu", "NAME", arguments.gpu, "The GPUs' model (the log's, if any)");
  add_optional(import, "--run", "N", arguments.run, "Only that one of the file's runs, from 1");
  import.add_flag("--excerpt", arguments.is_excerpt, "Take what is there of a run that is cut");
  add_optional(import, "--output", "FOLDER", arguments.output,
               "Save a report for each host there (stdout)");
}

// Each command's arguments, and the call that uses them once they are parsed.
class Commands {
 public:
  explicit Commands(CLI::App& app) : app_(&app) {}

  template <class Arguments>
  void add(const char* name, const char* help, int (*command)(const Arguments&, Console&)) {
    const auto arguments = std::make_shared<Arguments>();
    add_options(*app_->add_subcommand(name, help), *arguments);
    calls_[name] = [=](Console& console) { return command(*arguments, console); };
    names_.emplace_back(name);
  }

  // For a command with a parser of its own.
  void announce(std::string_view name, const char* help) {
    app_->add_subcommand(std::string{name}, help);
    names_.push_back(name);
  }

  [[nodiscard]] std::span<const std::string_view> names() const { return names_; }
  int call(const std::string& name, Console& console) const { return calls_.at(name)(console); }

 private:
  CLI::App* app_;
  std::vector<std::string_view> names_;
  std::map<std::string, std::function<int(Console&)>> calls_;
};

void supply_command(std::vector<std::string>& arguments,
                    std::span<const std::string_view> commands) {
  const std::string first = arguments.empty() ? "--" : arguments.front();
  if (contains(commands, normalized(first))) {
    arguments.front() = normalized(first);
    return;
  }
  if (contains(names("-h", "--help", "--version"), first)) {
    return;
  }
  if (!first.starts_with('-')) {
    throw InputError(fmt::format("{}; a spec follows \"gpubench run\"",
                                 unknown_name_message("command", first, commands)));
  }
  arguments.insert(arguments.begin(), "run");
}

void require_standard_input_once(std::span<const std::string> arguments) {
  const auto is_a_dash = [](const std::string& word) {
    // As in --like=-
    return is_standard_input(word.starts_with("--") ? word.substr(word.find('=') + 1) : word);
  };
  if (std::ranges::count_if(arguments, is_a_dash) > 1) {
    throw InputError(
        "\"-\" is given twice, but standard input can be read only once; give the other as a file");
  }
}

}  // namespace

int execute(std::vector<std::string> arguments, Console& console) {
  if (!arguments.empty() && normalized(arguments.front()) == bandwidth_test_name) {
    return bandwidth_test_command(std::span{arguments}.subspan(1), console);
  }
  CLI::App app;
  Program program{"gpubench", "Measures how fast data moves to, from and inside a GPU."};
  introduce(app, program);
  app.require_subcommand(1);
  Commands commands(app);
  commands.add("check", "Say in seconds whether jobs may run on this node", check_command);
  commands.add("soak", "Say whether this node stays healthy under load", soak_command);
  commands.add("run", "Measure, print a table and save a report (the default)", run_command);
  commands.add("list", "Show the devices, benchmarks and specs, or the topology", list_command);
  commands.add("show", "Print saved reports, or make a page of charts from them", show_command);
  commands.add("compare", "Fail if a new report is slower than a baseline", compare_command);
  commands.add("fleet", "Name the devices that are slower than others of their model",
               fleet_command);
  commands.add("history", "Find when the figures changed, and what changed with them",
               history_command);
  commands.add("offload", "Predict whether a job gains from the device", offload_command);
  commands.add("import", "Turn another tool's saved output into a report", import_command);
  commands.announce(bandwidth_test_name, "Take the flags, and give the output, of bandwidthTest");

  supply_command(arguments, commands.names());
  const std::string name = arguments.front();
  program.examples = help_footer(name);
  const bool is_for_nagios =
      (name == "check" || name == "soak") && std::ranges::any_of(arguments, [](const auto& word) {
        return contains(names("nagios", "--format=nagios"), normalized(word));
      });
  try {
    require_standard_input_once(arguments);
    const bool has_work =
        parse_flags(app, program, std::move(arguments), "gpubench " + name, console);
    return has_work ? commands.call(name, console) : exit_code::success;
  } catch (const InputError& error) {
    if (!is_for_nagios) {
      throw;
    }
    return refuse_for_nagios(error.what(), console);
  }
}

}  // namespace gpubench
