#include "imports.hpp"
#include "report/json.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(BandwidthTestLog, TextAndCsvGiveTheirCases) {
  EXPECT_THAT(rows_of(imported(sample("bandwidthTest-quick.txt"))),
              ElementsAre("cuda:0 h2d/pinned/api/31250KiB 52.4",
                          "cuda:0 d2h/pinned/api/31250KiB 54.7", "cuda:0 d2d/api/31250KiB 2371.8"));
  EXPECT_EQ(rows_of(imported(sample("bandwidthTest-range-csv.txt"))).at(2),
            "cuda:0 h2d/write_combined/api/3000000B 51.8");
  EXPECT_THAT(rows_of(imported("bandwidthTest-D2H-Paged, Bandwidth = 9.5 GB/s, Time = 0.00010 s, "
                               "Size = 1024 bytes, NumDevsUsed = 1")),
              ElementsAre("cuda:0 d2h/pageable/api/1KiB 9.5"));
}

TEST(BandwidthTestLog, TheMegabyteOfOldVersionsIsBinary) {
  const std::string old = replaced(sample("bandwidthTest-quick.txt"), "GB/s", "MB/s");
  EXPECT_EQ(
      rows_of(imported(replaced(replaced(old, "52.4", "10000.0"), "Device 0", "Device 3"))).at(0),
      "cuda:3 h2d/pinned/api/31250KiB 10.4858");
}

TEST(BandwidthTestLog, ZerosAndSumsAreListedAndNotImported) {
  const Report small = imported(sample("bandwidthTest-range-pageable.txt"));
  EXPECT_EQ(small.record.results.size(), 2);
  EXPECT_THAT(messages_of(small), HasSubstr("(printed as 0.0): d2h/pageable/api/1000B\n"));
  EXPECT_THAT([] { imported(replaced(sample("bandwidthTest-quick.txt"), "1 Device", "2 Device")); },
              is_refused_with("(a sum over several devices): h2d/"));
}

TEST(BandwidthTestLog, AFailedRunStaysFailed) {
  EXPECT_THAT(messages_of(imported(replaced(sample("bandwidthTest-quick.txt"), "PASS", "FAIL"))),
              HasSubstr("error: bandwidthTest failed"));
}

TEST(BandwidthTestLog, ARunThatFailedWithoutFiguresCountsUnlessItsFlagsWereWrong) {
  const std::string run = sample("bandwidthTest-quick.txt");
  const std::string start = run + run.substr(0, run.find(" Host to"));
  for (const char* end : {"Result = FAIL\n", "CUDA error at x.cu:1 code=700\n"}) {
    EXPECT_THAT(messages_of(imported(start + end)), HasSubstr("error: bandwidthTest failed"));
  }
  EXPECT_THAT(messages_of(imported(start + "See --help for more\nResult = FAIL\n")),
              testing::Not(HasSubstr("error")));
}

TEST(BandwidthTestLog, FiguresNeverGoToAnotherDeviceOrGetLost) {
  const std::string run = sample("bandwidthTest-quick.txt");
  const std::string other = replaced(run.substr(run.find(" Device 0")), "Device 0", "Device 3");
  EXPECT_EQ(rows_of(imported(other)).at(0), "cuda:3 h2d/pinned/api/31250KiB 52.4");
  const std::string cut = run.substr(0, run.find(" Device to Host"));
  for (const std::string& rest :
       {other, std::string{"./deviceQuery Starting...\nResult = PASS\n"}}) {
    EXPECT_THAT([&] { imported(cut + rest); }, is_refused_with("old.log:10: the run is cut off"));
  }
  EXPECT_THAT(
      [] {
        imported(replaced(sample("bandwidthTest-range-pageable.txt"), "   3000", "...\n 3000"));
      },
      is_refused_with("old.log:13: "));
  EXPECT_EQ(rows_of(imported(replaced(run, " Device to Host", "**Device to Host"))).size(), 3);
}

TEST(SeveralRuns, GiveTheirMedianOrTheOneThatIsAskedFor) {
  const std::string run = sample("bandwidthTest-quick.txt");
  const std::string text = run + replaced(run, "52.4", "20.0") + replaced(run, "52.4", "51.0");
  EXPECT_EQ(rows_of(imported(text)).at(0), "cuda:0 h2d/pinned/api/31250KiB 51");
  EXPECT_THAT(messages_of(imported(text)),
              HasSubstr("error: cuda:0 h2d/pinned/api/31250KiB: the runs gave from 20 to 52.4"));
  EXPECT_EQ(rows_of(imported(text, {.run = 2})).at(0), "cuda:0 h2d/pinned/api/31250KiB 20");
  EXPECT_THAT([&] { imported(text, {.run = 4}); }, is_refused_with("has only 3 runs"));
  EXPECT_EQ(rows_of(imported(run.substr(0, 200) + "\n" + run, {.run = 2})).size(), 3);
}

TEST(SeveralRuns, MayBeOfBothToolsButNotOfTwoMachines) {
  const std::string run = sample("nvbandwidth-0.8.txt");
  const Report both =
      imported(run + sample("bandwidthTest-quick.txt") + sample("nvbandwidth-0.8.json"));
  EXPECT_EQ(both.record.results.size(), 11);
  EXPECT_EQ(both.record.results.at(7).tool, "bandwidthTest");
  for (const auto& change : {std::pair{"\nvm", "\nother"}, {":06)", ":07)"}, {"H100", "A100"}}) {
    EXPECT_THAT([&] { imported(run + replaced(run, change.first, change.second)); },
                is_refused_with("old.log:70: in this run"));
  }
}

class SavedLog : public testing::TestWithParam<std::string> {
 protected:
  std::string clean = sample(GetParam());
};

TEST_P(SavedLog, ImportsLikeACleanOne) {
  const std::string expected = to_json_text(imported(clean));
  const auto each_line_after = [&](const std::string& prefix) {
    return prefix + replaced(clean, "\n", "\n" + prefix);
  };
  for (const std::string& text :
       {replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r\r\n"), replaced(clean, "\n", "\r"),
        replaced(clean, "\n", "\n\n"), replaced(clean, "\t", "    "),
        replaced(clean, " ", "\u00A0"),
        "me@node:~$ ./run {a} 2>&1\n\x1B[?2004l\r" + clean + "\nme@node:~$ exit\n",
        "# Node 7\n\nDevice 9: see below\n```console\n" + clean + "\n```\n1 2\n",
        each_line_after("> "), each_line_after("12: "),
        each_line_after("[2026-12-25 10:00:00+01:00] "), each_line_after("    "),
        each_line_after("2026-12-25T10:00:00.1234567Z ")}) {
    EXPECT_EQ(to_json_text(imported(text)), expected) << text;
  }
}

TEST_P(SavedLog, CutAnywhereIsRefusedOrStillWhole) {
  const auto whole = rows_of(imported(clean));
  // The JSON is long, and alike throughout.
  const std::size_t step = clean.size() > 2000 ? 7 : 1;
  for (std::size_t length = 0; length < clean.size(); length += step) {
    try {
      EXPECT_EQ(rows_of(imported(clean.substr(0, length))), whole) << length;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("^old.log:[0-9]+: ")) << length;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Of, SavedLog,
                         testing::Values("bandwidthTest-quick.txt", "bandwidthTest-range-csv.txt",
                                         "nvbandwidth-0.8.txt", "nvbandwidth-0.8.json"));

TEST(DamagedLog, NamesTheLine) {
  const std::string text = sample("nvbandwidth-0.8.txt");
  const std::string without_end = text.substr(0, text.find("NOTE"));
  EXPECT_THAT([&] { imported(without_end); }, is_refused_with("old.log:65: the run is cut off"));
  EXPECT_EQ(imported(without_end, {.is_excerpt = true}).record.results.size(), 7);
  EXPECT_THAT([&] { imported(replaced(text, "0     42.71", "0     4.71")); },
              is_refused_with("old.log:16: the figures above add up to 4.71"));
  EXPECT_THAT([] { imported(replaced(sample("nvbandwidth-0.8.json"), "45.8957\"", "nan\"")); },
              is_refused_with("old.log:15: "));
  EXPECT_THAT([] { imported("\n\nhello\n"); }, is_refused_with("old.log:3: neither \"hello\""));
  EXPECT_THAT([] { imported(sample("format-1-report.json")); }, is_refused_with("already"));
}

}  // namespace
}  // namespace gpubench::test
