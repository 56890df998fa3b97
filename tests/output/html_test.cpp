#include "analysis/findings/diagnose.hpp"
#include "output/html/page.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string page_of(std::span<const Report> reports) {
  std::vector<CheckView> checks;
  for (const Report& report : reports) {
    checks.push_back({.report = &report, .judgement = judge(report)});
  }
  return to_html(checks);
}

Report with_sweep(const std::string& host, double gb_per_s = 50) {
  Report report = with_peer_copies(healthy_report(host, 2));
  for (const std::uint64_t bytes : {1U << 12U, 1U << 18U, 1U << 24U, 1U << 30U}) {
    report.record.results.push_back(measured("cuda:0", transfer(Benchmark::d2h, bytes),
                                             1e-5 + (static_cast<double>(bytes) / gb_per_s / 1e9)));
  }
  return report;
}

TEST(Html, HasEveryPartWithTheFindingsFirstAndFetchesNothing) {
  Report report = with_sweep("a");
  report.record.devices[1].facts.link_width = 8;
  add_missing_diagnoses(report);
  const std::string page = page_of({&report, 1});
  EXPECT_THAT(page,
              ContainsRegex("<h1>2 × H100.*link_narrow.*Against the limit.*>85%<.*By size.*"
                            "<svg.*limit 63.0.*10.00 µs.*49.98 GB/s.*class=\"heat\".*>.268<"));
  EXPECT_THAT(page, Not(ContainsRegex("<script|<link|src=|href=|url[(]|@import|http:|https:")));
  EXPECT_THAT(page, Not(ContainsRegex("[^a-z](nan|inf)[^a-z]")));
}

TEST(Html, OpensWithTheVerdictAndIsNotGreenForANodeThatFailsItsCheck) {
  Report report = healthy_report("a", 4);
  EXPECT_THAT(page_of({&report, 1}), ContainsRegex("verdict fine.><h3>PASS a: 4 x H100.*Findings"));
  // No finding of the report tells of this.
  slow_down(report.record.results[2], 1.4);
  EXPECT_THAT(page_of({&report, 1}),
              testing::AllOf(ContainsRegex("verdict error.><h3>FAIL a: cuda:1 .*behind_siblings"),
                             Not(HasSubstr("No warning"))));
}

TEST(Html, NamesTheLinesThatFallBehindACrowd) {
  std::vector<Report> reports;
  reports.reserve(20);
  for (int node = 0; node < 20; ++node) {
    reports.push_back(with_sweep("n" + std::to_string(node), node == 13 ? 25 : 50));
  }
  EXPECT_THAT(page_of(reports), HasSubstr(">Slower than others of their model: H100, n13 cuda:0<"));
}

TEST(Html, MarksTheBarsOfSlowAndFailedDevices) {
  std::vector reports{healthy_report("a.example.org"), healthy_report("b.example.org")};
  slow_down(reports[0].record.results[1], 2);
  fail(reports[1].record.results[0]);
  const std::string page = page_of(reports);
  EXPECT_THAT(page, ContainsRegex("bar suspect[^\n]*>H100, a cuda:0<[^\n]*>40%<"));
  EXPECT_THAT(page, ContainsRegex("bar suspect[^\n]*>H100, b cuda:0<[^\n]*>failed<"));
}

TEST(Html, DoesNotCallABrokenRunFine) {
  const Report healthy = healthy_report("a");
  EXPECT_THAT(page_of({&healthy, 1}), HasSubstr("No warning"));
  Report broken = healthy;
  fail(broken.record.results[0]);
  EXPECT_THAT(page_of({&broken, 1}), Not(HasSubstr("No warning")));
  const Report unfinished;
  EXPECT_THAT(page_of({&unfinished, 1}), HasSubstr("did not finish"));
}

TEST(Html, BytesThatAreNotUtf8AreReplaced) {
  const Report report = with_sweep("caf\xE9 \xEF\xBF\xBF");
  EXPECT_THAT(page_of({&report, 1}),
              testing::AllOf(HasSubstr("caf\uFFFD \uFFFD"), Not(HasSubstr("\xE9"))));
}

TEST(Html, TextStaysText) {
  const std::string text = "\"'><xmp>";
  Report report = with_sweep(text);
  report.version = report.host.os = report.labels[text] = text;
  report.record.devices[0].name = text;
  report.record.devices[0].facts.virtualization = report.record.devices[0].uuid = text;
  report.record.findings = {
      {.code = FindingCode::named(text), .device = text, .message = text},
      {.code = Code::noisy, .device = text, .evidence = text, .remedy = text}};
  for (Result later : std::vector{report.record.results}) {
    later.unknown = {.name = text + later.name(), .traffic_bytes = later.traffic()};
    later.work.reset();
    report.record.results.push_back(later);
  }
  fail(report.record.results[4]);
  report.record.results[4].reason = text;
  for (const std::size_t copies : {1U, 8U}) {
    const std::string page = page_of(std::vector(copies, report));
    EXPECT_THAT(page, Not(ContainsRegex("<xmp|\"'")));
    EXPECT_THAT(page, HasSubstr("&#34;&#39;&#62;&#60;xmp&#62;"));
  }
}

}  // namespace
}  // namespace gpubench::test
