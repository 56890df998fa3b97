#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/installation.hpp"
#include "output/formats/format.hpp"
#include "report/report_file.hpp"
#include "shell/console.hpp"
#include "spec/overrides.hpp"

namespace gpubench {

// The arguments of `run`, as typed.
struct RunArguments {
  std::vector<std::string> specs;
  Overrides overrides;
  std::vector<std::string> labels;
  std::vector<std::string> ignored;
  std::string output{default_output};
  std::string format = "table";
  bool quiet = false;
  bool verbose = false;
  bool dry_run = false;
};

// The same, parsed and with the specs loaded.
struct RunRequest {
  Spec spec;
  // Those that were given as specs.
  std::vector<Report> repeated;
  Labels labels;
  // The names of the codes that `check` is to pass over.
  std::set<std::string> ignored;
  Format format{};
  // Null saves nothing.
  std::optional<std::filesystem::path> output;
};

// Each takes what its flag was given, and throws InputError.
Labels parse_labels(const std::vector<std::string>& flags);
std::set<std::string> parse_ignored(const std::vector<std::string>& flags);
std::optional<std::filesystem::path> parse_output(const std::string& flag);

// Applies --quiet to the console, and tells the notes on the specs. Throws InputError.
RunRequest make_run_request(const RunArguments& arguments, std::span<const Format> formats,
                            Console& console);

}  // namespace gpubench
