#include "measure/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>

namespace gpubench {
namespace {

using Word = std::uint64_t;
using FloatPair = std::array<float, 2>;
// Small enough to stay in the first-level cache between generating and using it.
using Block = std::array<Word, 1024>;

// One-to-one, so no two words of a buffer are alike and data that lands shifted cannot match.
Word scramble(Word index) {
  Word word = index * 0x9E3779B97F4A7C15U;
  word = (word ^ (word >> 32U)) * 0xD6E8FEB86659FD93U;
  return word ^ (word >> 32U);
}

// Sign and fraction stay random, and the exponent lands between -15 and 0: no zero, infinity or
// subnormal, which devices treat differently, before or after squaring.
Word two_floats(Word bits) {
  return (bits & 0x87FFFFFF87FFFFFFU) | 0x3800000038000000U;
}

Word one_double(Word bits) {
  return (bits & 0x80FFFFFFFFFFFFFFU) | 0x3F00000000000000U;
}

// Parts of 11 significant bits from 0.5 to 2 make every product and sum exact, so the square is the
// same whether or not the device fuses multiply and add.
Word one_complex(Word bits) {
  return (bits & 0x80FFE00080FFE000U) | 0x3F0000003F000000U;
}

Word square_two_floats(Word word) {
  const auto [first, second] = std::bit_cast<FloatPair>(word);
  return std::bit_cast<Word>(FloatPair{first * first, second * second});
}

Word square_double(Word word) {
  const auto value = std::bit_cast<double>(word);
  return std::bit_cast<Word>(value * value);
}

Word square_complex(Word word) {
  const auto [real, imaginary] = std::bit_cast<FloatPair>(word);
  return std::bit_cast<Word>(
      FloatPair{(real * real) - (imaginary * imaginary), 2 * real * imaginary});
}

template <Word (*ToNumbers)(Word), Word (*Square)(Word)>
void make_numbers(std::span<Word> words, bool squared) {
  for (Word& word : words) {
    word = squared ? Square(ToNumbers(word)) : ToNumbers(word);
  }
}

std::string value_text(std::span<const std::byte> element, std::optional<ElementType> type) {
  if (!type) {
    return fmt::format("{:#04x}", std::to_integer<unsigned>(element.front()));
  }
  Word word = 0;
  std::memcpy(&word, element.data(), element.size());
  const auto [first, second] = std::bit_cast<FloatPair>(word);
  switch (*type) {
    case ElementType::f32:
      return fmt::format("{} ({:#010x})", first, std::bit_cast<std::uint32_t>(first));
    case ElementType::f64:
      return fmt::format("{} ({:#018x})", std::bit_cast<double>(word), word);
    case ElementType::c64:
      break;
  }
  return fmt::format("{}{:+}i ({:#018x})", first, second, word);
}

}  // namespace

Pattern Pattern::source_of(const Case& work, unsigned which) {
  return {std::hash<std::string>{}(case_name(work)) + scramble(which), work.type};
}

Pattern Pattern::links_of(const Chain& chain) {
  Pattern result(0, std::nullopt);
  result.chain_ = chain;
  return result;
}

Pattern Pattern::ramp() const {
  Pattern result = *this;
  result.is_ramp_ = true;
  return result;
}

Pattern Pattern::squared() const {
  Pattern result = *this;
  result.squared_ = true;
  return result;
}

Pattern Pattern::inverted() const {
  Pattern result = *this;
  result.inverted_ = !inverted_;
  return result;
}

void Pattern::generate(std::span<Word> words, std::uint64_t first_word) const {
  Word index = first_word;
  if (chain_) {
    constexpr Word words_per_link = chase_stride / sizeof(Word);
    for (Word& word : words) {
      word =
          index % words_per_link == 0 ? chain_->after(index / words_per_link) * words_per_link : 0;
      ++index;
    }
  } else if (is_ramp_) {
    for (Word& word : words) {
      const std::uint32_t low =
          ramp_start() + (static_cast<std::uint32_t>(2 * index++) * ramp_step);
      word = std::bit_cast<Word>(std::array{low, low + ramp_step});
    }
  } else {
    index += seed_;
    for (Word& word : words) {
      word = scramble(index++);
    }
  }
  if (type_ == ElementType::f32) {
    make_numbers<two_floats, square_two_floats>(words, squared_);
  } else if (type_ == ElementType::f64) {
    make_numbers<one_double, square_double>(words, squared_);
  } else if (type_ == ElementType::c64) {
    make_numbers<one_complex, square_complex>(words, squared_);
  }
  if (inverted_) {
    std::ranges::transform(words, words.begin(), std::bit_not{});
  }
}

void Pattern::write(std::span<std::byte> bytes, std::uint64_t position) const {
  Block block{};
  for (std::size_t done = 0; done < bytes.size(); done += sizeof block) {
    generate(block, (position + done) / sizeof(Word));
    std::memcpy(&bytes[done], block.data(), std::min(sizeof block, bytes.size() - done));
  }
}

std::uint32_t Pattern::sum_of_words(std::uint64_t begin, std::uint64_t end) const {
  std::uint32_t sum = 0;
  for (std::uint64_t position = begin; position < end; position += sizeof(Block)) {
    std::array<std::uint32_t, sizeof(Block) / 4> words{};
    write(std::as_writable_bytes(std::span{words}).first(std::min(sizeof words, end - position)),
          position);
    sum = std::accumulate(words.begin(), words.end(), sum);
  }
  return sum;
}

std::optional<std::uint64_t> Pattern::find_mismatch(std::span<const std::byte> bytes,
                                                    std::uint64_t position) const {
  Block block{};
  for (std::size_t done = 0; done < bytes.size(); done += sizeof block) {
    generate(block, (position + done) / sizeof(Word));
    const auto actual = bytes.subspan(done, std::min(sizeof block, bytes.size() - done));
    if (std::memcmp(actual.data(), block.data(), actual.size()) != 0) {
      const auto expected = std::as_bytes(std::span{block});
      const auto differing = std::ranges::mismatch(actual, expected).in1;
      return position + done + static_cast<std::size_t>(differing - actual.begin());
    }
  }
  return std::nullopt;
}

std::string Pattern::describe_mismatch(std::span<const std::byte> bytes, std::uint64_t position,
                                       std::uint64_t mismatch) const {
  const std::size_t width = type_ ? element_bytes(*type_) : 1;
  const std::uint64_t offset = mismatch / width * width;
  std::array<std::byte, alignment> expected{};
  write(expected, offset / alignment * alignment);
  return fmt::format("at offset {}: expected {}, got {}", offset,
                     value_text(std::span{expected}.subspan(offset % alignment, width), type_),
                     value_text(bytes.subspan(offset - position, width), type_));
}

}  // namespace gpubench
