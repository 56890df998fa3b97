#pragma once

#include <map>
#include <span>

#include "model/plan.hpp"
#include "mpi/host_state.hpp"

namespace gpubench::mpi {

// The devices of all ranks of one host, as one process would see them: each card once, and numbered
// in the order of the ranks. A scheduler may show every rank another card as cuda:0.
class HostView {
 public:
  explicit HostView(std::span<const RankInventory> inventories);

  [[nodiscard]] const std::vector<Discovery>& backends() const { return backends_; }

  // The first rank that sees all those devices; null if there is none.
  [[nodiscard]] std::optional<int> rank_for(const std::vector<std::string>& ids) const;
  // The plan's jobs that fall to that rank, with the devices numbered as its runners number them.
  [[nodiscard]] std::vector<PlannedJob> jobs_of(int rank, const Plan& plan) const;
  // The number that the device has for that rank; null if the rank does not see it.
  [[nodiscard]] std::optional<std::size_t> index_for(int rank, const std::string& id) const;

 private:
  void merge(const std::string& backend, std::span<const RankInventory> inventories);

  std::vector<Discovery> backends_;
  std::map<std::string, std::map<int, std::size_t>> index_by_id_and_rank_;
};

}  // namespace gpubench::mpi
