#include "mpi/host_view.hpp"

#include <fmt/format.h>

#include "base/json.hpp"

namespace gpubench::mpi {
namespace {

struct MergedDevice {
  DeviceInfo device;
  std::string identity;
  std::map<int, std::size_t> index_by_rank;
};

// Without a UUID, the n-th device of that name and address is taken to be the same for every rank;
// a card without an address too, only for ranks with the same variables. The CPU's devices may all
// have one UUID.
std::string identity_of(const DeviceInfo& device, const RankInventory& inventory,
                        std::map<std::string, int>& seen) {
  std::string name = device.name;
  if (device.kind != DeviceKind::cpu) {
    name = device.uuid.value_or(name + device.pci.value_or(to_text(inventory.environment)));
  }
  return fmt::format("{} {}", name, seen[name]++);
}

void add_devices(const Discovery& own, const RankInventory& inventory,
                 std::vector<MergedDevice>& devices_seen) {
  std::map<std::string, int> seen;
  for (const DeviceInfo& device : own.devices) {
    const std::string identity = identity_of(device, inventory, seen);
    const auto known = std::ranges::find(devices_seen, identity, &MergedDevice::identity);
    MergedDevice& seen_device =
        known != devices_seen.end()
            ? *known
            : devices_seen.emplace_back(MergedDevice{.device = device, .identity = identity});
    seen_device.index_by_rank[inventory.rank] = device.index;
    if (device.problem && device.problem->is_fault) {
      seen_device.device.problem = device.problem;
    }
  }
}

// A fault of any rank is the host's. What is merely absent must be so for all.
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

std::optional<int> HostView::rank_for(const Result& result) const {
  std::set<std::string> others = result.together_devices;
  others.insert(result.peer.value_or(result.device));
  for (const auto& seen : index_by_id_and_rank_.at(result.device)) {
    if (std::ranges::all_of(
            others, [&](const std::string& id) { return index_for(seen.first, id).has_value(); })) {
      return seen.first;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> HostView::index_for(int rank, const std::string& id) const {
  const auto& index_by_rank = index_by_id_and_rank_.at(id);
  return index_by_rank.contains(rank) ? std::optional{index_by_rank.at(rank)} : std::nullopt;
}

}  // namespace gpubench::mpi
