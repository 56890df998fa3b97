#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/discovery.hpp"
#include "report/report.hpp"

namespace gpubench::mpi {

// What rank 0 has understood of the command line. Other hosts need not have the spec's file.
struct RunSettings {
  std::string spec;
  Labels labels;
  // Empty saves nothing.
  std::string folder;
  double timeout_seconds = 0;
  bool is_verbose = false;
  bool is_dry_run = false;
};

// What one rank finds.
struct RankInventory {
  int rank = 0;
  std::vector<Discovery> backends;
  // Its variables that steer devices.
  Labels environment;
  // What only it can tell is broken, such as a card that it should see: the code of each message.
  std::map<std::string, std::string> faults;
};

// All that is known of one host. Only the rank that holds it may touch the host's devices. It goes
// round the host's ranks twice: for their inventories, and for their measurements.
struct HostState {
  RunSettings order;
  std::string host;
  std::vector<RankInventory> inventories;
  // Both are empty until the first rank has begun the report, between the two.
  std::string report;
  std::string saved_as;
  // Of the ranks themselves, which may have left no report to say so.
  std::vector<std::string> failures;
  // That which ended the run, or 0.
  int signal = 0;
  // Why the spec cannot be run on this host's devices; empty if it can.
  std::string refusal;
  // No rank may measure, because of the refusal or one of the failures.
  bool is_halted = false;
};

// Each is one line.
std::string encode(const HostState& state);
HostState decode_host_state(const std::string& line);

}  // namespace gpubench::mpi
