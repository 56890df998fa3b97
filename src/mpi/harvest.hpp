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

  // Prints the verdict, and returns the exit code.
  int finish() &&;

 private:
  void save(const Report& report, const std::string& text, const std::filesystem::path& saved_as);
  void tell_notes(const Report& report);
  void warn_of_shared_cards(const Report& report);

  Console* console_;
  bool is_junit_;
  RunRequest request_;
  Order order_;

  std::vector<FleetMember> members_;
  // Only for the outputs that need the rows themselves.
  std::vector<Report> reports_;
  std::map<std::string, std::string> host_by_card_;
  int exit_code_ = 0;
};

}  // namespace gpubench::mpi
