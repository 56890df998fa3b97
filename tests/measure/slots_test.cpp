#include "measure/slots.hpp"

#include <gmock/gmock.h>

namespace gpubench::test {
namespace {

// Plays the batches on a buffer that has a cell for each slot's length, and in each the number of
// the operation that wrote it last.
TEST(Slots, NoOperationOverwritesAnEarlierOnesStrip) {
  for (const std::size_t length : {1U, 3U, 40U}) {
    Slots slots(16);
    std::vector<int> buffer(16 + length);
    int number = 0;
    std::vector<std::pair<std::size_t, int>> strips;
    const auto play = [&](const Batch& batch, std::optional<Slots::End> end) {
      for (std::size_t i = 0; i < batch.operations; ++i) {
        const std::size_t slot = batch.slot(i);
        std::ranges::fill(std::span{buffer}.subspan(slot, length), ++number);
        if (end) {
          strips.emplace_back(end == Slots::End::low ? slot : slot + length - 1, number);
        }
      }
    };
    play(slots.take_unproven(7), std::nullopt);
    for (const Slots::End end : {Slots::End::high, Slots::End::low, Slots::End::high}) {
      play(slots.take(5, end), end);
    }
    EXPECT_EQ(slots.left(), 0);
    play(slots.take_unproven(7), std::nullopt);

    EXPECT_EQ(strips.size(), 15);
    for (const auto& [cell, writer] : strips) {
      EXPECT_EQ(buffer.at(cell), writer) << length;
    }
    EXPECT_EQ(std::ranges::count(std::span{buffer}.subspan(slots.last(), length), number), length);
  }
}

}  // namespace
}  // namespace gpubench::test
