#include "base/size.hpp"

#include <fmt/format.h>

#include "draw.hpp"
#include "spec/size_list.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

TEST(Sizes, ReadBackExactlyAsTheyAreWritten) {
  for_seeds(5000, [](Draw& draw) {
    const std::uint64_t bytes = draw.size(26) << draw.below(26);
    EXPECT_EQ(parse_buffer_size(exact_size(bytes)), bytes);
    EXPECT_EQ(parse_buffer_size(std::to_string(bytes)), bytes);
  });
}

TEST(Sizes, AFractionGivesItsExactBytesOrIsRefused) {
  constexpr std::array<std::pair<std::string_view, std::uint64_t>, 6> units{{{"KB", 1000},
                                                                             {" mb", 1'000'000},
                                                                             {"Gb ", 1'000'000'000},
                                                                             {"k", kib},
                                                                             {" mib", mib},
                                                                             {"GiB", gib}}};
  for_seeds(5000, [&](Draw& draw) {
    const auto [unit, factor] = draw.one_of(units);
    const std::uint64_t parts = draw.size(24);
    const std::string text = fmt::format("{}.{:04}{}", parts / 10'000, parts % 10'000, unit);
    if (parts * factor % 10'000 == 0) {
      EXPECT_EQ(parse_buffer_size(text), parts * factor / 10'000) << text;
    } else {
      EXPECT_THROW(parse_buffer_size(text), InputError) << text;
    }
  });
}

TEST(Sizes, ARangeStartsAtItsStartAndGoesAsFarAsItCan) {
  for_seeds(500, [](Draw& draw) {
    const std::uint64_t from = draw.size(30);
    const std::uint64_t step = draw.size(30);
    const std::uint64_t to = from + draw.below(100 * step);
    const Sizes stepped = sizes_by_step(from, to, step);
    ASSERT_EQ(stepped.size(), ((to - from) / step) + 1);
    EXPECT_EQ(stepped.back(), to - ((to - from) % step));

    const std::uint64_t times = 2 + draw.below(9);
    std::uint64_t expected = from;
    for (const std::uint64_t size : sizes_by_factor(from, to, static_cast<double>(times))) {
      EXPECT_EQ(size, expected);
      EXPECT_LE(size, to);
      expected *= times;
    }
    EXPECT_GT(expected, to);
  });
}

}  // namespace
}  // namespace gpubench::test
