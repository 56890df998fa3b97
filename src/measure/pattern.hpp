#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "measure/chain.hpp"
#include "model/case.hpp"

namespace gpubench {

// The contents of a buffer, computed from the position, so that no reference copy is needed.
class Pattern {
 public:
  // Differs from case to case. With an element type these are numbers whose squares every IEEE 754
  // device must get right to the bit; without, every bit varies.
  static Pattern source_of(const Case& work, unsigned which = 0);
  // Every chase_stride bytes, the 64-bit word at which the next link lies.
  static Pattern links_of(const Chain& chain);

  // What a WriteKernel makes of ramp_start() and ramp_step.
  [[nodiscard]] Pattern ramp() const;
  [[nodiscard]] std::uint32_t ramp_start() const { return static_cast<std::uint32_t>(seed_); }
  static constexpr std::uint32_t ramp_step = 0x9E3779B1;

  [[nodiscard]] Pattern squared() const;
  // Every bit flipped: poison that differs from the right answer everywhere.
  [[nodiscard]] Pattern inverted() const;

  // `position` is that of the span's first byte in the buffer, a multiple of `alignment`.
  static constexpr std::size_t alignment = 8;
  void write(std::span<std::byte> bytes, std::uint64_t position) const;
  // What a ReadKernel makes of the bytes [begin, end).
  [[nodiscard]] std::uint32_t sum_of_words(std::uint64_t begin, std::uint64_t end) const;
  // The position of the first byte that differs.
  [[nodiscard]] std::optional<std::uint64_t> find_mismatch(std::span<const std::byte> bytes,
                                                           std::uint64_t position) const;
  // "at offset 8: expected 2.25 (0x40100000), got 0 (0x00000000)", for a mismatch in `bytes`.
  [[nodiscard]] std::string describe_mismatch(std::span<const std::byte> bytes,
                                              std::uint64_t position, std::uint64_t mismatch) const;

 private:
  Pattern(std::uint64_t seed, std::optional<ElementType> type) : seed_(seed), type_(type) {}

  void generate(std::span<std::uint64_t> words, std::uint64_t first_word) const;

  std::uint64_t seed_;
  std::optional<ElementType> type_;
  std::optional<Chain> chain_;
  bool is_ramp_ = false;
  bool squared_ = false;
  bool inverted_ = false;
};

}  // namespace gpubench
