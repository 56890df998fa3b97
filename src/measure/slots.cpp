#include "measure/slots.hpp"

#include <algorithm>
#include <bit>

#include "base/size.hpp"

namespace gpubench {

Batch Slots::take(std::size_t operations, End end) {
  const bool is_low = end == End::low;
  const Batch batch{.operations = operations,
                    .first_slot = is_low ? 1 + low_taken_ : count_ - high_taken_,
                    .step = is_low ? 1 : -1};
  (is_low ? low_taken_ : high_taken_) += operations;
  last_ = batch.slot(operations - 1);
  return batch;
}

Batch Slots::take_unproven(std::size_t operations) {
  last_ = low_taken_ + high_taken_ == 0 ? 0 : 1 + low_taken_;
  return {.operations = operations, .first_slot = last_};
}

SlotRange Slots::outermost(std::size_t count, End end) const {
  return {.first = end == End::low ? 1 : count_ + 1 - count, .count = count};
}

SlotRange Slots::taken(End end) const {
  return outermost(end == End::low ? low_taken_ : high_taken_, end);
}

// A batch that needs more is run in parts, so these rates need only be generous.
std::size_t slot_count(const Case& work, double batch_seconds, bool overlaps_other_flows) {
  constexpr double fastest_link = 1e12;
  constexpr double fastest_memory = 16e12;
  constexpr double fewest = 8;
  constexpr double most_per_batch = 4096;
  constexpr std::size_t most = 65536;
  // Only rows that lie far apart would need more.
  constexpr std::size_t most_room = 128 * mib;

  const Benchmark benchmark = work.benchmark;
  if (work.bytes == 0 || benchmark == Benchmark::read || benchmark == Benchmark::reread ||
      benchmark == Benchmark::chase) {
    return 0;
  }
  const double operations = (crosses_a_link(work) ? fastest_link : fastest_memory) * batch_seconds /
                            static_cast<double>(work.bytes);
  const std::size_t per_batch =
      std::bit_ceil(static_cast<std::size_t>(std::clamp(operations, fewest, most_per_batch)));
  const bool has_windows = overlaps_other_flows || is_duplex(work);
  const std::size_t batches = has_windows ? batches_per_window : 1;
  const std::size_t affordable = std::bit_floor(most_room / work.queues / slot_stride(work));
  return std::min({most, batches * per_batch,
                   std::max(affordable, batches * static_cast<std::size_t>(fewest))});
}

}  // namespace gpubench
