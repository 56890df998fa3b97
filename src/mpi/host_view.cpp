#include "mpi/host_view.hpp"

#include "model/card.hpp"

namespace gpubench::mpi {
namespace {

struct MergedDevice {
  DeviceInfo device;
  // That of the first rank that saw it.
  const Labels* environment = nullptr;
  std::map<int, std::size_t> index_by_rank;
};

// Where neither UUID nor address tells, the n-th device of a name is taken to be the same for every
// rank. For a card that holds only among ranks with the same variables.
bool is_same_for_both(const MergedDevice& known, const DeviceInfo& device,
                      const RankInventory& inventory) {
  const CardMatch match = match_cards(known.device, device);
  if (match != CardMatch::unknown) {
    return match >= CardMatch::same_address;
  }
  return known.device.name == device.name &&
         (device.kind == DeviceKind::cpu || *known.environment == inventory.environment);
}

void add_devices(const Discovery& own, const RankInventory& inventory,
                 std::vector<MergedDevice>& merged) {
  for (const DeviceInfo& device : own.devices) {
    const auto known = std::ranges::find_if(merged, [&](const MergedDevice& each) {
      return !each.index_by_rank.contains(inventory.rank) &&
             is_same_for_both(each, device, inventory);
    });
    MergedDevice& entry = known != merged.end()
                              ? *known
                              : merged.emplace_back(MergedDevice{
                                    .device = device, .environment = &inventory.environment});
    entry.index_by_rank[inventory.rank] = device.index;
    if (device.problem && device.problem->is_fault) {
      entry.device.problem = device.problem;
    }
  }
}

// A fault that any rank sees is the host's. A mere absence, such as no device, counts only if all
// ranks see it.
std::vector<Problem> problems_of(std::span<const Discovery* const> views) {
  std::vector<Problem> problems;
  for (const Discovery* view : views) {
    for (const Problem& problem : view->problems) {
      const bool holds_for_all = std::ranges::all_of(views, [&](const Discovery* other) {
        return contains(other->problems, problem.code, &Problem::code);
      });
      if ((problem.is_fault || holds_for_all) &&
          !contains(problems, problem.cause, &Problem::cause)) {
        problems.push_back(problem);
      }
    }
  }
  return problems;
}

}  // namespace

HostView::HostView(std::span<const RankInventory> inventories) {
  for (const RankInventory& inventory : inventories) {
    for (const Discovery& own : inventory.backends) {
      if (!contains(backends_, own.backend, &Discovery::backend)) {
        merge(own.backend, inventories);
      }
    }
  }
}

void HostView::merge(const std::string& backend, std::span<const RankInventory> inventories) {
  Discovery merged{.backend = backend};
  std::vector<const Discovery*> views;
  std::vector<MergedDevice> devices_seen;
  for (const RankInventory& inventory : inventories) {
    const auto own = std::ranges::find(inventory.backends, backend, &Discovery::backend);
    if (own != inventory.backends.end()) {
      views.push_back(&*own);
      add_devices(*own, inventory, devices_seen);
      merged.has_nvidia_driver |= own->has_nvidia_driver;
    }
  }
  merged.problems = problems_of(views);
  merged.numa_nodes = views.front()->numa_nodes;
  std::ranges::stable_partition(
      devices_seen, [](const MergedDevice& each) { return each.device.kind == DeviceKind::gpu; });
  for (MergedDevice& seen_device : devices_seen) {
    seen_device.device.index = merged.devices.size();
    index_by_id_and_rank_[seen_device.device.id()] = seen_device.index_by_rank;
    merged.devices.push_back(std::move(seen_device.device));
  }
  backends_.push_back(std::move(merged));
}

std::optional<int> HostView::rank_for(const std::vector<std::string>& ids) const {
  for (const auto& seen : index_by_id_and_rank_.at(ids.front())) {
    if (std::ranges::all_of(
            ids, [&](const std::string& id) { return index_for(seen.first, id).has_value(); })) {
      return seen.first;
    }
  }
  return std::nullopt;
}

std::vector<PlannedJob> HostView::jobs_of(int rank, const Plan& plan) const {
  std::vector<PlannedJob> jobs;
  for (const PlannedJob& planned : plan.jobs) {
    if (rank_for(planned.device_ids) == rank) {
      std::ranges::transform(planned.device_ids, jobs.emplace_back(planned).job.devices.begin(),
                             [&](const std::string& id) { return index_for(rank, id).value(); });
    }
  }
  return jobs;
}

std::optional<std::size_t> HostView::index_for(int rank, const std::string& id) const {
  const auto& index_by_rank = index_by_id_and_rank_.at(id);
  return index_by_rank.contains(rank) ? std::optional{index_by_rank.at(rank)} : std::nullopt;
}

}  // namespace gpubench::mpi
