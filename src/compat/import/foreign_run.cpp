#include "compat/import/foreign_run.hpp"

#include <fmt/format.h>

#include <utility>

#include "compat/import/bandwidth_test_log.hpp"
#include "compat/import/nvbandwidth.hpp"
#include "model/version.hpp"

namespace gpubench {
namespace {

ForeignRun read_run(Log& log, const NvbandwidthCommand& command, const ImportOptions& options) {
  if (is_at_nvbandwidth_json(log)) {
    return translate(read_nvbandwidth_json(log), command, options, log);
  }
  if (is_nvbandwidth_banner(log.line()) || is_nvbandwidth_test(log.line())) {
    return translate(read_nvbandwidth_text(log, options), command, options, log);
  }
  return read_bandwidth_test(log, options);
}

// A run that is not asked for may be damaged, and its rest must not count as another.
void skip_run(Log& log) {
  const std::size_t start = log.number();
  try {
    read_run(log, {}, {.bytes = 1, .is_excerpt = true});
  } catch (const InputError&) {
    while (!log.is_at_end() && (log.number() == start || !starts_a_run(log))) {
      log.advance();
    }
  }
}

[[noreturn]] void refuse_format(const Log& log, std::size_t first_line) {
  if (log.line_at(first_line).empty()) {
    log.fail_at(1, "the file is empty; give the output of nvbandwidth or bandwidthTest");
  }
  const bool is_report = std::ranges::any_of(
      std::array{first_line, first_line + 1},
      [&](std::size_t line) { return log.line_at(line).find(report_format) != std::string::npos; });
  log.fail_at(first_line,
              is_report ? "this is a gpubench report already; use it as it is"
                        : fmt::format("neither {} nor a line after it is output of nvbandwidth or "
                                      "bandwidthTest; give a file with their text, CSV or JSON",
                                      in_quotes(log.line_at(first_line))));
}

}  // namespace

bool starts_a_run(const Log& log) {
  return is_nvbandwidth_banner(log.line()) || is_bandwidth_test_banner(log.line()) ||
         is_at_nvbandwidth_json(log);
}

std::vector<ForeignRun> read_runs(Log& log, const ImportOptions& options) {
  const std::size_t first_line = log.number();
  std::vector<ForeignRun> runs;
  std::size_t found = 0;
  NvbandwidthCommand command;
  std::set<std::uint64_t> commanded_sizes;
  for (std::size_t last_start = 0; !log.is_at_end();) {
    if (!starts_a_run(log) && !is_nvbandwidth_test(log.line()) && !is_within_bandwidth_test(log)) {
      log.advance();
      continue;
    }
    command = command_above(log, std::exchange(last_start, log.number()) + 1, command);
    ++found;
    if (options.run.value_or(found) != found) {
      skip_run(log);
      continue;
    }
    if (options.bytes && command.bytes > 0U &&
        commanded_sizes.insert(command.bytes.value()).second && commanded_sizes.size() > 1) {
      log.fail("the commands in the log give its runs different sizes; leave out --size");
    }
    runs.push_back(read_run(log, command, options));
  }
  if (found == 0) {
    refuse_format(log, first_line);
  }
  if (runs.empty()) {
    throw InputError(fmt::format("--run: {} has only {}", log.file(), counted(found, "run")));
  }
  return runs;
}

}  // namespace gpubench
