#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "compat/import/nccl_tests/table.hpp"
#include "spec/selector.hpp"

namespace gpubench::nccl_tests {
namespace {

constexpr std::string_view version_line = "nccl-tests version ";
constexpr std::string_view title_line = "Collective test starting: ";
constexpr std::string_view too_few_gpus = "Invalid number of GPUs";
constexpr auto failures = names(": Test NCCL failure", ": Test CUDA failure", ": Test timeout");
constexpr auto markers = names("nccl-tests version", "Collective test starting", "nThread ",
                               "Using devices", "Avg bus bandwidth");

bool is_settings(std::string_view line) {
  return line.starts_with("nThread ") && mentions(line, " nGpus ");
}

bool is_at_banner(const Log& log) {
  const std::string& line = log.line();
  return line.starts_with(version_line) || line.starts_with(title_line) || is_settings(line);
}

struct Rank {
  std::string host;
  std::string group;
  std::size_t device = 0;
  ForeignRun::Gpu gpu;
};

// "Rank 3 Group 0 Pid 17 on node1 device 3 [0000:5d:00] NVIDIA H200". Older versions have no group,
// no process, and only the bus of the address.
std::optional<std::pair<std::size_t, Rank>> rank_in(std::string_view line) {
  const auto bracket = line.find("] ");
  if (!line.starts_with("Rank ") || bracket == std::string_view::npos) {
    return std::nullopt;
  }
  const auto words = split(line.substr(0, bracket), ' ');
  const auto word_after = [&](std::string_view key) {
    const auto found = std::ranges::find(words, key);
    return words.end() - found > 1 ? *(found + 1) : "";
  };
  const auto number = parse_unsigned(word_after("Rank"));
  const auto device = parse_unsigned(word_after("device"));
  if (!number || !device || !words.back().starts_with('[')) {
    return std::nullopt;
  }
  const std::string address = words.back().substr(1);
  return std::pair{
      *number,
      Rank{.host = word_after("on"),
           .group = word_after("Group"),
           .device = *device,
           .gpu = {.name = std::string{line.substr(bracket + 2)},
                   .pci = contains(address, ':') ? parse_pci_address(address).value_or("") : ""}}};
}

// Where the word that ends at `end` begins.
std::size_t start_of_word(std::string_view line, std::size_t end) {
  return line.substr(0, end).rfind(' ') + 1;
}

// Where the host's name ends in "node1: Test NCCL failure ..."; null for any other line.
std::optional<std::size_t> end_of_failed_host(std::string_view line) {
  for (const std::string_view failure : failures) {
    if (const auto at = line.find(failure); at != std::string_view::npos) {
      return at;
    }
  }
  return std::nullopt;
}

bool is_failure_without_host(std::string_view line) {
  return line.starts_with(too_few_gpus) || mentions(line, "NCCL failure ") ||
         mentions(line, "Cuda failure ") || mentions(line, "Test CUDA failure ") ||
         line.starts_with("Test timeout");
}

class RunReader {
 public:
  RunReader(Log& log, const Command& command)
      : log_(&log),
        all_{.tool = std::string{tool}, .line = log.number()},
        table_{.commanded = command.program} {}

  std::vector<ForeignRun> read() && {
    bool is_closed = false;
    while (!is_closed && !is_another_run()) {
      is_closed = read_line(log_->line());
      require_few_hosts(std::max(hosts_.size(), failed_.size()), log_->file(), log_->number());
      log_->advance();
    }
    end_row();
    if (!is_closed) {
      all_.note_cut(*log_, "before its \"Avg bus bandwidth\"");
    }
    return parts(readings());
  }

 private:
  [[nodiscard]] bool is_another_run() const {
    const std::string& line = log_->line();
    if (is_at_banner(*log_)) {
      return has_begun_;
    }
    return is_past_the_run(*log_) ||
           (!table_.rows.empty() && (line == "Using devices" || line.starts_with("Rank 0 ")));
  }

  // Returns whether it is the last.
  bool read_line(const std::string& line) {
    if (const auto version = after(version_line, line)) {
      all_.version = split(*version, ' ').front();
    } else if (const auto program = after(title_line, line)) {
      table_.program = *program;
    } else if (auto rank = rank_in(line)) {
      hosts_.insert(rank->second.host);
      are_ranks_mixed_ |= !ranks_.insert(std::move(*rank)).second;
    } else if (line.starts_with("Device ") && mentions(line, " -> ") && mentions(line, "[0x")) {
      log_->fail("this is a test of NCCL 1's own, and not of nccl-tests; it cannot be imported");
    } else if (const auto columns = Columns::of(line)) {
      table_.columns = *columns;
    } else if (line.starts_with("Out of bounds values") || line.starts_with("Avg bus bandwidth")) {
      if (line.ends_with("FAILED")) {
        all_.note_failure(here(line));
      }
      return line.starts_with("Avg bus bandwidth");
    } else {
      read_other_line(line);
    }
    has_begun_ |= !line.starts_with(version_line) && !line.starts_with(title_line);
    return false;
  }

  // A row is printed in pieces, so a message may begin in the middle of one, which then goes on
  // below.
  void read_other_line(std::string_view line) {
    std::size_t end = line.size();
    if (const auto host_end = end_of_failed_host(line)) {
      end = start_of_host(line, *host_end);
      failed_.try_emplace(std::string{line.substr(end, *host_end - end)},
                          here(line.substr(*host_end + 2)));
    } else if (is_failure_without_host(line)) {
      all_.note_failure(here(line));
      return;
    } else if (const auto debug = std::min(line.find("] NCCL "), line.find(" NCCL WARN "));
               debug != std::string_view::npos) {
      // "node1:17:17 [0] NCCL INFO ..."
      end = start_of_host(line, line.find(':'));
    } else if (const auto version = line.find("NCCL version "); version != std::string_view::npos) {
      end = version;
    }
    add_to_row(trim(line.substr(0, end)));
  }

  // No blank need stand between a row's last figure and the name.
  [[nodiscard]] std::size_t start_of_host(std::string_view line, std::size_t end) const {
    constexpr std::size_t longest_figure = 8;
    end = std::min(end, line.size());
    const std::size_t word = start_of_word(line, end);
    for (std::size_t start = word; start < std::min(end, word + longest_figure); ++start) {
      if (hosts_.contains(line.substr(start, end - start))) {
        return start;
      }
    }
    return line.substr(word).starts_with("-1") ? std::min(word + 2, end) : word;
  }

  void add_to_row(std::string_view text) {
    if (starts_a_row(text)) {
      end_row();
      pending_ = here(text);
    } else if (pending_ && !text.empty() && is_digit(text.front()) &&
               text.find_first_not_of("0123456789.+-e:NA/ ") == std::string_view::npos &&
               pending_->text.size() < 1000) {
      pending_->text.append(" ").append(text);
    } else {
      if (text.starts_with("...") && !table_.rows.empty()) {
        all_.note_cut(*log_, "inside its table");
      }
      return;
    }
    if (auto row = parse_row(pending_.value(), table_.columns)) {
      if (row->has_wrong_values) {
        all_.note_failure(row->line, "with wrong values");
      }
      if (table_.rows.size() >= most_rows) {
        log_->fail(fmt::format(
            "this run has more than the limit of {} rows; cut out a part to import", most_rows));
      }
      table_.rows.push_back(std::move(*row));
      pending_.reset();
    }
  }

  void end_row() {
    if (const auto row = std::exchange(pending_, std::nullopt)) {
      all_.note_gap(row->number,
                    fmt::format("the row {} is cut off or damaged", in_quotes(row->text)));
    }
  }

  [[nodiscard]] Line here(std::string_view text) const {
    return {.number = log_->number(), .text = std::string{text}};
  }

  std::vector<Reading> readings() {
    const auto is_in_another_group = [&](const auto& each) {
      return each.second.group != ranks_.begin()->second.group;
    };
    const std::string table = fmt::format("the run at line {}", all_.line);
    if (table_.rows.empty()) {
      return {};
    }
    if (are_ranks_mixed_) {
      all_.leave_out(
          "it lists a rank twice, so it is several runs, mixed; build nccl-tests with MPI=1",
          table);
    } else if (ranks_.empty() || ranks_.rbegin()->first + 1 != ranks_.size()) {
      all_.leave_out(
          "its list of ranks is missing or cut, so its GPUs are not known; give the log from "
          "\"Using devices\" on",
          table);
    } else if (ranks_.size() == 1) {
      all_.leave_out("with one rank, nothing crosses a link", table);
    } else if (std::ranges::any_of(ranks_, is_in_another_group)) {
      all_.leave_out("its ranks are split into groups, and its figures are the mean of all", table);
    } else {
      return readings_of(table_, ranks_.size(), all_);
    }
    return {};
  }

  // Each GPU has a row for each size, all with the same figure.
  [[nodiscard]] std::vector<ForeignRun> parts(const std::vector<Reading>& readings) const {
    if (readings.size() * ranks_.size() > most_readings) {
      fail_at(
          log_->file(), all_.line,
          fmt::format(
              "this run's sizes times its ranks are more than the limit of {}; delete some rows",
              most_readings));
    }
    std::map<std::string, std::vector<const Rank*>> by_host;
    for (const auto& [number, rank] : ranks_) {
      by_host[rank.host].push_back(&rank);
    }
    for (const auto& [host, line] : failed_) {
      by_host[host];
    }
    // The hosts are too many to be spelt out in each one's part.
    const std::string setup =
        table_.rows.empty()
            ? ""
            : fmt::format("{} {} {}", table_.rows.front().type, table_.rows.front().operation,
                          std::hash<std::string>{}(fmt::to_string(fmt::join(hosts_, " "))));
    std::vector<ForeignRun> parts;
    for (const auto& [host, ranks] : by_host) {
      ForeignRun& part = parts.emplace_back(all_);
      part.host = host;
      part.spans_hosts = by_host.size() > 1;
      part.setup = setup;
      if (failed_.contains(host)) {
        part.note_failure(failed_.at(host));
      } else if (!failed_.empty() && part.gap && part.failures.empty()) {
        part.failures.push_back(
            {.code = Code::log_cut_off,
             .message = fmt::format("the run ended when {} failed; fix that, and run it again",
                                    printable(failed_.begin()->first))});
      }
      add_gpus(part, ranks);
      for (const auto& [number, gpu] : part.gpus) {
        for (Reading reading : readings) {
          reading.device = number;
          reading.work.hosts = hosts_.size();
          part.add(*log_, std::move(reading));
        }
      }
    }
    return parts.empty() ? std::vector{all_} : parts;
  }

  // Where each process sees only its own GPU, they all call it 0.
  static void add_gpus(ForeignRun& part, const std::vector<const Rank*>& ranks) {
    for (const Rank* rank : ranks) {
      part.gpus[rank->device] = rank->gpu;
    }
    if (part.gpus.size() < ranks.size()) {
      part.gpus.clear();
      for (const Rank* rank : ranks) {
        part.gpus.emplace(part.gpus.size(), rank->gpu);
      }
    }
  }

  Log* log_;
  // What holds for every host.
  ForeignRun all_;
  Table table_;
  std::map<std::size_t, Rank> ranks_;
  std::set<std::string, std::less<>> hosts_;
  // Each host's first failure.
  std::map<std::string, Line> failed_;
  std::optional<Line> pending_;
  bool has_begun_ = false;
  bool are_ranks_mixed_ = false;
};

std::optional<ForeignRun> failure_in(const Line& line) {
  const auto end = end_of_failed_host(line.text);
  // Under pdsh, the host's name looks like one more label, and may have gone with it.
  if (!end && !line.text.starts_with("Test NCCL failure") &&
      !line.text.starts_with("Test CUDA failure") && !line.text.starts_with(too_few_gpus)) {
    return std::nullopt;
  }
  ForeignRun run =
      failed_run(tool, {.number = line.number, .text = line.text.substr(end ? *end + 2 : 0)})
          .value();
  if (end) {
    const std::size_t start = start_of_word(line.text, *end);
    run.host = line.text.substr(start, *end - start);
  }

  return run;
}

}  // namespace

const Tool& importer() {
  static constexpr Tool itself{
      .name = tool,
      .markers = markers,
      .is_program =
          [](std::string_view name) {
            return name.ends_with("_perf") || name.ends_with("_perf_mpi");
          },
      .is_at_banner = is_at_banner,
      .is_within =
          [](const Log& log) {
            const std::string& line = log.line();
            return line == "Using devices" || rank_in(line) || Columns::of(line) ||
                   starts_a_row(line);
          },
      .failure_in = failure_in,
      .read = [](Log& log, const Command& command,
                 const ImportOptions& /*options*/) { return RunReader(log, command).read(); }};
  return itself;
}

}  // namespace gpubench::nccl_tests
