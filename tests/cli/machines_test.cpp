// Machines side by side, and folders of runs against each other.
#include "report/json.hpp"
#include "sandbox.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Machines : public Sandbox {
 protected:
  void save(const std::string& file, const std::string& model, double factor, std::time_t turn = 0,
            DeviceKind kind = DeviceKind::gpu) const {
    Report report = healthy_report(model == "H100" ? "old" : "new");
    report.started = 1'800'000'000 + turn;
    report.record.devices[0].name = model;
    report.record.devices[0].kind = kind;
    slow_down(report.record.results[0], factor);
    report.record.results.push_back(
        measured("cuda:0", {.benchmark = Benchmark::launch, .wait = Wait::each}, 1e-5 * factor));
    folder.write(file, to_json_text(report));
  }

  [[nodiscard]] Json side_by_side(const std::string& arguments) const {
    const Ending ending = run("show --side-by-side --format json " + arguments);
    EXPECT_EQ(ending.exit_code, 0) << ending.err;
    return Json::parse(ending.out);
  }
};

TEST_F(Machines, AFolderCountsAsItsMedianAndRatiosAreOfSpeed) {
  save("h100/1.json", "H100", 1);
  save("h100/2.json", "H100", 2);
  save("h100/3.json", "H100", 8);
  save("h200.json", "H200", 1.6);
  const Json json = side_by_side("h100 h200.json");
  EXPECT_THAT(json["columns"], ElementsAre("H100 on old", "H200 on new"));
  const Json& upload = json["rows"][0];
  EXPECT_NEAR(upload["gb_per_s"][0].get<double>(), large / pinned_seconds / 2e9, 1e-6);
  EXPECT_NEAR(upload["ratio"][1].get<double>(), 1.25, 1e-6);
  EXPECT_NEAR(upload["slowest_gb_per_s"][0].get<double>(), large / pinned_seconds / 8e9, 1e-6);
  EXPECT_NEAR(json["rows"][2]["ratio"][1].get<double>(), 1.25, 1e-6);
  EXPECT_EQ(json["rows"][2]["gb_per_s"][1], nullptr);
}

TEST_F(Machines, ModelsAreNeverBlendedAndLikeColumnsAreToldApart) {
  save("mixed/1.json", "H100", 1);
  save("mixed/2.json", "H200", 2);
  save("again.json", "H100", 1);
  EXPECT_THAT(side_by_side("mixed again.json")["columns"],
              ElementsAre("H100 on old (mixed)", "H200 on new", "H100 on old (again.json)"));
}

TEST_F(Machines, ACpuStandsBesideAGpuInEveryFormatWithItsNameAsText) {
  save("gpu.json", "H100", 1);
  save("cpu.json", "=<b>Xeon|", 4, 0, DeviceKind::cpu);
  for (const auto& [format, text] : std::map<std::string, std::string>{{"table", "0.2500 x"},
                                                                       {"markdown", "Xeon\\|"},
                                                                       {"html", "&#60;b&#62;Xeon"},
                                                                       {"csv", ",'=<b>Xeon"}}) {
    const Ending ending = run("show --side-by-side gpu.json cpu.json --format " + format);
    EXPECT_EQ(ending.exit_code, 0);
    EXPECT_THAT(ending.out, HasSubstr(text));
  }
  EXPECT_THAT(run("show gpu.json cpu.json --format html").out, HasSubstr(">H100, old cuda:0<"));
}

TEST_F(Machines, ComparePointsThereWhereTheModelsDiffer) {
  save("h100/1.json", "H100", 1);
  save("h200.json", "H200", 1);
  save("cpu.json", "Xeon", 4, 0, DeviceKind::cpu);
  for (const std::string pair :
       {"h100 h200.json", "h100/1.json h200.json", "h100 cpu.json", "cpu.json h200.json"}) {
    const Ending ending = run("compare " + pair);
    EXPECT_THAT(ending.out + ending.err, HasSubstr("show --side-by-side")) << pair;
  }
}

TEST_F(Machines, CompareTakesAFolderOfRuns) {
  for (int turn = 0; turn < 8; ++turn) {
    const std::string file = (turn % 2 == 0 ? "a/" : "b/") + std::to_string(turn) + ".json";
    save(file, "H100", (turn % 2 == 0 ? 1 : 1.12) + (0.001 * turn), turn);
  }
  const Ending ending = run("compare a b");
  EXPECT_EQ(ending.exit_code, 1);
  EXPECT_THAT(ending.out, HasSubstr("4 new runs against 4, in pairs"));
  EXPECT_THAT(ending.out, testing::ContainsRegex("-10.8% .* slower +could show a change of"));
  EXPECT_EQ(run("compare b a").exit_code, 0);
  EXPECT_THAT(run("compare a a/").err, HasSubstr("another folder"));
  std::filesystem::copy(folder.path("b"), folder.path("a"));
  EXPECT_THAT(run("compare a b").out, HasSubstr("4 new runs against 4, in pairs"));
  folder.write("b/cut.json", "{");
  EXPECT_EQ(run("compare a b").exit_code, 2);
}

}  // namespace
}  // namespace gpubench::test
