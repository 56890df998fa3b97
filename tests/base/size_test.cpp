#include "base/size.hpp"

#include "support/cases.hpp"

namespace gpubench::test {
namespace {

TEST(Size, ReadsEveryWayOfWritingOne) {
  const std::vector<std::pair<std::string, std::uint64_t>> sizes{{"1", 1},
                                                                 {"1000B", 1000},
                                                                 {"4KB", 4000},
                                                                 {"4KiB", 4096},
                                                                 {"4k", 4096},
                                                                 {"3MB", 3'000'000},
                                                                 {"1.1MB", 1'100'000},
                                                                 {"2.01KB", 2010},
                                                                 {" 256 mib ", 268'435'456},
                                                                 {"256\u00A0MiB", 268'435'456},
                                                                 {"1G", 1'073'741'824},
                                                                 {"1.5GiB", 1'610'612'736},
                                                                 {"5GB", 5'000'000'000},
                                                                 {"4294967297", 4'294'967'297},
                                                                 {"1e6", 1'000'000},
                                                                 {"1PiB", largest_size}};
  for (const auto& [text, bytes] : sizes) {
    EXPECT_EQ(parse_buffer_size(text), bytes) << text;
  }
}

TEST(Size, RefusesWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> causes{
      {"", "a number and a unit"},
      {"MiB", "a number and a unit"},
      {"12XB", "a number and a unit"},
      {"nan", "a number and a unit"},
      {"0x100", "a number and a unit"},
      {"0", "at least 1B"},
      {"-4KiB", "at least 1B"},
      {"1.5", "not a whole number"},
      {"0.1GiB", "nearest is 107374182B"},
      {"1,500MB", "comma"},
      {"18446744073709551617", "limit is 1PiB"},
      {"17179869184GiB", "limit is 1PiB"}};
  for (const auto& entry : causes) {
    EXPECT_THAT([&] { parse_buffer_size(entry.first); }, is_refused_with(entry.second))
        << entry.first;
  }
}

TEST(Size, IsNamedInTheLargestUnitThatDividesIt) {
  EXPECT_EQ(exact_size(1000), "1000B");
  EXPECT_EQ(exact_size(1024), "1KiB");
  EXPECT_EQ(exact_size(1536 * mib), "1536MiB");
  EXPECT_EQ(exact_size((4 * gib) + 4), "4294967300B");
  EXPECT_EQ(rounded_size(1536 * mib), "1.5 GiB");
}

}  // namespace
}  // namespace gpubench::test
