#pragma once

#include "pipeline/run_request.hpp"
#include "shell/flags.hpp"

namespace gpubench {

inline constexpr const char* ignore_help = "A fault or a warning that check is to ignore";

// The flags of `gpubench run`, which gpubench-mpi takes too.
inline void add_options(CLI::App& run, RunArguments& arguments) {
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
  add_repeatable(run, "ignore", "CODE", arguments.ignored, ignore_help);
  run.add_option("--output", arguments.output, "A .json file, a folder, or none (results)")
      ->type_name("PATH");
  add_format(run, arguments.format, "table, json, csv or markdown");
  run.add_flag("--quiet", arguments.quiet, "No progress and no notes on stderr");
  run.add_flag("--verbose", arguments.verbose, verbose_help);
  run.add_flag("--dry-run", arguments.dry_run, "Only show the cases, their memory and their time");
}

}  // namespace gpubench
