#include "report/json.hpp"
#include "sandbox.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Sharing : public Sandbox {
 protected:
  Sharing() {
    const std::string uuid = "GPU-5ec2e75e-c2e7-4ec2-8e75-ec2e75ec2e75";
    Report report = healthy_report("secret17.corp.example", 2);
    report.record.devices[0].uuid = uuid;
    report.labels = {{"rack", "secret-rack"}};
    report.host.environment = {{"CUDA_VISIBLE_DEVICES", "GPU-5ec2e75e,GPU-5ec2e7ff"}};
    report.spec = R"({"name": "for secret17", "devices": ["GPU-5ec2e75e", "cuda:1"]})";
    fail(report.record.results[0]);
    report.record.results[0].reason =
        "SECRET17: " + uuid +
        " lost secret18-ib, mysecret17 and nfs.corp.example at fe80::5ec2:1 and 10.20.30.40.";
    report.record.findings.push_back(
        {.code = Code::network_slow, .message = "its path to secretive is slow"});
    folder.write("secret17.json", to_json_text(report));
  }

  static void expect_no_name(const std::string& text) {
    for (const char* name : {"secret", "corp", "5ec2", "10.20.30"}) {
      EXPECT_THAT(normalized(text), Not(HasSubstr(name)));
    }
  }
};

TEST_F(Sharing, NoFormatNamesAHostOrACard) {
  for (const std::string command :
       {"show --format table", "show --format json", "show --format csv", "show --format html",
        "show --format markdown", "show --format prometheus", "show --device GPU-5ec2e75e",
        "show --side-by-side secret17.json", "check", "check --format json", "check --format junit",
        "check --format nagios", "check --format prometheus", "check --like secret17.json"}) {
    SCOPED_TRACE(command);
    const Ending named = run(command + " secret17.json");
    const Ending anonymous = run(command + " secret17.json --anonymous");
    EXPECT_EQ(anonymous.exit_code, named.exit_code);
    EXPECT_NE(anonymous.out, "");
    expect_no_name(anonymous.out);
  }
}

TEST_F(Sharing, TheAnonymousReportKeepsItsFiguresItsVerdictAndWhichCardIsWhich) {
  const std::string text = run("show secret17.json --anonymous --format json").out;
  folder.write("posted.json", text);
  const Json posted = Json::parse(text);
  const Json original = Json::parse(run("show secret17.json --format json").out);
  EXPECT_EQ(posted["results"][1]["rounds"], original["results"][1]["rounds"]);
  EXPECT_EQ(posted["spec"]["devices"][0], posted["devices"][0]["uuid"]);
  EXPECT_NE(posted["devices"][0]["uuid"], posted["devices"][1]["uuid"]);
  EXPECT_EQ(run("check posted.json").exit_code, run("check secret17.json").exit_code);
}

TEST_F(Sharing, ReportsThatWereMadeAnonymousApartAreNotOneMachine) {
  folder.write("other.json", to_json_text(healthy_report("other")));
  const auto host_of = [&](const std::string& file) {
    return Json::parse(run("show --anonymous --format json " + file).out)["host"]["name"];
  };
  EXPECT_NE(host_of("other.json"), host_of("secret17.json"));
}

TEST_F(Sharing, JsonIsTheWholeReportOfARun) {
  use_fake_gpu();
  const std::string report = run("run sweep --rounds 1 --format json --output r.json").out;
  EXPECT_EQ(run("show r.json --format json").out, report);
  EXPECT_EQ(Json::parse(report)["sweeps"][0]["case"], "h2d/pinned/api");
  EXPECT_THAT(run("show r.json secret17.json --format json").err, HasSubstr("one whole report"));
  EXPECT_THAT(run("check --anonymous --output r.json").err, HasSubstr("show REPORT --anonymous"));
}

}  // namespace
}  // namespace gpubench::test
