#pragma once

#include "analysis/fleet_member.hpp"
#include "cli/console.hpp"
#include "cli/run_request.hpp"
#include "mpi/baton.hpp"

namespace gpubench::mpi {

// Rank 0's part: from the command line to the order, and from the hosts' batons to the verdict.
class Harvest {
 public:
  // Throws InputError.
  Harvest(const RunArguments& arguments, Console& console);

  [[nodiscard]] const Order& order() const { return order_; }

  // Saves the host's report at once, since a later host may take the job down.
  void take(const Baton& baton);

  // Prints the verdict, and returns the exit code. Throws InputError if a host refused the spec.
  int finish() &&;

 private:
  void save(const Report& report, const std::string& text, const std::filesystem::path& saved_as);
  void tell_notes(const Report& report);

  Console* console_;
  bool is_junit_;
  RunRequest request_;
  Order order_;

  std::vector<FleetMember> members_;
  // Only for the outputs that need the rows themselves.
  std::vector<Report> reports_;
  // Of the first host that could not run the spec.
  std::optional<std::string> refusal_;
  int exit_code_ = 0;
};

}  // namespace gpubench::mpi
