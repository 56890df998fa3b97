#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/common/patterns.hpp"
#include "measure/chain.hpp"
#include "measure/mismatch.hpp"
#include "model/case.hpp"

namespace gpubench {

// For each place in a buffer, the number of the piece that lies there.
using PieceOrder = std::shared_ptr<const std::vector<std::uint32_t>>;

// The contents of a buffer, computed from the position, so that no reference copy is needed.
class Pattern {
 public:
  static constexpr std::size_t word_bytes = sizeof(patterns::Word);

  // Differs from case to case. With an element type these are numbers whose squares every IEEE 754
  // device must get right to the bit; without, every bit varies.
  static Pattern source_of(const Case& work, unsigned which = 0);
  // Every bit varies, and differs from number to number.
  static Pattern numbered(std::uint64_t number);
  // Every chase_stride bytes, the 64-bit word at which the next link lies.
  static Pattern links_of(const Chain& chain);

  // What a WriteKernel makes of ramp_start() and patterns::ramp_step.
  [[nodiscard]] Pattern ramp() const;
  [[nodiscard]] std::uint32_t ramp_start() const {
    return static_cast<std::uint32_t>(recipe_.seed);
  }

  [[nodiscard]] Pattern squared() const;
  // The floats that `count` ranks from `first` on add up to, in an all-reduce of `ranks`. Every sum
  // is exact, in whatever order it is taken.
  [[nodiscard]] Pattern summed(std::size_t first, std::size_t count, std::size_t ranks) const;
  // Every bit flipped: poison that differs from the right answer everywhere.
  [[nodiscard]] Pattern inverted() const;
  // Without its first bytes, which are whole words. A mismatch still gives the offset in the whole.
  [[nodiscard]] Pattern after(std::uint64_t bytes) const;

  // Cut into pieces, which lie in that order.
  [[nodiscard]] Pattern shuffled(std::size_t piece_bytes, PieceOrder order) const;
  // Cut into rows that start `pitch` apart, with that byte all over the gaps, in its poison too.
  [[nodiscard]] Pattern in_rows(std::size_t row_bytes, std::size_t pitch, std::byte gap) const;
  [[nodiscard]] bool has_gaps() const { return pieces_ && pieces_->pitch > pieces_->bytes; }

  // For a device's kernels; null if only the host can compute it.
  [[nodiscard]] std::optional<patterns::Recipe> recipe() const {
    return chain_ || pieces_ ? std::nullopt : std::optional{recipe_};
  }

  // `position` is that of the span's first byte in the pattern.
  void write(std::span<std::byte> bytes, std::uint64_t position) const;
  [[nodiscard]] std::optional<Mismatch> compare(std::span<const std::byte> bytes,
                                                std::uint64_t position) const;
  // What a ReadKernel makes of the bytes [begin, end).
  [[nodiscard]] std::uint32_t sum_of_words(std::uint64_t begin, std::uint64_t end) const;

 private:
  struct Pieces {
    std::size_t bytes = 0;
    std::size_t pitch = 0;
    std::byte gap{};
    // Null if they are in order.
    PieceOrder order;
  };

  Pattern() = default;

  // These two count from the start of the whole pattern, whatever after() has left out.
  void write_uncut(std::span<std::byte> bytes, std::uint64_t position) const;
  void generate(std::span<patterns::Word> words, std::uint64_t first_word) const;
  [[nodiscard]] Mismatch describe(std::span<const std::byte> actual,
                                  std::span<const std::byte> expected,
                                  std::uint64_t position) const;

  patterns::Recipe recipe_;
  std::optional<ElementType> type_;
  std::optional<Chain> chain_;
  std::optional<Pieces> pieces_;
};

}  // namespace gpubench
