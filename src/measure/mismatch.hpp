#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace gpubench {

class WrongData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Inferred from times alone: no byte that was compared was wrong.
class CutShort : public WrongData {
 public:
  using WrongData::WrongData;
};

// All that differs between some bytes and their pattern.
struct Mismatch {
  // Of the first wrong element.
  std::uint64_t offset = 0;
  // "expected 2.25 (0x40100000), got 0 (0x00000000)"
  std::string values;
  // How many 64-bit words are wrong, and each bit that is wrong in any of them.
  std::uint64_t words = 0;
  std::uint64_t bits = 0;

  // "at offset 8: expected 0x01, got 0x03; 1 wrong word of 64 bits, in bit 1"
  [[nodiscard]] std::string text() const;
};

void merge_into(std::optional<Mismatch>& total, const std::optional<Mismatch>& more);

// "3 wrong words of 64 bits, in bits 5, 37"
std::string wrong_words_text(std::uint64_t words, std::uint64_t bits);

}  // namespace gpubench
