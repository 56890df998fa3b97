#include "measure/mismatch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "base/text.hpp"

namespace gpubench {

std::string Mismatch::text() const {
  return fmt::format("at offset {}: {}; {}", offset, values, wrong_words_text(words, bits));
}

void merge_into(std::optional<Mismatch>& total, const std::optional<Mismatch>& more) {
  if (!total || !more) {
    total = total ? total : more;
    return;
  }
  const Mismatch& first = more->offset < total->offset ? *more : *total;
  total = Mismatch{.offset = first.offset,
                   .values = first.values,
                   .words = total->words + more->words,
                   .bits = total->bits | more->bits};
}

std::string wrong_words_text(std::uint64_t words, std::uint64_t bits) {
  constexpr std::size_t most_listed = 8;
  std::vector<unsigned> numbers;
  for (unsigned bit = 0; bit < 64; ++bit) {
    if ((bits >> bit) % 2 == 1) {
      numbers.push_back(bit);
    }
  }
  const std::string which =
      numbers.size() > most_listed
          ? fmt::format("the bits {:#018x}", bits)
          : fmt::format("bit{} {}", numbers.size() == 1 ? "" : "s", fmt::join(numbers, ", "));
  return fmt::format("{} of 64 bits, in {}", counted(words, "wrong word"), which);
}

}  // namespace gpubench
