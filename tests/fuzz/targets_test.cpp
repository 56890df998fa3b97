#include <gtest/gtest.h>

#include "base/text_file.hpp"
#include "fuzz/targets.hpp"

namespace gpubench::test {
namespace {

std::string data(const std::string& file) {
  return read_text_file(SOURCE_DIR "/tests/data/" + file);
}

TEST(FuzzTargets, ReachTheCodeBehindTheParsers) {
  EXPECT_TRUE(try_size("1.5GiB,4K..1M"));
  EXPECT_TRUE(try_spec(data("format-1-spec.json")));
  EXPECT_TRUE(try_report(data("format-1-report.json")));
  EXPECT_TRUE(try_report(data("format-1-soak-report.json")));
  EXPECT_TRUE(try_import(data("nvbandwidth-0.8.txt")));
  for (const auto target : {try_size, try_spec, try_report, try_import}) {
    EXPECT_FALSE(target("{"));
  }
}

}  // namespace
}  // namespace gpubench::test
