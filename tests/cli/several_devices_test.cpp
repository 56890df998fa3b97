#include "base/json.hpp"
#include "sandbox.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class SeveralDevices : public Sandbox {
 protected:
  void use_three_gpus(const std::string& rules = "") {
    use_fakes(
        R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}, {"name": "C"}], "numa_nodes": [0, 2], "rules": [)" +
        rules + "]}}");
  }
};

TEST_F(SeveralDevices, EveryOrderedPairGetsARowAndACellOfTheMatrix) {
  use_three_gpus(R"({"device": 0, "samples": [0.5], "extras": {"direct_peer_access": false}},
                    {"device": 1, "samples": [0.25], "extras": {"direct_peer_access": true}},
                    {"device": 2, "reply": "unsupported"})");
  const Ending ending = run("--benchmark p2p --size 1GB --rounds 1");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("error: nothing was measured on cuda:2"));
  EXPECT_THAT(column("peer"),
              ElementsAre("cuda:1", "cuda:2", "cuda:0", "cuda:2", "cuda:0", "cuda:1"));
  EXPECT_THAT(column("direct_peer_access"),
              ElementsAre("false", "false", "true", "true", "null", "null"));
  EXPECT_THAT(runner_log(), Contains("B C p2p/api/1000000000B"));
  EXPECT_THAT(ending.out, HasSubstr("  from, to       cuda:0       cuda:1  cuda:2\n"
                                    "  cuda:0              -       *2.000  *2.000\n"
                                    "  cuda:1          4.000            -   4.000\n"
                                    "  cuda:2    unsupported  unsupported       -\n"));
}

TEST_F(SeveralDevices, TogetherIsOneRequestAndARowForEachDevice) {
  use_three_gpus(
      R"({"launch": 1, "extras": {"together_gb_per_s": 90}}, {"launch": 2, "extras": {"together_gb_per_s": 10}},
                    {"extras": {"together_gb_per_s": 70}})");
  EXPECT_EQ(run("--benchmark h2d --together --device cuda:0,cuda:2").exit_code, 0);
  EXPECT_EQ(std::ranges::count(runner_log(), "A C h2d/pinned/api/256MiB/together=true"), 3);
  EXPECT_THAT(column("together_gb_per_s"), ElementsAre("70.0", "70.0"));
  EXPECT_EQ(saved_report()["results"][0]["together"], true);
}

TEST_F(SeveralDevices, EntriesWithDifferentDevicesWorkTogetherApart) {
  use_fakes(
      R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}, {"name": "C"}, {"name": "D"}]}})");
  folder.write("switches.json", R"({"rounds": 1, "benchmarks": [
      {"benchmark": "h2d", "size": 8, "together": true, "devices": ["cuda:0", "cuda:1"]},
      {"benchmark": "h2d", "size": 8, "together": true, "devices": ["cuda:2", "cuda:3"]}]})");
  EXPECT_EQ(run("run switches.json").exit_code, 0);
  EXPECT_THAT(runner_log(), ElementsAre("start cuda", "A B h2d/pinned/api/8B/together=true",
                                        "C D h2d/pinned/api/8B/together=true"));
  EXPECT_EQ(column("together_devices").back(), R"(["cuda:2","cuda:3"])");
}

TEST_F(SeveralDevices, AGpuThatFailsWithThreePeersIsSparedTheRest) {
  use_fakes(
      R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}, {"name": "C"}, {"name": "D"}, {"name": "E"}],
                         "rules": [{"device": 0, "case": "p2p/api/8B", "do": "crash"}]}})");
  EXPECT_EQ(run("--benchmark p2p,d2d --size 8 --rounds 2").exit_code, 3);
  EXPECT_THAT(runner_log(),
              testing::AllOf(Contains("A D p2p/api/8B"), Not(Contains("A E p2p/api/8B"))));
  EXPECT_EQ(std::ranges::count(column("status"), "ok"), 5 + (4 * 3));
  EXPECT_EQ(std::ranges::count(runner_log(), "A d2d/api/8B"), 2);
}

TEST_F(SeveralDevices, WithOneDeviceTheirCasesAreSkipped) {
  use_three_gpus();
  EXPECT_EQ(run("--benchmark h2d,p2p --together false,true --device cuda:1").exit_code, 0);
  EXPECT_THAT(column("reason"),
              ElementsAre("null", HasSubstr("second device"), HasSubstr("second device")));
  EXPECT_THAT(column("peer"), Each("null"));
}

TEST_F(SeveralDevices, ADeadGpuTakesOnlyItsOwnPairsWithIt) {
  use_three_gpus(R"({"device": 2, "do": "crash"})");
  EXPECT_EQ(run("run accept").exit_code, 3);
  const Json report = saved_report();
  for (const Json& row : report["results"]) {
    const bool needs_it = row["device"] == "cuda:2" || row["peer"] == "cuda:2";
    const std::string spared = row["together"] == true ? "skipped" : "ok";
    EXPECT_EQ(row["status"], needs_it ? "failed" : spared) << row;
  }
}

TEST_F(SeveralDevices, ADeadLinkDoesNotCondemnTheGpusAtItsEnds) {
  use_three_gpus(R"({"device": 0, "peer": 1, "do": "crash"})");
  EXPECT_EQ(run("--benchmark p2p --size 1..8").exit_code, 3);
  const Json report = saved_report();
  for (const Json& row : report["results"]) {
    EXPECT_EQ(row["status"], row["device"] == "cuda:2" || row["peer"] == "cuda:2" ? "ok" : "failed")
        << row;
  }
}

TEST_F(SeveralDevices, EachNodeBecomesItsNumberAndARefusedBindingIsOneNote) {
  use_three_gpus(
      R"({"placement_note": "binding memory was refused", "extras": {"host_numa_nodes": [0]}})");
  const Ending ending = run("--benchmark h2d --size 8,16 --numa each --device cuda:0");
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_EQ(column("case").back(), "h2d/pinned/api/16B/numa=2");
  EXPECT_EQ(saved_report()["results"][3]["numa"], 2);
  EXPECT_THAT(column("host_numa_nodes"), Each("[0]"));
  EXPECT_THAT(ending.err, HasSubstr("note: cuda:0, numa=2: binding memory was refused"));
}

TEST_F(SeveralDevices, AcceptIsPlannedToTakeUnderTwoMinutesOnEightGpus) {
  Json script;
  for (int i = 0; i < 8; ++i) {
    script["cuda"]["devices"].push_back({{"name", "A"}});
  }
  use_fakes(script.dump());
  const Json plan = Json::parse(run("run accept --dry-run --format json").out);
  EXPECT_EQ(plan["cases"].size(), (8 * 8) + 56);
  EXPECT_LT(plan["estimated_seconds"], 120);
  EXPECT_EQ(plan["peak_host_bytes"], 8 * 268'435'456LL);
}

TEST_F(SeveralDevices, BothEndsOfACopyBetweenCpusAreHostMemory) {
  use_fakes(
      R"({"opencl": {"devices": [{"name": "A", "kind": "cpu"}, {"name": "B", "kind": "cpu"}]}})");
  const Json plan = Json::parse(run("--benchmark p2p --size 8 --dry-run --format json").out);
  EXPECT_EQ(plan["peak_host_bytes"], 16);
}

TEST_F(SeveralDevices, TwoPoclDevicesReallyCopyBetweenThemAndWorkTogether) {
  // PoCL 4 renamed its driver.
  std::string selectors;
  for (const std::string names : {"pthread pthread", "cpu cpu"}) {
    prelude = "export POCL_DEVICES='" + names + "';";
    const Json plan = Json::parse(run("--dry-run --format json --benchmark p2p --device cpu").out);
    for (const Json& row : plan["cases"]) {
      selectors += row["peer"].is_null() ? "" : " --device " + row["peer"].get<std::string>();
    }
    if (!selectors.empty()) {
      break;
    }
  }
  if (selectors.empty()) {
    ASSERT_FALSE(is_required("opencl:cpu"));
    GTEST_SKIP() << "there is no PoCL here";
  }
  const Ending ending =
      run("--benchmark h2d,duplex,p2p,p2p_duplex --together --size 1MiB --rounds 1" + selectors);
  EXPECT_EQ(ending.exit_code, 0) << ending.err;
  EXPECT_THAT(column("verified"), testing::AllOf(testing::SizeIs(8), Each("true")));
  EXPECT_THAT(column("together_gb_per_s").at(0),
              testing::AllOf(Not("null"), column("together_gb_per_s").at(4)));
}

TEST_F(SeveralDevices, APlanWhoseReportCouldNotBeReadIsRefused) {
  Json script;
  script["cuda"]["devices"] = std::vector<Json>(8, {{"name", "A"}});
  use_fakes(script.dump());
  ASSERT_EQ(run("--benchmark p2p --size 8 --output old.json").exit_code, 0);
  const std::string old = folder.read("old.json");
  folder.write(
      "pairs.json",
      R"({"benchmarks": {"benchmark": "p2p", "size": {"from": 1, "to": 2e4, "step": 1}}})");
  for (const char* arguments : {"run pairs.json --dry-run", "run pairs.json --output old.json",
                                "--benchmark p2p --size 1..128 --rounds 1000 --dry-run"}) {
    const Ending ending = run(arguments);
    ASSERT_EQ(ending.exit_code, 2) << arguments;
    EXPECT_THAT(ending.err, HasSubstr("could pass the limit of 128MiB"));
  }
  EXPECT_EQ(folder.read("old.json"), old);
  EXPECT_EQ(run("run pairs.json --dry-run --device cuda:0,cuda:1 --format csv").exit_code, 0);
}

}  // namespace
}  // namespace gpubench::test
