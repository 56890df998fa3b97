#include "model/outcome.hpp"

#include "base/statistics.hpp"

namespace gpubench {
namespace {

// Null unless so many rounds have it.
template <class Value>
std::optional<Value> over_rounds(std::span<const Extras> rounds,
                                 std::optional<Value> Extras::* member, std::size_t fewest) {
  std::vector<double> values;
  for (const Extras& round : rounds) {
    if (const auto& value = round.*member) {
      values.push_back(static_cast<double>(*value));
    }
  }
  if (values.empty() || values.size() < fewest) {
    return std::nullopt;
  }
  if constexpr (std::is_same_v<Value, bool>) {
    return std::ranges::min(values) > 0;
  } else {
    return static_cast<Value>(std::is_integral_v<Value> ? low_median(values) : median(values));
  }
}

}  // namespace

Extras combine_rounds(std::span<const Extras> rounds) {
  const std::size_t all = rounds.size();
  Extras extras{.forward_gb_per_s = over_rounds(rounds, &Extras::forward_gb_per_s, 1),
                .reverse_gb_per_s = over_rounds(rounds, &Extras::reverse_gb_per_s, 1),
                .together_gb_per_s = over_rounds(rounds, &Extras::together_gb_per_s, all),
                .bus_gb_per_s = over_rounds(rounds, &Extras::bus_gb_per_s, all),
                .direct_peer_access = over_rounds(rounds, &Extras::direct_peer_access, all),
                .huge_pages_granted = over_rounds(rounds, &Extras::huge_pages_granted, all),
                .threads = over_rounds(rounds, &Extras::threads, all)};
  for (const Extras& round : rounds) {
    extras.host_numa_nodes.insert(round.host_numa_nodes.begin(), round.host_numa_nodes.end());
    if (round.transport) {
      extras.transport = round.transport;
    }
  }
  return extras;
}

}  // namespace gpubench
