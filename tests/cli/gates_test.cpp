#include "base/json.hpp"
#include "report/json.hpp"
#include "sandbox.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Gates : public Sandbox {
 protected:
  void save(const std::string& file, const Report& report) const {
    folder.write(file, to_json_text(report));
  }

  // With its h2d slower by that factor.
  void save(const std::string& file, const std::string& host, double factor = 1) const {
    Report report = healthy_report(host);
    slow_down(report.record.results[0], factor);
    save(file, report);
  }

  void save_fleet() const {
    for (const std::string host : {"a", "b", "c"}) {
      save("all/" + host + ".json", host);
    }
  }
};

TEST_F(Gates, CompareFailsOnlyOnASlowdown) {
  save("old.json", "a");
  save("new.json", "b", 1.25);
  const Ending slower = run("compare old.json new.json");
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_EQ(slower.err, "");
  EXPECT_EQ(slower.out, R"(FAIL b: cuda:0 (0000:01:00.0): 1 slower, 1 same

b at 2026-12-25T10:00:00Z against a at 2026-12-25T10:00:00Z

Cases
  device  case                     baseline         new  change      95% interval  tolerance  verdict
  cuda:0  h2d/pinned/api/256MiB  53.69 GB/s  42.95 GB/s  -20.0%  -20.2% to -19.8%         8%  slower

What differs
        baseline  new
  host  a         b

Notes
  a loss of up to 3% could have gone unseen in cuda:0 d2d/api/256MiB
)");
  EXPECT_THAT(run("compare old.json new.json --all").out, ContainsRegex("d2d/api/256MiB .* same"));
  EXPECT_EQ(run("compare old.json new.json --tolerance h2d=25 --tolerance 1").exit_code, 0);
  EXPECT_EQ(run("compare old.json new.json --tolerance d2d=25").exit_code, 1);
  EXPECT_EQ(run("compare new.json old.json").exit_code, 0);
  EXPECT_EQ(run("compare old.json new.json --tolerance 25%").exit_code, 0);
  const Json row =
      Json::parse(run("compare old.json new.json --format json").out)["comparisons"][0];
  EXPECT_EQ(row["device"], "cuda:0");
  EXPECT_EQ(row.at("peer"), nullptr);
  EXPECT_EQ(row["case"], "h2d/pinned/api/256MiB");
  EXPECT_EQ(row["verdict"], "slower");
  EXPECT_NEAR(row["change_percent"].get<double>(), -20, 1e-9);
}

TEST_F(Gates, AnInconclusiveCaseFailsOnlyUnderStrict) {
  Report noisy = healthy_report("a");
  noisy.record.results[0].rounds = {{0.005}, {0.006}, {0.007}};
  noisy.record.results[1].rounds = {{d2d_seconds * 1.05}};
  save("old.json", "a");
  save("new.json", noisy);
  const Ending lenient = run("compare old.json new.json");
  EXPECT_EQ(lenient.exit_code, 0);
  EXPECT_THAT(lenient.out, ContainsRegex("inconclusive +too noisy; about [0-9]+ rounds"));
  EXPECT_THAT(lenient.out, HasSubstr("one round cannot tell"));
  EXPECT_THAT(run("compare old.json new.json --format junit").out, HasSubstr("skipped=\"2\""));
  EXPECT_EQ(run("compare old.json new.json --strict").exit_code, 1);
}

TEST_F(Gates, ANewReportInTheBaselinesFolderDoesNotVouchForItself) {
  save("all/old.json", "a");
  save("all/new.json", "a", 1.25);
  folder.write("all/._old.json", "not a report");
  EXPECT_EQ(run("compare all ./all/new.json").exit_code, 1);
}

TEST_F(Gates, BadArgumentsAreExitTwo) {
  save("a.json", "a");
  folder.write("empty/notes.txt", "");
  const std::map<std::string, std::string> messages{
      {"compare a.json", "one NEW report"},
      {"compare a.json empty", "empty has no report"},
      {"compare a.json b.json", "cannot read b.json"},
      {"compare empty a.json", "--if-no-baseline pass"},
      {"compare emtpy a.json --if-no-baseline pass", "cannot read emtpy"},
      {"compare a.json a.json --if-no-baseline skip", "fail, pass"},
      {"compare a.json a.json --since yesterday", "like 2026-12-01"},
      {"fleet a.json --ignore link_narow", "\"link_narrow\""},
      {"fleet a.json --hosts 'n[2-1]'", "like node[01-16,20]"},
      {"compare a.json a.json --tolerance -1", "--tolerance"},
      {"compare a.json a.json --tolerance 2,5", "like 5 or 2.5"},
      {"compare a.json a.json --format csv", "junit"},
      {"compare a.json a.json --strikt", "\"--strict\""},
      {"fleet", "see gpubench fleet --help"},
      {"fleet empty", "no .json file in empty"},
      {"fleet a.json --hosts 0", "--hosts"},
      {"fleet a.json --hosts nodes.txt", "cannot read nodes.txt"}};
  for (const auto& [arguments, message] : messages) {
    const Ending ending = run(arguments);
    EXPECT_EQ(ending.exit_code, 2) << arguments;
    EXPECT_THAT(ending.err, HasSubstr(message));
    EXPECT_EQ(ending.out, "");
  }
}

TEST_F(Gates, FleetGivesAHostOneLine) {
  for (const std::string host : {"a", "b", "c"}) {
    Report report = healthy_report(host);
    report.record.devices.push_back(gpu(host, 0, "opencl"));
    report.record.results.push_back(measured("opencl:0", d2d(large), d2d_seconds));
    slow_down(report.record.results[1], host == "b" ? 1.25 : 1);
    slow_down(report.record.results[2], host == "b" ? 1.25 : 1);
    save("all/" + host + ".json", report);
  }
  const Ending ending = run("fleet all");
  EXPECT_EQ(ending.exit_code, 1);
  EXPECT_THAT(ending.out, testing::StartsWith("FAIL: 1 host (b)\n"));
  EXPECT_THAT(ending.out, HasSubstr("  b     cuda:0  0000:01:00.0  GPU-b-0  d2d/api/256MiB -20.0% "
                                    "(2147 GB/s against 2684 GB/s) (and 1 more)\n"));
  const Json outlier = Json::parse(run("fleet all --format json").out)["outliers"][0];
  EXPECT_EQ(outlier["host"], "b");
  EXPECT_EQ(outlier["device"], "cuda:0");
  EXPECT_EQ(outlier.at("peer"), nullptr);
  EXPECT_EQ(outlier["case"], "d2d/api/256MiB");
}

TEST_F(Gates, FleetCountsTheHosts) {
  save_fleet();
  folder.write("hosts.txt",
               "\xEF\xBB\xBF"
               "a\r\nb\r\nd\r\n");
  folder.write("none/notes.txt", "");
  EXPECT_EQ(run("fleet all all/a.json --hosts 3").exit_code, 0);
  EXPECT_THAT(run("fleet all --hosts hosts.txt").out, ContainsRegex("d +- +- +- +no report"));
  EXPECT_EQ(run("fleet none --hosts 3").exit_code, 1);
  const Ending missing = run("fleet all --hosts 'x[8-9],a' --format hosts");
  EXPECT_EQ(missing.out, "x8\nx9\n");
  EXPECT_EQ(missing.exit_code, 1);
  const Ending unnamed = run("fleet all --hosts 4 --format hosts");
  EXPECT_EQ(unnamed.out, "");
  EXPECT_THAT(unnamed.err, HasSubstr("no report from 1 of 4 hosts"));
  EXPECT_EQ(run("fleet all --hosts 3 --since 2026-12-25").exit_code, 0);
  EXPECT_EQ(run("fleet all --hosts 3 --since 2026-12-25T10:00:01Z --format hosts").out,
            "a\nb\nc\n");
}

TEST_F(Gates, AnUnreadableReportIsNamedAndTheRestAreJudged) {
  save_fleet();
  save("all/d.json", "d", 2);
  folder.write("all/cut.json", R"({"format": "gpu)");
  for (const std::string command : {"fleet all", "compare all all/d.json"}) {
    const Ending ending = run(command);
    EXPECT_EQ(ending.exit_code, 2);
    EXPECT_THAT(ending.err, HasSubstr("all/cut.json:1"));
    EXPECT_THAT(ending.out, HasSubstr("-50.0%"));
    EXPECT_THAT(run(command + " --format junit").out, HasSubstr(R"(failures="1" errors="1")"));
  }
}

TEST_F(Gates, NamesStayText) {
  const std::string name = "<b>\"&|*\x1B\xEF\xBF\xBF]]>http://x";
  save_fleet();
  Report report = healthy_report(name);
  report.labels[name] = report.record.devices[0].name = name;
  fail(report.record.results[0]);
  save("all/odd.json", report);
  for (const std::string command : {"fleet all", "compare all/a.json all/odd.json"}) {
    const std::string junit = run(command + " --format junit").out;
    EXPECT_THAT(junit, HasSubstr("&#60;b&#62;&#34;&#38;|* \uFFFD]]&#62;"));
    EXPECT_THAT(junit, Not(HasSubstr("<b>")));
    const std::string markdown = run(command + " --format markdown").out;
    EXPECT_THAT(markdown, HasSubstr(R"(\<b\>"\&\|\* )"));
    EXPECT_THAT(markdown, Not(HasSubstr("http://")));
    EXPECT_THAT(run(command).out, Not(HasSubstr("\x1B")));
  }
  EXPECT_THAT(run("fleet all --format hosts").out, Not(HasSubstr("\x1B")));
  EXPECT_THAT(run("fleet all --format html").out, Not(HasSubstr("<b>")));
}

TEST_F(Gates, JunitTestsHaveUniqueNames) {
  Report broken = healthy_report("a");
  for (const Code code : {Code::driver_failed, Code::driver_mismatch, Code::tool_failed}) {
    broken.record.findings.push_back({.code = code, .severity = Severity::error});
  }
  save("a.json", broken);
  EXPECT_THAT(run("compare a.json a.json --format junit").out,
              ContainsRegex(R"x("the machine".*"the machine \(2\)".*"the machine \(3\)")x"));
}

TEST_F(Gates, AFirstRunPassesWithoutABaselineOnlyIfAskedAndHealthy) {
  folder.write("none/notes.txt", "");
  save("new.json", "a");
  const Ending refused = run("compare none new.json --format junit");
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.out, HasSubstr(R"(errors="1")"));
  for (const std::string format : {"table", "json", "markdown", "junit"}) {
    const Ending first = run("compare none new.json --if-no-baseline pass --format " + format);
    EXPECT_EQ(first.exit_code, 0);
    EXPECT_THAT(first.out, HasSubstr("only the rules of check judge"));
  }
  Report narrow = healthy_report("a");
  narrow.record.devices[0].facts.link_width = 4;
  slow_down(narrow.record.results[0], 4);
  save("new.json", narrow);
  EXPECT_EQ(run("compare none new.json").exit_code, 1);
  EXPECT_EQ(run("compare none new.json --if-no-baseline pass").exit_code, 1);
  EXPECT_EQ(run("compare none new.json --if-no-baseline pass --ignore link_narrow").exit_code, 0);
}

TEST_F(Gates, OneBadCardOfEightTakesAFewLinesAndIsNamedFirst) {
  for (const std::string host : {"a", "b", "c"}) {
    save("all/" + host + ".json", noisy_node(host));
  }
  Report bad = noisy_node("d");
  slow_down(bad, 3,
            [](const Result& row) { return row.device == "cuda:3" || row.peer == "cuda:3"; });
  save("bad.json", bad);
  bad = noisy_node("d");
  remove_gpu(bad, 3);
  save("lost.json", bad);
  for (const std::string command :
       {"compare all bad.json", "compare all/a.json bad.json", "compare all lost.json",
        "fleet all bad.json", "fleet all lost.json"}) {
    for (const std::string format : {" --format table", " --format markdown"}) {
      const std::string out = run(command + format).out;
      EXPECT_LE(std::ranges::count(out, '\n'), 40) << out;
      EXPECT_THAT(out, HasSubstr("0000:04:00.0"));
      EXPECT_THAT(split(out, '\n').front(),
                  ContainsRegex(command.starts_with("fleet") ? "FAIL: 1 host .d."
                                                             : "FAIL d: [a-z ]*cuda:3 [^,]*:"));
    }
  }
}

TEST_F(Gates, TheFleetsPageMarksTheOutliersInEachCasesDistribution) {
  save_fleet();
  save("all/d.json", "d", 1.25);
  const Ending ending = run("fleet all --format html");
  EXPECT_EQ(ending.exit_code, 1);
  EXPECT_THAT(ending.out,
              ContainsRegex("FAIL: 1 host .*<h3>h2d/pinned/api/256MiB</h3>.*<h3>d2d/api"));
  EXPECT_THAT(ending.out,
              ContainsRegex(R"(<rect class="outlier" x="0"[^>]*><title>d cuda:0 .42.95 GB/s)"));
}

TEST_F(Gates, TakeWhatRunSaves) {
  use_fake_gpu();
  ASSERT_EQ(run("--output new.json").exit_code, 0);
  EXPECT_THAT(run("compare new.json new.json").out, HasSubstr(": 6 same"));
  const Ending apis = run("compare " REFERENCE_REPORT " --map cuda=opencl --format json");
  EXPECT_EQ(Json::parse(apis.out)["comparisons"].size(), 6);
}

}  // namespace
}  // namespace gpubench::test
