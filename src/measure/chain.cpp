#include "measure/chain.hpp"

#include <bit>

namespace gpubench {

Chain::Chain(std::uint64_t links, bool is_random)
    : links_(links), mask_(std::bit_ceil(links) - 1), is_random_(is_random) {}

// Modulo a power of two, a linear congruence whose increment is odd and whose multiplier is 1
// modulo 4 visits every value before it repeats. Stepping over the values past the end keeps one
// cycle.
std::uint64_t Chain::after(std::uint64_t link) const {
  if (!is_random_) {
    return (link + 1) % links_;
  }
  while (true) {
    link = ((link * 6364136223846793005U) + 1442695040888963407U) & mask_;
    if (link < links_) {
      return link;
    }
  }
}

}  // namespace gpubench
