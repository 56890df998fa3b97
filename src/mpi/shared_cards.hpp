#pragma once

#include <span>
#include <string>

#include "mpi/host_state.hpp"

// Containers on one machine can have different host names and the same cards. Their ranks would not
// take turns, and each would get a part of the card's speed.
namespace gpubench::mpi {

// The UUIDs of the cards that the host is about to measure, with commas between them.
std::string cards_in_plan(const HostState& state);

// Fails and halts the host if an earlier one has any of its cards. Both lists are by rank.
void halt_if_cards_are_shared(HostState& state, std::span<const std::string> hosts,
                              std::span<const std::string> cards_of_earlier_ranks);

}  // namespace gpubench::mpi
