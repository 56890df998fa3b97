#pragma once

#include "analysis/fleet/member.hpp"
#include "mpi/host_state.hpp"
#include "pipeline/run_request.hpp"
#include "shell/console.hpp"

namespace gpubench::mpi {

// Rank 0's part: from the command line to the order, and from the hosts' batons to the verdict.
class Coordinator {
 public:
  // Throws InputError.
  Coordinator(const RunArguments& arguments, Console& console);

  [[nodiscard]] const RunSettings& order() const { return settings_; }

  // Saves the host's report at once, since a later host may take the job down.
  void take(const HostState& state);

  // Prints the verdict, and returns the exit code. Throws InputError if a host refused the spec.
  int finish() &&;

 private:
  void save(const Report& report, const std::string& text, const std::filesystem::path& saved_as);
  void tell_notes(const Report& report);

  Console* console_;
  bool is_junit_;
  RunRequest request_;
  RunSettings settings_;

  std::vector<FleetMember> members_;
  // Only for the outputs that need the rows themselves.
  std::vector<Report> reports_;
  // Of the first host that could not run the spec.
  std::optional<std::string> refusal_;
  int exit_code_ = 0;
};

}  // namespace gpubench::mpi
