#include "simulation.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SimulatedSoak : public Simulation {
 protected:
  // Returns the exit code.
  int soak(const std::string& machine, const std::string& flags = "--duration 60s") {
    ending = simulate(machine, "soak --format json --output soak.json " + flags);
    verdict = Json::parse(ending.out);
    report = Json::parse(folder.read("soak.json"));
    return ending.exit_code;
  }

  // "wrong_data cuda:3 at 40s", for each fault.
  [[nodiscard]] std::vector<std::string> faults() const {
    std::vector<std::string> found;
    for (const Json& fault : verdict.at("faults")) {
      const auto evidence = fault.at("evidence").get<std::string>();
      found.push_back(fmt::format(
          "{} {}{}", fault.at("code").get<std::string>(),
          fault.at("device").is_null() ? "node" : fault.at("device").get<std::string>(),
          evidence.starts_with("at ") ? " " + evidence.substr(0, evidence.find(" (")) : ""));
    }
    return found;
  }

  // For how long each GPU that had that load had it, in the order of their numbers.
  [[nodiscard]] std::vector<double> seconds_with(const char* rate) const {
    std::map<std::string, double> seconds;
    for (const Json& interval : report.at("timeline")) {
      if (!interval.at(rate).is_null()) {
        seconds[interval.at("device")] += interval.at("seconds").get<double>();
      }
    }
    std::vector<double> all(seconds.size());
    std::ranges::transform(seconds, all.begin(),
                           [](const auto& each) { return std::round(each.second); });
    return all;
  }

  Ending ending;
  Json verdict;
};

TEST_F(SimulatedSoak, HealthyMachinesPassWithEveryLinkThatTheyHave) {
  for (const auto& [machine, gpus, with_peers] : {std::tuple{"hgx-h100", 8U, 8U},
                                                  {"bridged-pairs", 4U, 4U},
                                                  {"pcie-no-peer-access", 8U, 0U},
                                                  {"gh200", 1U, 0U},
                                                  {"mig", 12U, 6U}}) {
    EXPECT_EQ(soak(machine, "--duration 3s"), 0) << ending.out;
    EXPECT_EQ(seconds_with("memory_gb_per_s"), std::vector(gpus, 3.0)) << machine;
    EXPECT_EQ(seconds_with("host_gb_per_s"), std::vector(gpus, 3.0)) << machine;
    EXPECT_EQ(seconds_with("peers_gb_per_s"), std::vector(with_peers, 3.0)) << machine;
  }
}

TEST_F(SimulatedSoak, ACardThatSlowsByAFifthLateIsNamedWithTheTime) {
  EXPECT_EQ(soak("hgx-h100 --fault slower:3+54s"), 1);
  EXPECT_THAT(faults(), ElementsAre("rate_sagged cuda:3 at 54s"));
  EXPECT_THAT(ending.err, HasSubstr("cuda:3 rate_sagged at 54s"));

  // Whatever reads its report says the same.
  program = GPUBENCH_PATH;
  for (const char* command :
       {"check soak.json", "fleet soak.json", "history soak.json", "compare soak.json soak.json"}) {
    const Ending judged = run(command);
    EXPECT_EQ(judged.exit_code, 1) << command << judged.err;
    EXPECT_THAT(judged.out, HasSubstr("rate_sagged")) << command;
  }
  EXPECT_EQ(run("check soak.json --ignore rate_sagged").exit_code, 0);
}

TEST_F(SimulatedSoak, ABitFlippedInOneCopyOfAThousandIsCaught) {
  EXPECT_EQ(soak("gh200 --fault rare_bit_flip:0+1s", "--duration 20m"), 3);
  // A lap has two copies into the GPU by the API, but for every eighth.
  EXPECT_THAT(faults(), ElementsAre("wrong_data cuda:0 at 8m53s"));
  EXPECT_THAT(ending.out, HasSubstr("1 wrong word of 64 bits, in bit 4"));
}

TEST_F(SimulatedSoak, TheOthersGoOnWhenOneGpuFails) {
  for (const auto& [machine, fault] :
       {std::pair{"hgx-h100-4 --fault bit_flip:1+20s", "wrong_data cuda:1 at 20s"},
        {"hgx-h100-4 --fault hang:1+20s", "gpu_hung cuda:1 at 20s"}}) {
    EXPECT_EQ(soak(machine), 3);
    EXPECT_THAT(faults(), ElementsAre(fault));
    // The lap of the failure has no whole figure.
    EXPECT_THAT(seconds_with("memory_gb_per_s"), ElementsAre(59, 20, 59, 59));
    EXPECT_EQ(report.at("complete"), true);
  }
}

TEST_F(SimulatedSoak, AGpuThatFailsTheOpeningCheckOrIsBusyIsNotLoaded) {
  EXPECT_EQ(soak("hgx-h100-4 --fault bit_flip:1", "--duration 2s"), 3);
  EXPECT_THAT(faults(), ElementsAre("wrong_data cuda:1"));
  EXPECT_THAT(seconds_with("peers_gb_per_s"), ElementsAre(2, 2, 2));
  EXPECT_EQ(soak("hgx-h100-4 --fault busy:1", "--duration 2s --if-busy skip"), 0);
  EXPECT_THAT(seconds_with("memory_gb_per_s"), ElementsAre(2, 2, 2));
  EXPECT_EQ(soak("gh200 --fault busy:0", "--if-busy skip"), 0);
  EXPECT_EQ(verdict.at("verdict"), "SKIP");
  EXPECT_EQ(soak("gh200 --fault bit_flip:0", "--ignore wrong_data"), 3);
}

TEST_F(SimulatedSoak, ACrashIsLaidOnTheGpuThatCrashesByItself) {
  EXPECT_EQ(soak("hgx-h100-4 --fault crash:2+0s", "--duration 3s"), 3);
  EXPECT_THAT(faults(), ElementsAre("case_failed cuda:2 at 0s"));
  EXPECT_THAT(seconds_with("peers_gb_per_s"), ElementsAre(3, 3, 3));
}

TEST_F(SimulatedSoak, AnErrorThatNeedsHeatAndSpreadsToPeersIsFoundWhenItComesAgain) {
  EXPECT_EQ(soak("hgx-h100-4 --fault error:2+10s"), 3);
  EXPECT_THAT(faults().at(0), testing::StartsWith("case_failed cuda:2"));
  EXPECT_EQ(report.at("soak").at("loaded_seconds"), 60);
}

TEST_F(SimulatedSoak, CrashesThatNoGpuExplainsEndIt) {
  EXPECT_EQ(soak("hgx-h100-4 --fault crash:2+10s"), 3);
  EXPECT_THAT(faults(), ElementsAre("runner_failed node at 10s"));
  EXPECT_EQ(report.at("soak").at("loaded_seconds"), 30);
}

TEST_F(SimulatedSoak, EachLateFaultIsLaidOnItsCardAlone) {
  for (const auto& [fault, code] : {std::pair{"nvlink_errors", "nvlink_errors"},
                                    {"stall", "rate_stalled"},
                                    {"replays", "pcie_errors"},
                                    {"ecc_errors", "ecc_errors"},
                                    {"xid", "xid"},
                                    {"remap_pending", "remap_pending"},
                                    {"slow_to_peers", "rate_sagged"},
                                    {"bit_flip_to_peers", "wrong_data"}}) {
    EXPECT_NE(soak(fmt::format("hgx-h100-4 --fault {}:2+30s", fault)), 0);
    EXPECT_THAT(faults(), ElementsAre(fmt::format("{} cuda:2 at 30s", code))) << fault;
  }
}

TEST_F(SimulatedSoak, ALinkOrAFabricThatGoesDownFails) {
  for (const auto& [fault, code] : {std::pair{"x8", "link_narrow"},
                                    {"gen1", "link_slow"},
                                    {"nvlink_down", "nvlink_down"},
                                    {"fabric_failed", "fabric_not_ready"}}) {
    EXPECT_EQ(soak(fmt::format("hgx-h100 --fault {}:2+2s", fault), "--duration 3s"), 1);
    EXPECT_THAT(faults(), ElementsAre(fmt::format("{} cuda:2 at 2s", code))) << fault;
  }
}

TEST_F(SimulatedSoak, NeitherAMilderFaultNorAnotherProcessHidesAFault) {
  for (const std::string other : {"throttled", "busy"}) {
    EXPECT_EQ(soak("hgx-h100-4 --fault bit_flip_to_peers:3+2s --fault " + other + ":3+0.5s",
                   "--duration 3s"),
              3);
    EXPECT_THAT(faults(), testing::Contains("wrong_data cuda:3 at 2s")) << other;
  }
  EXPECT_EQ(soak("hgx-h100 --fault slower:3 --fault busy:3+2s", "--duration 3s --if-busy skip"), 1);
}

TEST_F(SimulatedSoak, SlowCopiesWithPeersAreLaidOnAGpuOnlyIfItStandsOut) {
  EXPECT_EQ(soak("hgx-h100 --fault slow_to_peers:3+0s", "--duration 3s"), 1);
  EXPECT_THAT(faults(), ElementsAre("behind_siblings cuda:3"));
  soak("hgx-h100-4 --fault slow_to_peers:3+40s --fault busy:3+40s");
  EXPECT_THAT(faults(), IsEmpty());
  variables = "export CUDA_VISIBLE_DEVICES=0,1;";
  EXPECT_EQ(soak("hgx-h100 --fault slow_to_peers:1+40s"), 1);
  EXPECT_THAT(faults(), ElementsAre("rate_sagged node at 40s"));
}

TEST_F(SimulatedSoak, TakesTheFlagsOfCheck) {
  EXPECT_EQ(soak("hgx-h100-4", "--duration 1s --gpus 8"), 1);
  EXPECT_THAT(faults(), ElementsAre("gpu_count node"));
  EXPECT_EQ(soak("hgx-h100-4 --fault x8:0", "--duration 1s --device cuda:2 --label rack=7"), 0);
  EXPECT_THAT(faults(), IsEmpty());
  EXPECT_THAT(seconds_with("memory_gb_per_s"), ElementsAre(1));
  EXPECT_EQ(report.at("labels").at("rack"), "7");
  const Ending refused = simulate("gh200", "soak --size 1TiB");
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("--size: cuda:0 has only"));
}

}  // namespace
}  // namespace gpubench::test
