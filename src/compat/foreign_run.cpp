#include "compat/foreign_run.hpp"

#include <fmt/format.h>

#include "compat/bandwidth_test_log.hpp"
#include "compat/nvbandwidth.hpp"
#include "core/version.hpp"

namespace gpubench {
namespace {

// How far above a run its command may stand.
constexpr std::size_t lines_of_a_command = 4;

// `earliest` keeps the command of the run before this one out.
std::optional<std::uint64_t> commanded_bytes(const Log& log, std::size_t earliest) {
  for (std::size_t line = log.number() - 1;
       line >= earliest && line + lines_of_a_command >= log.number(); --line) {
    if (const auto bytes = buffer_size_in_command(log.line_at(line))) {
      return *bytes > 0 ? bytes : std::nullopt;
    }
  }
  return std::nullopt;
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
  for (std::size_t after_last_start = 1; !log.is_at_end();) {
    const std::string& line = log.line();
    const bool is_json = is_at_nvbandwidth_json(log);
    const bool is_nvbandwidth = is_json || is_nvbandwidth_banner(line) || is_nvbandwidth_test(line);
    if (!is_nvbandwidth && !is_bandwidth_test_banner(line) && !is_bandwidth_test_figure(line)) {
      log.advance();
      continue;
    }
    const auto bytes = commanded_bytes(log, after_last_start);
    after_last_start = log.number() + 1;
    ++found;
    const bool is_wanted = options.run.value_or(found) == found;
    try {
      ForeignRun run = !is_nvbandwidth ? read_bandwidth_test(log, options)
                                       : translate(is_json ? read_nvbandwidth_json(log)
                                                           : read_nvbandwidth_text(log, options),
                                                   bytes, options, log);
      if (is_wanted) {
        runs.push_back(std::move(run));
      }
    } catch (const InputError&) {
      if (is_wanted) {
        throw;
      }
      // The rest of a damaged run must not count as another.
      while (!log.is_at_end() && (log.number() < after_last_start || !starts_a_run(log))) {
        log.advance();
      }
    }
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
