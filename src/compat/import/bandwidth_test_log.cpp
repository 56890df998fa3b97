#include "compat/import/bandwidth_test_log.hpp"

#include <fmt/format.h>

#include "base/size.hpp"
#include "compat/bandwidth_test/text.hpp"

namespace gpubench {
namespace {

constexpr std::string_view csv_prefix = "bandwidthTest-";
constexpr std::string_view running_on = "Running on...";
// With one decimal, rounding can be 2% of a figure below this.
constexpr double coarse_below = 2.5;

bool has(std::string_view line, std::string_view part) {
  return normalized(line).find(part) != std::string::npos;
}

// Old versions' MB/s are 2^20 bytes a second.
std::optional<double> gb_per_s_of_unit(std::string_view line) {
  if (has(line, "mb/s")) {
    return static_cast<double>(mib) / 1e9;
  }
  return has(line, "gb/s") ? std::optional{1.0} : std::nullopt;
}

const BandwidthTestDirection* direction_of_heading(std::string_view line) {
  const auto* const found =
      std::ranges::find_if(bandwidth_test_directions, [&](const BandwidthTestDirection& each) {
        return line.starts_with(fmt::format("{} Bandwidth, ", each.heading));
      });
  return found == bandwidth_test_directions.end() ? nullptr : found;
}

// A spreadsheet that saves the CSV again may quote its cells, or part them with semicolons.
std::vector<std::string> csv_cells(std::string_view text) {
  std::string line{text};
  std::erase(line, '"');
  std::ranges::replace(line, ';', ',');
  std::vector<std::string> cells;
  for (const std::string& cell : split(line, ',')) {
    cells.emplace_back(trim(cell));
  }
  return cells;
}

bool is_csv_line(std::string_view line) {
  line.remove_prefix(line.starts_with('"') ? 1 : 0);
  return std::ranges::any_of(bandwidth_test_directions, [&](const BandwidthTestDirection& each) {
    return line.starts_with(fmt::format("{}{}", csv_prefix, each.code));
  });
}

// The number and the name in "Device 3: NVIDIA H200".
auto device_in(std::string_view line) {
  return numbered(after("Device ", line).value_or(""));
}

// Other tools print the same "Device N:" lines, but only bandwidthTest follows them with a mode.
bool is_device_line(const Log& log) {
  return device_in(log.line()) && log.next_line().ends_with(" Mode");
}

// `description` is the text that tells of the memory.
Case case_of(Benchmark benchmark, std::string_view description) {
  Case work{.benchmark = benchmark, .method = Method::api};
  if (benchmark != Benchmark::d2d) {
    const Memory pinned = has(description, "combined") ? Memory::write_combined : Memory::pinned;
    work.memory = has(description, "page") ? Memory::pageable : pinned;
  }
  return work;
}

class RunReader {
 public:
  explicit RunReader(Log& log) : log_(&log), run_{.tool = "bandwidthTest", .line = log.number()} {}

  ForeignRun read(const ImportOptions& options) && {
    // CSV lines that were picked out of the output have nothing around them.
    bool needs_closing = !is_csv_line(log_->line());
    if (is_bandwidth_test_banner(log_->line())) {
      log_->advance();
    }
    while (!log_->is_at_end() && !starts_a_run(*log_)) {
      if (read_result()) {
        needs_closing = false;
        break;
      }
      if (is_another_run()) {
        break;
      }
      read_line();
    }
    if (needs_closing && !options.is_excerpt) {
      log_->fail_for_want_of_closing("its \"Result =\"");
    }
    if (run_.gpus.empty() && !run_.readings.empty()) {
      run_.caveats.emplace("bandwidthTest's figures name no device, and are taken as device 0's");
    }
    return std::move(run_);
  }

 private:
  bool read_result() {
    const std::string& line = log_->line();
    // The dots of a shmoo that was cut short have no newline after them.
    const bool has_failed = line.ends_with("Result = FAIL") || line == "FAILED" ||
                            line.ends_with("Test FAILED") || has(line, "cuda error at ");
    if (!has_failed && line != "Result = PASS" && line != "PASSED" &&
        !line.ends_with("Test PASSED")) {
      return false;
    }
    if (has_failed && was_misused_) {
      run_.left_out["bandwidthTest refused its flags"].push_back(fmt::format("line {}", run_.line));
    } else if (has_failed) {
      run_.failures.push_back(fmt::format("{} at line {}", in_quotes(line), log_->number()));
    }
    log_->advance();
    return true;
  }

  // A run lists its devices before its figures, so a device line after figures starts another run.
  [[nodiscard]] bool is_another_run() const {
    return has_figures_ && (log_->line() == running_on || has(log_->line(), "starting...") ||
                            device_in(log_->line()));
  }

  void read_line() {
    const std::string& line = log_->line();
    if (const auto* const direction = direction_of_heading(line)) {
      read_table(direction->benchmark);
      return;
    }
    const auto words = split(line, ' ');
    const bool is_stray_figure = words.size() == 2 && parse_unsigned(words.front()) &&
                                 contains(words.back(), '.') && parse_number(words.back());
    if (is_stray_figure || has(line, "transfer size")) {
      log_->fail_as_damaged();
    }
    was_misused_ |= line.starts_with("See --help") || line.starts_with("Illegal argument");
    if (is_csv_line(line) || (line.starts_with(csv_prefix) && log_->next_line().empty())) {
      read_csv_line();
    } else if (const auto gpu = device_in(line)) {
      run_.gpus[gpu->first] = {.name = gpu->second};
    }
    log_->advance();
  }

  void read_table(Benchmark benchmark) {
    std::string heading = log_->line();
    const auto devices = parse_unsigned(split(trim(split(heading, ',').at(1)), ' ').front());
    for (int lines = 0; !has(log_->line(), "transfer size"); ++lines) {
      log_->advance();
      heading += " " + log_->line();
      if (lines == 3) {
        log_->fail_as_cut_off("in the heading of a table");
      }
    }
    const auto unit = gb_per_s_of_unit(log_->line());
    const bool names_memory = has(heading, "pinned") || has(heading, "page");
    if (!devices || !unit || (benchmark != Benchmark::d2d && !names_memory)) {
      log_->fail(
          "this table lacks its number of devices, its memory or its unit; import the "
          "output as bandwidthTest printed it");
    }
    if (has(heading, " access")) {
      log_->fail("this is a table of oclBandwidthTest, which cannot be imported; delete that run");
    }
    const Case work = case_of(benchmark, heading);
    std::size_t rows = 0;
    for (log_->advance(); parse_unsigned(split(log_->line(), ' ').front()); log_->advance()) {
      const auto words = split(log_->line(), ' ');
      add(work, words.front(), words.size() == 2 ? words.back() : "", *unit, *devices);
      ++rows;
    }
    if (rows == 0) {
      log_->fail_as_cut_off("before a table's first figure");
    }
  }

  // "bandwidthTest-H2D-Pinned, Bandwidth = 1.0 GB/s, Time = 0.001 s, Size = 9 bytes, NumDevsUsed =
  // 1"
  void read_csv_line() {
    const auto cells = csv_cells(log_->line());
    const auto word_after = [&](std::size_t index, std::string_view key) {
      const auto rest = index < cells.size() ? after(key, cells[index]) : std::nullopt;
      return split(rest.value_or(""), ' ').front();
    };
    const auto unit = gb_per_s_of_unit(log_->line());
    const auto devices = parse_unsigned(word_after(4, "NumDevsUsed ="));
    if (!unit || !devices) {
      log_->fail_as_damaged();
    }
    const auto* const direction =
        std::ranges::find(bandwidth_test_directions, cells.front().substr(csv_prefix.size(), 3),
                          &BandwidthTestDirection::code);
    if (direction == bandwidth_test_directions.end()) {
      log_->fail_as_damaged();
    }
    add(case_of(direction->benchmark, cells.front()), word_after(3, "Size ="),
        word_after(1, "Bandwidth ="), *unit, *devices);
  }

  void add(Case work, std::string_view size, std::string_view figure, double unit,
           std::uint64_t devices) {
    work.bytes = parse_unsigned(size).value_or(0);
    // A copy too short for the clock.
    const bool is_untimed = figure == "inf";
    const auto printed = is_untimed ? 0 : parse_number(figure);
    // A figure always has a decimal, so one without has lost its end.
    if (work.bytes == 0 || work.bytes > largest_size || !printed || *printed < 0 ||
        (!is_untimed && (!contains(figure, '.') || figure.ends_with('.')))) {
      log_->fail_as_damaged();
    }
    has_figures_ = true;
    if (devices != 1) {
      run_.left_out["a sum over several devices"].push_back(case_name(work));
    } else if (*printed == 0) {
      run_.left_out[fmt::format("printed as {}", figure)].push_back(case_name(work));
    } else {
      run_.readings.push_back({.work = work,
                               .device = run_.gpus.empty() ? 0 : run_.gpus.begin()->first,
                               .value = *printed * unit});
      if (*printed < coarse_below) {
        run_.caveats.insert(fmt::format(
            "bandwidthTest prints one decimal, so figures below {} may be off by 2% and far more",
            coarse_below));
      }
    }
  }

  Log* log_;
  ForeignRun run_;
  bool has_figures_ = false;
  bool was_misused_ = false;
};

}  // namespace

bool is_bandwidth_test_banner(std::string_view line) {
  // A shell's prompt may come first on the line.
  return line.ends_with(trim(bandwidth_test_opening));
}

bool is_within_bandwidth_test(const Log& log) {
  return log.line() == running_on || is_device_line(log) ||
         direction_of_heading(log.line()) != nullptr || is_csv_line(log.line());
}

ForeignRun read_bandwidth_test(Log& log, const ImportOptions& options) {
  return RunReader(log).read(options);
}

}  // namespace gpubench
