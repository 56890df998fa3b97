#pragma once

#include "measure/operation.hpp"

namespace gpubench {

// Proves that every operation since the last poison took place. Each leaves a strip that the host
// compares, and the last one all of its data. Checks throw WrongData, saying `when` it was found.
class Proof {
 public:
  Proof(const Operation& operation, std::size_t slot_count, const Case& work);

  // Starts afresh for at most so many operations, at the other end than the last time.
  void poison_for(std::size_t operations);
  // The same for any number of batches, with a turn() between them.
  void poison_for_window();
  void turn();

  [[nodiscard]] std::size_t most_operations() const { return Slots(slot_count_).left(); }
  [[nodiscard]] std::size_t operations_left() const { return slots_.left(); }
  Batch next(std::size_t operations) { return slots_.take(operations, end_); }
  Batch next_unproven(std::size_t operations) { return slots_.take_unproven(operations); }

  // The strips, and as much of the last operation's data as is cheap to check.
  void check_quickly(std::string_view when) const;
  void check_fully(std::string_view when) const;

 private:
  void poison(SlotRange range, Slots::End end) const;
  void check_strips(const Contents& destination, std::string_view when) const;
  [[nodiscard]] Region last_written(const Contents& destination) const;

  const Operation* operation_;
  std::size_t slot_count_;
  std::size_t stride_;
  std::size_t bytes_;
  Slots slots_;
  Slots::End end_ = Slots::End::high;
};

}  // namespace gpubench
