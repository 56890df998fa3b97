#pragma once

#include <cstddef>

#include "model/case.hpp"

namespace gpubench {

// Each operation writes to a slot of its own: its destination, shifted by a multiple of this. Less
// would slow a GPU's copies, by up to 40% at 16 bytes.
inline constexpr std::size_t slot_bytes = 256;

// From one slot to the next. Rows move on by a whole row, or they would land in the gaps.
inline std::size_t slot_stride(const Case& work) {
  return work.pitch > 0 ? work.pitch : slot_bytes;
}

// So many operations in a row, and where each writes.
struct Batch {
  std::size_t operations = 1;
  std::size_t first_slot = 0;
  // From one operation's slot to the next: 1, -1 or 0.
  int step = 0;

  [[nodiscard]] std::size_t slot(std::size_t operation) const {
    return first_slot + (static_cast<std::size_t>(step) * operation);
  }
  [[nodiscard]] Batch only(std::size_t operation) const { return {.first_slot = slot(operation)}; }
};

// The slots from `first` on.
struct SlotRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Hands out the slots 1 to `count` from both ends inwards. No later operation then overwrites the
// head of one from the low end, or the tail of one from the high end, so each leaves a strip that
// proves it. Slot 0 is for the work before.
class Slots {
 public:
  enum class End : std::uint8_t { low, high };

  // `count` is even, so that batches of one length from opposite ends never end in the same slot.
  explicit Slots(std::size_t count) : count_(count) {}

  // One is kept back, for work that needs no proof.
  [[nodiscard]] std::size_t left() const { return count_ - low_taken_ - high_taken_ - 1; }
  Batch take(std::size_t operations, End end);
  // All in one slot, where they spoil no strip. After proven work, nothing more may be taken.
  Batch take_unproven(std::size_t operations);

  // The outermost slots at that end.
  [[nodiscard]] SlotRange outermost(std::size_t count, End end) const;
  [[nodiscard]] SlotRange taken(End end) const;
  // That of the last operation, all of whose data is still there.
  [[nodiscard]] std::size_t last() const { return last_; }

 private:
  std::size_t count_;
  std::size_t low_taken_ = 0;
  std::size_t high_taken_ = 0;
  std::size_t last_ = 0;
};

// Work that overlaps other work is checked only at the end, and has slots for so many batches.
inline constexpr std::size_t batches_per_window = 32;

// How many slots the case's destinations get; 0 if it has none.
std::size_t slot_count(const Case& work, double batch_seconds, bool overlaps_other_flows);

}  // namespace gpubench
