#pragma once

#include <map>
#include <set>

#include "compat/import/log.hpp"
#include "model/case.hpp"

namespace gpubench {

struct ImportOptions {
  // nvbandwidth's buffer size.
  std::optional<std::uint64_t> bytes;
  std::optional<std::string> host;
  // For GPUs that the log does not name.
  std::optional<std::string> gpu;
  // From 1; null for all.
  std::optional<std::size_t> run;
  // A run need not have its closing line.
  bool is_excerpt = false;
};

// One figure of another tool, in gpubench's terms.
struct Reading {
  // A duplex case may come as its two directions.
  enum class Part : std::uint8_t { whole, forward, reverse };

  Case work;
  std::size_t device = 0;
  std::optional<std::size_t> peer;
  Part part = Part::whole;
  // GB/s as gpubench counts them; for a latency, seconds.
  double value = 0;
};

// What one run of another tool tells.
struct ForeignRun {
  struct Gpu {
    // Each is empty if it is not known.
    std::string name;
    std::string pci;
  };

  std::string tool;
  std::string version;
  // Where it starts.
  std::size_t line = 0;
  std::string host;
  std::optional<std::string> driver;
  std::map<std::size_t, Gpu> gpus;

  std::vector<Reading> readings;
  // What cannot be imported, by the reason.
  std::map<std::string, std::vector<std::string>> left_out;
  // What had to be assumed, or limits the figures' worth.
  std::set<std::string> caveats;
  // What the tool said went wrong.
  std::vector<std::string> failures;
};

// Whether that line can only start another run: a tool's banner, or nvbandwidth's JSON.
bool starts_a_run(const Log& log);

// Those that the options choose, and at least one. Throws InputError.
std::vector<ForeignRun> read_runs(Log& log, const ImportOptions& options);

}  // namespace gpubench
