#pragma once

#include "compat/import/foreign_run.hpp"

namespace gpubench {

// One of nvbandwidth's test cases, as its text and its JSON both give it.
struct NvbandwidthTest {
  // Null is "N/A".
  using Row = std::vector<std::optional<double>>;

  std::string name;
  std::size_t line = 0;
  bool is_waived = false;
  std::optional<std::string> error;
  // Of all its matrices, one after the other.
  std::vector<Row> rows;
};

struct NvbandwidthRun {
  // The host, the GPUs and the versions. The readings are added later, from the tests.
  ForeignRun run;
  std::vector<NvbandwidthTest> tests;
  // It warned that its buffer is smaller than the default.
  bool has_small_buffer = false;
  bool is_multinode = false;

  // From "3: NVIDIA H200 (00000000:3b:00)", which may go on with ": (host)".
  void add_gpu(std::string_view text);
  // 8 for "v0.8", 111 for "v1.11.2"; null if the version is not known.
  [[nodiscard]] std::optional<std::uint64_t> release() const;
};

inline constexpr std::string_view small_buffer_warning = "smaller than the default buffer size";

// Whether gpubench has a case that measures the same.
bool has_equivalent(std::string_view test);
// Throws InputError unless it is a figure or "N/A".
std::optional<double> parse_nvbandwidth_cell(std::string_view text);

// What the command that started a run tells, where the log has it.
struct NvbandwidthCommand {
  // 0 if -b is there, but is no number.
  std::optional<std::uint64_t> bytes;
  bool uses_huge_pages = false;
  bool is_in_a_loop = false;
};

// That of the run which starts at the log's current line, among the lines from `earliest`.
// `previous` is that of the run before.
NvbandwidthCommand command_above(const Log& log, std::size_t earliest,
                                 const NvbandwidthCommand& previous);

// Each reads one run, from the log's current line, and throws InputError.
NvbandwidthRun read_nvbandwidth_text(Log& log, const ImportOptions& options);
NvbandwidthRun read_nvbandwidth_json(Log& log);

bool is_nvbandwidth_banner(std::string_view line);
// "Running host_to_device_memcpy_ce."
bool is_nvbandwidth_test(std::string_view line);
bool is_at_nvbandwidth_json(const Log& log);

// Turns the tests into readings.
ForeignRun translate(NvbandwidthRun raw, const NvbandwidthCommand& command,
                     const ImportOptions& options, const Log& log);

}  // namespace gpubench
