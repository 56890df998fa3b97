#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "compat/import/nvbandwidth.hpp"

namespace gpubench {
namespace {

constexpr std::string_view banner = "nvbandwidth Version:";
constexpr std::string_view closing = "NOTE: The reported results";
constexpr std::uint64_t first_release_with_closing = 6;
// The sum and each figure are rounded to two decimals.
constexpr double rounding = 0.005;

// The name in "Running NAME." or "Waiving NAME."
std::optional<std::string> test_after(std::string_view verb, std::string_view line) {
  auto name = after(verb, line);
  if (!name || !name->ends_with('.') || !contains(*name, '_') ||
      name->find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name->size() - 1) {
    return std::nullopt;
  }
  name->pop_back();
  return name;
}

bool is_heading(std::string_view line) {
  return line.ends_with("(GB/s)") || line.ends_with("(ns)");
}

class TextReader {
 public:
  explicit TextReader(Log& log) : log_(&log) {
    raw_.run = {.tool = "nvbandwidth", .line = log.number()};
  }

  NvbandwidthRun read(const ImportOptions& options) && {
    if (const auto at = log_->line().find(banner); at != std::string::npos) {
      raw_.run.version = trim(log_->line().substr(at + banner.size()));
      log_->advance();
    }
    while (!log_->is_at_end() && !starts_a_run(*log_) && !log_->line().starts_with(closing)) {
      read_line();
    }
    require_finished_test();
    const bool is_closed = log_->line().starts_with(closing);
    // Without a driver's version it has only listed its tests, or given its help.
    const bool has_begun = raw_.run.driver || !raw_.tests.empty();
    if (!is_closed && raw_.release() >= first_release_with_closing && has_begun &&
        raw_.run.failures.empty() && !options.is_excerpt) {
      log_->fail_for_want_of_closing("its closing NOTE");
    }
    return std::move(raw_);
  }

 private:
  void read_line() {
    const std::string& line = log_->line();
    if (const auto name = test_after("Running", line)) {
      begin_test({.name = *name});
      is_test_open_ = true;
    } else if (const auto waived = test_after("Waiving", line)) {
      begin_test({.name = *waived, .is_waived = true});
    } else if (line.starts_with("Waived:")) {
      begin_test({.is_waived = true});
    } else if (line.starts_with("Error:") || line.starts_with("ERROR:")) {
      note_error(line);
    } else if (line.find(" in expression ") != std::string::npos) {
      // nvbandwidth ends after a failed check or call.
      raw_.run.failures.push_back(fmt::format("{} at line {}", in_quotes(line), log_->number()));
      if (std::exchange(is_test_open_, false)) {
        raw_.tests.back().error = "it ended there";
      }
    } else if ((line.starts_with("Running ") && log_->next_line().empty()) ||
               (raw_.tests.empty() && (is_heading(line) || line.starts_with("SUM ")))) {
      log_->fail_as_damaged();
    } else if (raw_.tests.empty()) {
      read_preamble(line);
    } else if (is_heading(line) && has_equivalent(raw_.tests.back().name)) {
      read_matrix(raw_.tests.back());
    } else if (line.starts_with("SUM ")) {
      is_test_open_ = false;
    } else if (line.starts_with("Skipping ") && is_test_open_) {
      raw_.tests.back().is_waived = true;
      is_test_open_ = false;
    }
    log_->advance();
  }

  void read_preamble(const std::string& line) {
    if (auto driver = after("Driver Version:", line)) {
      raw_.run.driver = std::move(driver);
    } else if (const auto gpu = after("Device ", line)) {
      // Since 0.7 the host's name stands alone above the first.
      const std::string& above = log_->line_at(log_->previous_number());
      if (raw_.run.gpus.empty() && raw_.run.driver && !contains(above, ' ') &&
          !above.starts_with('.')) {
        raw_.run.host = above;
      }
      raw_.add_gpu(*gpu);
    }
    raw_.is_multinode |= line.starts_with("Process ");
    raw_.has_small_buffer |= line.find(small_buffer_warning) != std::string::npos;
  }

  void begin_test(NvbandwidthTest test) {
    require_finished_test();
    test.line = log_->number();
    raw_.tests.push_back(std::move(test));
  }

  void require_finished_test() const {
    if (is_test_open_) {
      log_->fail_as_cut_off("inside " + raw_.tests.back().name);
    }
  }

  void note_error(const std::string& line) {
    if (is_test_open_) {
      raw_.tests.back().error = line;
      is_test_open_ = false;
    } else {
      raw_.run.left_out["nvbandwidth refused it"].push_back(line);
    }
  }

  // Reads up to the SUM line, which shows whether a figure was lost or damaged.
  void read_matrix(NvbandwidthTest& test) {
    log_->advance();
    const std::size_t columns = split(log_->line(), ' ').size();
    double sum = 0;
    std::size_t rows = 0;
    for (log_->advance(); !log_->line().starts_with("SUM "); log_->advance()) {
      const auto words = split(log_->line(), ' ');
      if (parse_unsigned(words.front()) != rows) {
        log_->fail_as_cut_off("inside " + test.name);
      }
      if (words.size() != columns + 1) {
        log_->fail(
            fmt::format("this row has {}, not {}: it is cut off or damaged; import the whole "
                        "log, or delete this test",
                        counted(words.size() - 1, "figure"), columns));
      }
      NvbandwidthTest::Row& row = test.rows.emplace_back();
      for (const std::string& word : std::span{words}.subspan(1)) {
        sum += row.emplace_back(cell_of(word)).value_or(0);
      }
      ++rows;
    }
    const auto printed = parse_number(split(log_->line(), ' ').back());
    if (!printed ||
        std::abs(*printed - sum) > 1.001 * rounding * static_cast<double>((rows * columns) + 1)) {
      log_->fail(
          fmt::format("the figures above add up to {:.2f}, not to this: they are cut off or "
                      "damaged; import the whole log, or delete this test",
                      sum));
    }
    is_test_open_ = false;
  }

  [[nodiscard]] std::optional<double> cell_of(std::string_view word) const {
    try {
      return parse_nvbandwidth_cell(word);
    } catch (const InputError& error) {
      log_->fail(fmt::format("{}; import the output as nvbandwidth printed it", error.what()));
    }
  }

  Log* log_;
  NvbandwidthRun raw_;
  // The last test has begun, and given neither figures nor an error.
  bool is_test_open_ = false;
};

}  // namespace

bool is_nvbandwidth_banner(std::string_view line) {
  return line.find(banner) != std::string_view::npos;
}

bool is_nvbandwidth_test(std::string_view line) {
  const std::string name = test_after("Running", line).value_or("");
  return has_equivalent(name) || name.find("_memcpy_") != std::string::npos;
}

NvbandwidthRun read_nvbandwidth_text(Log& log, const ImportOptions& options) {
  return TextReader(log).read(options);
}

}  // namespace gpubench
