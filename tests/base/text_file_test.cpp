#include "base/text_file.hpp"

#include "support/cases.hpp"

namespace gpubench::test {
namespace {

std::string bytes_of(const std::u16string& units, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : units) {
    const auto high = static_cast<char>(unit / 256);
    const auto low = static_cast<char>(unit % 256);
    bytes += is_big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(Utf16, KeepsEveryLetterOfALongText) {
  std::u16string units = u"\uFEFF";
  std::string expected;
  for (int count = 0; count < 9000; ++count) {
    units += u"é//€😀\n";
    expected += "é//€😀\n";
  }
  EXPECT_TRUE(to_utf8(bytes_of(units, false)) == expected);
  EXPECT_TRUE(to_utf8(bytes_of(units, true)) == expected);
}

TEST(Utf16, ThatIsBrokenIsRefused) {
  const auto refused = is_refused_with("save the file as UTF-8");
  EXPECT_THAT([] { to_utf8(bytes_of(u"{}", false) + "x"); }, refused);
  EXPECT_THAT([] { to_utf8(bytes_of({u'{', 0xD800, u'}'}, false)); }, refused);
  EXPECT_THAT([] { to_utf8(bytes_of({u'{', 0xDC00}, false)); }, refused);
}

}  // namespace
}  // namespace gpubench::test
