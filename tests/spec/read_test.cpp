#include "base/json.hpp"
#include "base/text_file.hpp"
#include "spec/write.hpp"
#include "specs.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> cases_of_entry(const std::string& entry) {
  return case_names(spec_from(R"({"benchmarks": [)" + entry + "]}"));
}

TEST(SpecFile, AnEntryStandsForEveryCombinationThatMakesSense) {
  EXPECT_THAT(cases_of_entry(R"({"benchmark": ["h2d", "d2d", "square"], "method": "naive",
                                 "memory": ["pageable", "pinned"], "type": ["f32", "c64"]})"),
              ElementsAre("h2d/pageable/api/256MiB", "h2d/pinned/api/256MiB", "d2d/api/512MiB",
                          "square/naive/f32/512MiB", "square/naive/c64/512MiB"));
}

TEST(SpecFile, DefaultsFollowTheBenchmarkAndItsMethod) {
  EXPECT_THAT(
      cases_of_entry(
          R"({"benchmark": ["launch", "chase", "read", "round_trip", "p2p"], "memory": ["pinned", "device"]})"),
      ElementsAre("launch", "chase/pinned/2MiB", "chase/device/512MiB", "read/512MiB",
                  "round_trip/pinned/serial/f32/256MiB", "p2p/api/256MiB"));
  EXPECT_THAT(cases_of_entry(R"({"benchmark": "h2d", "method": ["api", "staged"]})"),
              ElementsAre("h2d/pinned/api/256MiB", "h2d/pageable/staged/256MiB"));
  EXPECT_THAT(cases_of_entry(
                  R"({"benchmark": "h2d", "method": "staged", "memory": ["pinned", "pageable"]})"),
              ElementsAre("h2d/pageable/staged/256MiB"));
}

TEST(SpecFile, ReadsOffsetsNodesAndTogether) {
  EXPECT_THAT(
      cases_of_entry(
          R"({"benchmark": ["d2h", "p2p"], "size": 8, "offset": [0, "1KiB"], "numa": 1, "together": true})"),
      ElementsAre("d2h/pinned/api/8B/numa=1/together=true",
                  "d2h/pinned/api/8B/numa=1/offset=1024/together=true", "p2p/api/8B/numa=1"));
}

TEST(SpecFile, ExpandsRanges) {
  EXPECT_THAT(cases_of_entry(R"({"benchmark": "d2d", "size": [
                                   {"from": "1KiB", "to": "16KiB", "times": 4},
                                   {"from": 10, "to": 35, "step": 10}, "1M..3M"]})"),
              ElementsAre("d2d/api/1KiB", "d2d/api/4KiB", "d2d/api/16KiB", "d2d/api/10B",
                          "d2d/api/20B", "d2d/api/30B", "d2d/api/1MiB", "d2d/api/2MiB"));
}

TEST(SpecFile, LeavesOutSizesThatSplitAnElement) {
  EXPECT_THAT(cases_of_entry(R"({"benchmark": "square", "type": ["f32", "f64"], "size": "1..8"})"),
              ElementsAre("square/tuned/f32/4B", "square/tuned/f32/8B", "square/tuned/f64/8B"));
}

TEST(SpecFile, ReadsTheSameAsPeopleTypeAndSaveIt) {
  const std::string clean =
      R"({"name": "a,]// é", "rounds": 2, "benchmarks": [{"benchmark": "h2d", "size": "1MiB"}]})";
  const std::string typed =
      "// one, ]\r\n{\"Name\": \"a,]// é\", \"rounds\": \"2\", /* \" */\r\n"
      "\"benchmarks\": [{\"benchmark\": [\" H2D \",], \"size\": \"1 mib\", \"type\": null, // "
      "two\r\n},],}\r\n";
  const std::u16string wide =
      uR"({"name": "a,]// é", "rounds": 2.0, "benchmarks": {"benchmark": "h2d", "size": 1048576}})";
  std::string little_endian = "\xFF\xFE";
  std::string big_endian;
  for (const char16_t unit : wide) {
    little_endian += {static_cast<char>(unit), '\0'};
    big_endian += {'\0', static_cast<char>(unit)};
  }
  for (const std::string& saved : {typed, "\xEF\xBB\xBF" + clean, little_endian, big_endian}) {
    EXPECT_EQ(spec_to_text(spec_from(to_utf8(saved))), spec_to_text(spec_from(clean)));
  }
}

TEST(SpecFile, ErrorsGiveTheFileThePlaceAndTheRemedy) {
  const std::vector<std::pair<std::string, std::string>> errors{
      {R"({"benchmark": "h2d", "sise": 4})",
       R"(my.json:3: benchmarks[1].sise: unknown key "sise"; the nearest is "size")"},
      {R"({"benchmark": "h2d", "size": 4, "size": 8})",
       R"(my.json:3: benchmarks[1].size: the key "size" is repeated)"},
      {R"({"benchmark": "h2d", "size": 4, "Size": 8})", R"(the key "size" is repeated)"},
      {"{\"benchmark\": [\"h2d\",\n\"sqaure\"]}",
       R"(my.json:4: benchmarks[1].benchmark[1]: unknown benchmark "sqaure"; the nearest is "square")"},
      {R"({"benchmark": "d2d", "memory": "pinned"})",
       R"(memory "pinned" fits none of the benchmarks (d2d); remove it, or use it with h2d or d2h)"},
      {R"({"size": 4})", R"(my.json:3: benchmarks[1]: "benchmark" is missing)"},
      {R"({"benchmark": []})", "the list is empty"},
      {R"({"benchmark": "d2d", "size": [[1]]})", "expected a name or a number"},
      {R"("d2d")", "expected an object"},
      {R"({"benchmark": "square", "size": 1001})", "use a multiple of 4 bytes"},
      {R"({"benchmark": "d2d", "size": {"from": 8, "to": 4}})", "put the smaller size first"},
      {R"({"benchmark": "d2d", "size": {"from": 1, "to": 4, "times": 1}})", "more than 1"},
      {R"({"benchmark": "d2d", "size": {"from": 1, "to": 4, "times": 2, "step": 1}})", "not both"},
      {R"({"benchmark": "d2d", "size": {"from": 1, "to": "1TiB", "step": 1}})", "limit is 20000"},
      {R"({"benchmark": "d2d", "size": {"from": 1, "to": 9, "times": 1.00001}})", "limit is 20000"},
      {R"({"benchmark": "d2d", "expect": {"min_gbps": 1}})", R"(nearest is "min_gb_per_s")"},
      {R"({"benchmark": "d2d", "expect": {"max_seconds": -1}})", "not a number above 0"},
      {R"({"benchmark": "d2d", "expect": {"min_gb_per_s": null}})", "null is no value here"},
      {R"({"benchmark": "d2d", "expect": {}})", "expects nothing"},
      {R"({"benchmark": ["d2d", "square"], "size": 7, "expect": {"max_seconds": 1}})",
       "would go unchecked"},
      {R"({"benchmark": "launch", "size": 8})", "fits none"},
      {R"({"benchmark": "d2d", "offset": 8})", "fits none"},
      {R"({"benchmark": "h2d", "memory": "device"})", "use it with chase"},
      {R"({"benchmark": "h2d", "offset": -1})", "at least 0B"},
      {R"({"benchmark": "h2d", "numa": "far"})", "or give a number"},
      {R"({"benchmark": "h2d", "method": "staged", "memory": "pinned"})", "for pageable memory"},
      {R"({"benchmark": "chase", "size": 1000})", "multiple of 128"},
      {R"({"benchmark" "d2d"})", "my.json:3: not valid JSON"},
      {std::string(100'000, '['), "at most 32 deep"}};
  for (const auto& error : errors) {
    EXPECT_THAT([&] { cases_of_entry("\n{\"benchmark\": \"d2d\"},\n" + error.first); },
                is_refused_with(error.second));
  }
  EXPECT_THAT([] { spec_from("{}"); }, is_refused_with(R"("benchmarks" is missing)"));
  EXPECT_THAT([] { spec_from(""); }, is_refused_with("not valid JSON"));
}

TEST(SpecFile, TheResolvedSpecOfAReportRepeatsTheSameWork) {
  const std::array specs{
      spec_from(
          R"({"devices": "cuda:1", "rounds": 5, "benchmarks": [{"benchmark": ["d2h", "square"],
                    "size": [7, 8], "wait": "each", "expect": {"max_seconds": 0.5}}]})"),
      spec_from(R"({"timeout": 90, "benchmarks": [{"benchmark": "d2d"}]})")};
  const Spec merged = merge(specs);
  const Json report{{"format", "gpubench-report"},
                    {"format_version", 1},
                    {"new", 1},
                    {"spec", parse_json(spec_to_text(merged))}};
  const Spec again = spec_from(report.dump());
  EXPECT_EQ(case_names(again), case_names(merged));
  EXPECT_EQ(again.rounds, 5);
  EXPECT_EQ(again.timeout_seconds, 90);
  EXPECT_THAT(again.entries.front().devices, ElementsAre(Selector::parse("cuda:1")));
  EXPECT_EQ(again.entries.front().expect, Expectation{.max_seconds = 0.5});
  EXPECT_TRUE(again.entries.back().devices.empty());
}

TEST(SpecFile, ANewerReportIsRefusedByName) {
  EXPECT_THAT(
      [] { spec_from(R"({"format": "gpubench-report", "format_version": 2, "spec": {}})"); },
      is_refused_with("format_version 2 is newer"));
}

}  // namespace
}  // namespace gpubench::test
