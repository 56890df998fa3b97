#include "dispatch/failure_tally.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gpubench {
namespace {

constexpr std::size_t failures_before_giving_up = 3;

std::set<std::string> ids_of(const Job& job) {
  std::set<std::string> ids;
  for (const DeviceInfo* device : job.devices) {
    ids.insert(device->id());
  }
  return ids;
}

}  // namespace

bool FailureTally::GiveUp::covers(const Job& job) const {
  return std::ranges::includes(ids_of(job), devices) &&
         (!is_only_for_pairs || has_peer(job.work()));
}

std::string FailureTally::GiveUp::reason() const {
  return fmt::format("gave up on {}{} after {} failures in a row",
                     is_only_for_pairs ? "the peers of " : "", fmt::join(devices, " with "),
                     failures_before_giving_up);
}

void FailureTally::count_success(const Job& job) {
  failures_in_a_row_.erase(ids_of(job));
  if (has_peer(job.work())) {
    for (const DeviceInfo* end : job.devices) {
      peers_failed_in_a_row_.erase(end->id());
    }
  }
}

std::optional<FailureTally::GiveUp> FailureTally::count_failure(const Job& job) {
  if (++failures_in_a_row_[ids_of(job)] == failures_before_giving_up) {
    return GiveUp{.devices = ids_of(job)};
  }
  for (std::size_t end = 0; has_peer(job.work()) && end < 2; ++end) {
    auto& peers = peers_failed_in_a_row_[job.devices[end]->id()];
    peers.insert(job.devices[1 - end]->id());
    if (peers.size() >= failures_before_giving_up) {
      return GiveUp{.devices = {job.devices[end]->id()}, .is_only_for_pairs = true};
    }
  }
  return std::nullopt;
}

}  // namespace gpubench
