#include <fmt/format.h>

#include "base/json.hpp"
#include "output/formats/csv.hpp"
#include "output/formats/markdown.hpp"
#include "output/formats/table.hpp"
#include "output/summary.hpp"
#include "report/json.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Report report_with(const std::string& device_name) {
  return {
      .started = 1'798'192'800,
      .complete = true,
      .host = {.name = "node17"},
      .record = {.devices = {{.backend = "cuda", .name = device_name, .cache_bytes = 4'000'000}},
                 .results = {{.device = "cuda:0",
                              .work = d2d(1'000'000),
                              .status = Status::ok,
                              .verified = true,
                              .rounds = {{0.25}, {0.5}, {0.75}}},
                             {.device = "cuda:0",
                              .work = transfer(Benchmark::h2d, 1024),
                              .status = Status::skipped,
                              .reason = "no room"}}}};
}

std::string table_of(const Report& report) {
  return to_table(Document{.sections = result_sections(report, {})}, false);
}

TEST(Formats, JsonRowsAreFlatAndHaveNullForWhatIsUnknown) {
  const Json report = Json::parse(to_json_text(report_with("A")));
  EXPECT_EQ(report["started"], "2026-12-25T10:00:00Z");
  EXPECT_EQ(report["labels"], Json::object());
  EXPECT_EQ(report["results"], Json::parse(R"([
    {"host": "node17", "device": "cuda:0", "device_name": "A", "backend": "cuda", "peer": null,
     "case": "d2d/api/1000000B", "benchmark": "d2d", "memory": null, "method": "api", "type": null,
     "wait": "batch", "clock": "host", "numa": "near", "offset": null, "together": false,
     "pattern": null, "piece": null, "pitch": null, "queues": 1,
     "bytes": 1000000, "traffic_bytes": 2000000, "fits_in_cache": true, "status": "ok",
     "reason": null, "verified": true, "seconds": 0.5, "gb_per_s": 0.004, "noise_percent": 50.0,
     "percent_of_limit": null, "forward_gb_per_s": null,
     "reverse_gb_per_s": null, "together_gb_per_s": null, "direct_peer_access": null,
     "huge_pages_granted": null, "host_numa_nodes": null, "together_devices": null, "starved": false, "tool": null,
     "bus_gb_per_s": null, "hosts": null, "rounding_percent": null,
     "step": null, "peer_host": null, "transport": null, "threads": null,
     "rounds": [[0.25], [0.5], [0.75]]},
    {"host": "node17", "device": "cuda:0", "device_name": "A", "backend": "cuda", "peer": null,
     "case": "h2d/pinned/api/1KiB", "benchmark": "h2d", "memory": "pinned", "method": "api",
     "type": null, "wait": "batch", "clock": "host", "numa": "near", "offset": 0, "together": false,
     "pattern": null, "piece": null, "pitch": null, "queues": 1,
     "bytes": 1024, "traffic_bytes": 1024, "fits_in_cache": null, "status": "skipped",
     "reason": "no room", "verified": null, "seconds": null, "gb_per_s": null,
     "noise_percent": null, "percent_of_limit": null, "forward_gb_per_s": null,
     "reverse_gb_per_s": null, "together_gb_per_s": null, "direct_peer_access": null,
     "huge_pages_granted": null, "host_numa_nodes": null, "together_devices": null, "starved": false, "tool": null,
     "bus_gb_per_s": null, "hosts": null, "rounding_percent": null,
     "step": null, "peer_host": null, "transport": null, "threads": null,
     "rounds": []}])"));
}

TEST(Formats, TableLinesUpFiguresAndGivesReasons) {
  EXPECT_EQ(table_of(report_with("A")),
            "cuda:0  A\n"
            "  case                     GB/s      time  noise\n"
            "  d2d/api/1000000B     0.004000  500.0 ms  50.0%  fits in the cache\n"
            "  h2d/pinned/api/1KiB         -         -      -  skipped: no room\n");
}

TEST(Formats, ALatencyHasNoRateAndALaunchNoSize) {
  Report report = report_with("A");
  report.record.results[0].work = {.benchmark = Benchmark::launch, .wait = Wait::each};
  const Json row = Json::parse(to_json_text(report))["results"][0];
  EXPECT_EQ(row["case"], "launch");
  EXPECT_EQ(row["gb_per_s"], nullptr);
  EXPECT_EQ(row["bytes"], nullptr);
  EXPECT_EQ(row["traffic_bytes"], 0);
  EXPECT_THAT(table_of(report), testing::ContainsRegex("launch +- +500.0 ms"));
}

TEST(Formats, TheExtrasReachTableAndCsv) {
  Report report = report_with("A");
  report.record.results[0].extras = {.forward_gb_per_s = 25,
                                     .reverse_gb_per_s = 35,
                                     .huge_pages_granted = false,
                                     .host_numa_nodes = {0, 1}};
  EXPECT_THAT(table_of(report), HasSubstr("25.00 up, 35.00 down; huge pages were not granted"));
  EXPECT_THAT(to_csv({&report, 1}), HasSubstr(",25.0,35.0,,,false,\"[0,1]\",,,false,,"));
}

TEST(Formats, TableSaysThatACpusTransfersAreCopies) {
  Report report = report_with("A");
  report.record.devices[0].kind = DeviceKind::cpu;
  EXPECT_THAT(table_of(report), HasSubstr("plain memory copies"));
}

TEST(Formats, CsvHasTheRowsColumnsAndTheLabels) {
  Report report = report_with("A");
  report.labels = {{"rack", "7"}};
  report.record.devices[0].uuid = "GPU-1";
  report.record.devices[0].pci = "0000:5d:00.0";
  report.record.devices[0].driver = "580.1";
  const auto lines = split(to_csv({&report, 1}), '\n');
  ASSERT_EQ(lines.size(), 4);
  EXPECT_THAT(lines[0], testing::MatchesRegex(
                            "host,device,.*,together_devices,label_rack,tool,starved,pattern,"
                            "uuid,pci,driver,started,bus_gb_per_s,hosts,rounding_percent,step,peer_"
                            "host,transport,piece,pitch,queues,threads,slowest_round_seconds,"
                            "slowest_round_gb_per_s,fastest_round_seconds,fastest_round_gb_per_s"));
  EXPECT_EQ(
      lines[1],
      "node17,cuda:0,A,cuda,,d2d/api/1000000B,d2d,,api,,batch,host,near,,false,1000000,2000000,"
      "true,ok,,true,0.5,0.004,50.0,,,,,,,,,7,,false,,GPU-1,0000:5d:00.0,580.1,"
      "2026-12-25T10:00:00Z,,,,,,,,,1,,0.75,0.0026666666666666666,0.25,0.008");
}

TEST(Formats, TextStaysText) {
  const Report report = report_with("=A(\"x\",1)|<b>*\n\x1B[2J");
  EXPECT_THAT(to_csv({&report, 1}), HasSubstr(",\"'=A(\"\"x\"\",1)|<b>*\n [2J\","));
  EXPECT_THAT(to_markdown(summarize(report)),
              HasSubstr("### cuda:0  =A(\"x\",1)\\|\\<b\\>\\*  \\[2J\n"));
  EXPECT_THAT(table_of(report), Not(HasSubstr("\x1B")));
}

TEST(Formats, ControlsAndDirectionsBecomeSpacesAndOtherLettersStay) {
  for (const char32_t code :
       std::u32string{U"\x01\t\r\x1F\x7F\x80\x85\x9B\x9F\x61C\x200E\x200F\x2028\x2029"
                      U"\x202A\x202B\x202C\x202D\x202E\x2066\x2067\x2068\x2069"}) {
    const std::string quoted = fmt::format(R"("a\u{:04x}b")", static_cast<unsigned>(code));
    const Json name = Json::parse(quoted);
    EXPECT_EQ(printable(name.get<std::string>()), "a b") << quoted;
    EXPECT_THAT(to_text(name), testing::MatchesRegex(R"("a\\[tru][0-9a-f]*b")"));
    EXPECT_EQ(Json::parse(to_text(name)), name);
  }
  EXPECT_EQ(printable("nœud ě 節点 שלום 😀"), "nœud ě 節点 שלום 😀");
  EXPECT_EQ(printable("a\x9B[2J\xE2\x80"), "a\uFFFD[2J\uFFFD");
}

// As cmark-gfm 0.29 reads them with its extension autolink, none of these is a link.
TEST(Formats, MarkdownHasNoLinks) {
  EXPECT_EQ(to_markdown_item("ops@example.com"), "- ops@<!-- -->example.com\n");
  EXPECT_EQ(to_markdown_item("@ops mailto:a@b.org"), "- @<!-- -->ops mailto:a@<!-- -->b.org\n");
  EXPECT_EQ(to_markdown_item("https://a.org www.a.org"), "- https:\\//a.org www\\.a.org\n");
  EXPECT_EQ(to_markdown_item("\x01- a"), "- \\- a\n");
}

}  // namespace
}  // namespace gpubench::test
