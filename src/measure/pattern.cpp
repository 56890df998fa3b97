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

using patterns::FloatPair;
using patterns::Kind;
using patterns::Word;

// Small enough to stay in the first-level cache between generating and using it.
constexpr std::size_t block_bytes = 1024;
// With a word to spare, for a position inside a word.
using Block = std::array<Word, (block_bytes / sizeof(Word)) + 1>;

Kind kind_of(std::optional<ElementType> type) {
  if (!type) {
    return Kind::random_bits;
  }
  if (type == ElementType::f32) {
    return Kind::f32;
  }
  return type == ElementType::f64 ? Kind::f64 : Kind::c64;
}

// With a constant kind, the loop has no branch.
template <Kind Constant>
void generate_as(std::span<Word> words, patterns::Recipe recipe, std::uint64_t index) {
  recipe.kind = Constant;
  recipe.start = 0;
  for (Word& word : words) {
    word = patterns::word_at(recipe, index++);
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
  Pattern result;
  result.recipe_ = {.seed = std::hash<std::string>{}(case_name(work)) + patterns::scramble(which),
                    .kind = kind_of(work.type)};
  result.type_ = work.type;
  return result;
}

Pattern Pattern::numbered(std::uint64_t number) {
  Pattern result;
  result.recipe_.seed = patterns::scramble(number);
  return result;
}

Pattern Pattern::links_of(const Chain& chain) {
  Pattern result;
  result.chain_ = chain;
  return result;
}

Pattern Pattern::ramp() const {
  Pattern result = *this;
  result.recipe_.kind = Kind::ramp;
  return result;
}

Pattern Pattern::squared() const {
  Pattern result = *this;
  result.recipe_.is_squared = true;
  return result;
}

// Whole numbers are exact in a float up to 2^24, and a rank's is at most weight_count << bits.
Pattern Pattern::summed(std::size_t first, std::size_t count, std::size_t ranks) const {
  constexpr unsigned exact_bits = 24;
  constexpr unsigned weight_count = 8;
  Pattern result = *this;
  result.type_ = ElementType::f32;
  result.recipe_.kind = Kind::sums;
  patterns::Sum& sum = result.recipe_.sum;
  sum = {.ranks = static_cast<std::uint32_t>(count),
         .bits = exact_bits - static_cast<unsigned>(std::bit_width((weight_count * ranks) - 1))};
  for (std::size_t rank = first; rank < first + count; ++rank) {
    sum.weights += static_cast<std::uint32_t>(rank % weight_count);
  }
  return result;
}

Pattern Pattern::inverted() const {
  Pattern result = *this;
  result.recipe_.is_inverted = !recipe_.is_inverted;
  return result;
}

Pattern Pattern::after(std::uint64_t bytes) const {
  Pattern result = *this;
  result.recipe_.start += bytes / word_bytes;
  return result;
}

Pattern Pattern::shuffled(std::size_t piece_bytes, PieceOrder order) const {
  Pattern result = *this;
  result.pieces_ = {.bytes = piece_bytes, .pitch = piece_bytes, .order = std::move(order)};
  return result;
}

Pattern Pattern::in_rows(std::size_t row_bytes, std::size_t pitch, std::byte gap) const {
  Pattern result = *this;
  result.pieces_ = {.bytes = row_bytes, .pitch = pitch, .gap = gap};
  return result;
}

void Pattern::generate(std::span<Word> words, std::uint64_t first_word) const {
  if (chain_) {
    constexpr Word words_per_link = chase_stride / word_bytes;
    Word index = first_word;
    for (Word& word : words) {
      word =
          index % words_per_link == 0 ? chain_->after(index / words_per_link) * words_per_link : 0;
      ++index;
    }
    return;
  }
  constexpr std::array by_kind{generate_as<Kind::random_bits>, generate_as<Kind::ramp>,
                               generate_as<Kind::f32>,         generate_as<Kind::f64>,
                               generate_as<Kind::c64>,         generate_as<Kind::sums>};
  by_kind.at(static_cast<std::size_t>(recipe_.kind))(words, recipe_, first_word);
}

void Pattern::write(std::span<std::byte> bytes, std::uint64_t position) const {
  position += recipe_.start * word_bytes;
  if (!pieces_) {
    write_uncut(bytes, position);
    return;
  }
  while (!bytes.empty()) {
    const std::size_t place = position / pieces_->pitch;
    const std::size_t within = position % pieces_->pitch;
    const bool is_gap = within >= pieces_->bytes;
    const auto run =
        bytes.first(std::min(bytes.size(), (is_gap ? pieces_->pitch : pieces_->bytes) - within));
    if (is_gap) {
      std::ranges::fill(run, pieces_->gap);
    } else {
      const std::size_t piece = pieces_->order ? pieces_->order->at(place) : place;
      write_uncut(run, (piece * pieces_->bytes) + within);
    }
    bytes = bytes.subspan(run.size());
    position += run.size();
  }
}

void Pattern::write_uncut(std::span<std::byte> bytes, std::uint64_t position) const {
  const std::size_t skipped = position % word_bytes;
  Block block{};
  for (std::size_t done = 0; done < bytes.size(); done += block_bytes) {
    const std::size_t count = std::min(block_bytes, bytes.size() - done);
    generate(std::span{block}.first((skipped + count + word_bytes - 1) / word_bytes),
             (position + done) / word_bytes);
    std::memcpy(&bytes[done], &std::as_bytes(std::span{block})[skipped], count);
  }
}

std::uint32_t Pattern::sum_of_words(std::uint64_t begin, std::uint64_t end) const {
  std::uint32_t sum = 0;
  for (std::uint64_t position = begin; position < end; position += block_bytes) {
    std::array<std::uint32_t, block_bytes / 4> words{};
    write(std::as_writable_bytes(std::span{words}).first(std::min(block_bytes, end - position)),
          position);
    sum = std::accumulate(words.begin(), words.end(), sum);
  }
  return sum;
}

std::optional<Mismatch> Pattern::compare(std::span<const std::byte> bytes,
                                         std::uint64_t position) const {
  std::optional<Mismatch> mismatch;
  std::array<std::byte, 4 * block_bytes> expected{};
  for (std::size_t done = 0; done < bytes.size(); done += expected.size()) {
    const auto actual = bytes.subspan(done, std::min(expected.size(), bytes.size() - done));
    write(std::span{expected}.first(actual.size()), position + done);
    if (std::memcmp(actual.data(), expected.data(), actual.size()) != 0) {
      merge_into(mismatch, describe(actual, expected, position + done));
    }
  }
  return mismatch;
}

Mismatch Pattern::describe(std::span<const std::byte> actual, std::span<const std::byte> expected,
                           std::uint64_t position) const {
  const std::size_t width = type_ ? element_bytes(*type_) : 1;
  const std::size_t first =
      static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin()) /
      width * width;
  Mismatch mismatch{.offset = (recipe_.start * word_bytes) + position + first,
                    .values = fmt::format("expected {}, got {}",
                                          value_text(expected.subspan(first, width), type_),
                                          value_text(actual.subspan(first, width), type_))};
  for (std::size_t at = first; at < actual.size();) {
    const std::size_t skipped = (position + at) % word_bytes;
    const std::size_t count = std::min(word_bytes - skipped, actual.size() - at);
    Word one = 0;
    Word other = 0;
    std::memcpy(&one, &actual[at], count);
    std::memcpy(&other, &expected[at], count);
    mismatch.words += one == other ? 0 : 1;
    mismatch.bits |= (one ^ other) << (8 * skipped);
    at += count;
  }
  return mismatch;
}

}  // namespace gpubench
