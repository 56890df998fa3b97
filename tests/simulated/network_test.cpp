// Collectives on a simulated node, and across simulated hosts under a real MPI.
#include "simulation.hpp"

namespace gpubench::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

class Collectives : public Simulation {};

TEST_F(Collectives, VerifyAndHaveTheBusBandwidthOfNcclTests) {
  ASSERT_EQ(measure("hgx-h100-4", "network"), 0);
  expect_all_verified();
  EXPECT_EQ(report.at("results").size(), 16);
  for (const auto& [name, factor] : std::map<std::string, double>{
           {"all_reduce", 1.5}, {"all_gather", 0.75}, {"all_to_all", 0.75}, {"send_recv", 1}}) {
    const double bus = figure(name, "cuda:3", "bus_gb_per_s");
    EXPECT_NEAR(bus, factor * figure(name, "cuda:0"), 1e-6) << name;
    // Six NVLinks of 25 GB/s, at the model's 83%.
    EXPECT_NEAR(bus, 124.5, 2) << name;
  }
  EXPECT_EQ(report.at("nccl").at("version"), "2.28.9");
  EXPECT_EQ(report.at("network"), Json());
}

TEST_F(Collectives, SweepSizesOnTheChosenGpusAndLeaveOutWhatCannotBeShared) {
  // Short batches, since each of the many small collectives takes real time.
  folder.write("sweep.json", R"({"batch_seconds": 0.0005, "benchmarks": [
    {"benchmark": ["all_reduce", "all_gather", "all_to_all", "send_recv"]}]})");
  ASSERT_EQ(measure("hgx-h100", "sweep.json --device cuda:1,cuda:2,cuda:5 --size 4,48,1KiB,1MiB"),
            0);
  EXPECT_THAT(cells("all_reduce/4B", "verified"),
              ElementsAre(Pair("cuda:1", true), Pair("cuda:2", true), Pair("cuda:5", true)));
  for (const char* name : {"all_gather/48B", "all_to_all/48B", "all_to_all/1MiB", "send_recv/4B"}) {
    EXPECT_EQ(cells(name, "verified").at("cuda:1"), true) << name;
  }
  EXPECT_EQ(cells("all_gather/1KiB", "reason").at("cuda:1"),
            "this size cannot be shared among 3 ranks; use a multiple of 48 bytes");
}

TEST_F(Collectives, FindAFlippedBitAndBlameNoGpuForIt) {
  EXPECT_EQ(measure("hgx-h100-4 --fault bit_flip:2", "network"), 3);
  for (const Json& row : report.at("results")) {
    EXPECT_EQ(row.at("verified"), false) << row.dump();
  }
  folder.write("report.json", report.dump());
  const Json faults =
      Json::parse(simulate("hgx-h100-4", "check report.json --format json").out).at("faults");
  ASSERT_EQ(faults.size(), 1);
  EXPECT_EQ(faults[0].at("code"), "wrong_data");
  EXPECT_EQ(faults[0].at("device"), Json());
}

TEST_F(Collectives, AreUnsupportedWithoutNcclAndTheRestWorks) {
  EXPECT_EQ(measure("hgx-h100-4 --fault old_nccl:0", "--benchmark all_reduce,p2p,d2d"), 0);
  EXPECT_EQ(cells("all_reduce", "status").at("cuda:0"), "unsupported");
  EXPECT_THAT(cells("all_reduce", "reason").at("cuda:0").get<std::string>(),
              HasSubstr("NCCL 2.7.8 is too old; install NCCL 2.14.0 or later"));
  EXPECT_THAT(cells("p2p", "status"), Each(Pair(testing::_, "ok")));
}

TEST_F(Collectives, LeaveOutMigSlices) {
  EXPECT_EQ(measure("mig", "--benchmark all_reduce,launch"), 0);
  EXPECT_EQ(cells("all_reduce", "together_devices").at("cuda:0").size(), 6);
  EXPECT_EQ(cells("all_reduce", "reason").at("cuda:6"), "NCCL cannot use a MIG slice");
}

class SimulatedCluster : public Simulation {
 protected:
  void SetUp() override {
    if (HAS_MPI == 0) {
      GTEST_SKIP() << "there is no MPI here";
    }
  }

  // Returns the exit code. `fleet` must come to the same verdict from the saved reports.
  int run_network(const std::string& cluster, const std::string& flags = "") {
    const Ending live = simulate(cluster, "network --output reports --format json " + flags);
    verdict = Json::parse(live.out);
    const Json saved = Json::parse(gpubench("fleet reports --format json").out);
    for (const char* key : {"outliers", "networks"}) {
      EXPECT_EQ(saved.at(key), verdict.at(key)) << live.err;
    }
    return live.exit_code;
  }

  Ending gpubench(const std::string& arguments) {
    program = GPUBENCH_PATH;
    return run(arguments);
  }

  // "network_slow simulated-5 cuda:3"
  [[nodiscard]] std::vector<std::string> named() const {
    std::vector<std::string> names;
    for (const Json& outlier : verdict.at("outliers")) {
      std::string name = outlier.at("code");
      for (const char* key : {"host", "device", "peer_host"}) {
        name += outlier.at(key).is_null() ? "" : " " + outlier.at(key).get<std::string>();
      }
      names.push_back(name);
    }
    return names;
  }

  [[nodiscard]] int steps() const { return verdict.at("networks").at(0).at("steps"); }

  [[nodiscard]] std::string file_of(int host) const {
    for (const std::string& name : folder.names_in("reports")) {
      if (name.find(fmt::format("simulated-{}", host)) != std::string::npos) {
        return "reports/" + name;
      }
    }
    return "";
  }

  void read_report_of(int host) { report = Json::parse(folder.read(file_of(host))); }

  Json verdict;
};

// Few GPUs are soon simulated, and are judged like many.
constexpr const char* two_gpus = "--device cuda:0,cuda:1";

TEST_F(SimulatedCluster, ThatIsHealthyVerifiesEverythingAndHasNoComplaint) {
  variables = "export NCCL_ALGO=Ring NCCL_SECRET=1;";
  ASSERT_EQ(run_network("hgx-h100 --hosts 8"), 0);
  EXPECT_THAT(named(), IsEmpty());
  const Json& network = verdict.at("networks").at(0);
  EXPECT_EQ(network.at("paths_measured"), 64);
  EXPECT_EQ(network.at("paths"), 224);
  EXPECT_NEAR(network.at("path_gb_per_s").get<double>(), 46, 1);
  ASSERT_EQ(folder.names_in("reports").size(), 8);

  EXPECT_EQ(gpubench("check " + file_of(5)).exit_code, 0);
  read_report_of(5);
  expect_all_verified();
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_NEAR(figure("all_reduce/256MiB/hosts=8", "cuda:7", "bus_gb_per_s"),
              figure("all_reduce/256MiB/hosts=8", "cuda:0") * 2 * 63 / 64, 1e-6);
  const std::string pair = "send_recv/256MiB/hosts=2/step=2";
  EXPECT_THAT(cells(pair, "peer_host"),
              AllOf(testing::SizeIs(8), Each(Pair(testing::_, "simulated-4"))));
  EXPECT_EQ(cells(pair, "step").at("cuda:0"), 2);
  EXPECT_EQ(cells(pair, "transport").at("cuda:0"), "IB");
  EXPECT_EQ(report.at("nccl").at("variables"), Json({{"NCCL_ALGO", "Ring"}}));
  EXPECT_EQ(report.at("network").at("ports").at(7),
            Json::parse(R"({"name": "mlx5_7:1", "state": "active", "link_layer": "infiniband",
                            "gbit_per_s": 400})"));
}

TEST_F(SimulatedCluster, NamesOneSlowCardUntilItsHostIsMeasuredAgain) {
  EXPECT_EQ(run_network("hgx-h100 --hosts 8 --fault slow_network:1@5", two_gpus), 1);
  EXPECT_THAT(named(), ElementsAre("network_slow simulated-5 cuda:1"));
  EXPECT_LE(steps(), 5);

  const Ending own = gpubench("check " + file_of(5));
  EXPECT_EQ(own.exit_code, 1);
  EXPECT_THAT(own.out, HasSubstr("cuda:1 (0000:35:00.0) network_slow"));
  EXPECT_THAT(gpubench("check " + file_of(4)).out, testing::Not(HasSubstr("network_slow")));
  EXPECT_EQ(gpubench("fleet reports --ignore network_slow").exit_code, 0);

  // Its partners' reports name it too.
  std::filesystem::rename(folder.path(file_of(5)), folder.path("old.json"));
  EXPECT_EQ(gpubench("fleet reports --format hosts").out, "simulated-5\n");
  std::filesystem::rename(folder.path("old.json"), folder.path("reports/old.json"));
  simulate(
      "hgx-h100 --hosts 6",
      fmt::format(
          "--benchmark all_reduce,all_gather,all_to_all,send_recv --rounds 1 --output reports {}",
          two_gpus));
  EXPECT_EQ(gpubench("fleet reports --format hosts").out, "");
}

TEST_F(SimulatedCluster, NamesTwoSlowHosts) {
  EXPECT_EQ(run_network("hgx-h100 --hosts 8 --fault slow_host:0@2 --fault slow_host:0@7", two_gpus),
            1);
  EXPECT_THAT(named(), ElementsAre("network_slow simulated-2", "network_slow simulated-7"));
  EXPECT_LE(steps(), 5);
}

TEST_F(SimulatedCluster, NamesThePairOfOneBadPath) {
  EXPECT_EQ(run_network("hgx-h100 --hosts 8 --fault slow_path:1@4 --fault slow_path:1@5", two_gpus),
            1);
  EXPECT_THAT(named(), ElementsAre("network_slow simulated-4 cuda:1 simulated-5",
                                   "network_slow simulated-5 cuda:1 simulated-4"));
  EXPECT_LE(steps(), 5);
}

TEST_F(SimulatedCluster, NamesTheGpuThatDamagesDataAndNotThoseThatReceiveIt) {
  EXPECT_EQ(run_network("hgx-h100-4 --hosts 4 --fault bit_flip:1@2", two_gpus), 3);
  EXPECT_THAT(verdict.at("failing_hosts"), ElementsAre("simulated-2"));
  EXPECT_EQ(named().at(0), "network_failed simulated-2 cuda:1");
}

TEST_F(SimulatedCluster, NamesARunnerThatDiesOrHangsAndGoesOn) {
  for (const char* fault : {"crash_across_hosts", "hang_across_hosts"}) {
    std::filesystem::remove_all(folder.path("reports"));
    EXPECT_EQ(run_network(fmt::format("cloud-x8 --hosts 3 --fault {}:0@0", fault), "--timeout 6"),
              3);
    EXPECT_THAT(verdict.at("failing_hosts"), ElementsAre("simulated-0")) << fault;
    EXPECT_THAT(named(), Contains("runner_failed simulated-0"));
    read_report_of(2);
    EXPECT_EQ(report.at("complete"), true);
    EXPECT_EQ(cells("all_reduce/256MiB/hosts=3", "status").at("cuda:0"), "skipped");
    EXPECT_THAT(cells("all_reduce/256MiB/hosts=3", "reason").at("cuda:0").get<std::string>(),
                HasSubstr("on simulated-0, the cuda runner"));
  }
}

TEST_F(SimulatedCluster, FailsOnSocketsUnlessAVariableChoseThem) {
  EXPECT_EQ(run_network("hgx-h100-4 --hosts 2 --fault no_verbs:0", two_gpus), 1);
  EXPECT_THAT(named(), ElementsAre("network_sockets simulated-0", "network_sockets simulated-1"));
  std::filesystem::remove_all(folder.path("reports"));
  variables = "export NCCL_IB_DISABLE=1;";
  EXPECT_EQ(run_network("hgx-h100-4 --hosts 2", two_gpus), 0);
  read_report_of(0);
  EXPECT_EQ(cells("all_reduce/256MiB/hosts=2", "transport").at("cuda:0"), "Socket");
  const Ending half = gpubench("fleet " + file_of(0));
  EXPECT_EQ(half.exit_code, 1);
  EXPECT_THAT(half.out, HasSubstr("FAIL: 1 host (simulated-1)"));
}

TEST_F(SimulatedCluster, FailsAHostWithoutNcclAndMeasuresTheOthers) {
  EXPECT_EQ(run_network("cloud-x8 --hosts 4 --fault old_nccl:0@0"), 3);
  EXPECT_THAT(named(), ElementsAre("not_judged simulated-0"));
  EXPECT_EQ(verdict.at("networks").at(0).at("paths_measured"), 3);
}

TEST_F(SimulatedCluster, DoesNotPassWithNothingMeasuredAcrossHostsAndSaysWhy) {
  const Ending unshared = simulate("hgx-h100-4 --hosts 3",
                                   "--benchmark all_gather --size 4KiB --rounds 1 --output none");
  EXPECT_EQ(unshared.exit_code, 1);
  EXPECT_THAT(unshared.out, HasSubstr("cannot be shared among 12 ranks"));
  const Ending without = simulate("cloud-x8 --hosts 2 --fault old_nccl:0", "network --output none");
  EXPECT_EQ(without.exit_code, 3);
  EXPECT_THAT(without.out, HasSubstr("nothing was measured: NCCL 2.7.8 is too old; install"));
}

TEST_F(SimulatedCluster, HoldsAllHostsTogetherToAnExpectationOverSeveralRounds) {
  for (const int least : {30, 50}) {
    folder.write("floor.json", fmt::format(R"({{"devices": ["cuda"], "rounds": 2, "benchmarks": [
        {{"benchmark": "all_reduce", "expect": {{"min_gb_per_s": {}}}}}]}})",
                                           least));
    const Ending ending = simulate("cloud-x8 --hosts 2", "floor.json --output none");
    EXPECT_EQ(ending.exit_code, least > 46 ? 1 : 0) << ending.err;
    EXPECT_THAT(ending.out, HasSubstr("add send_recv to the spec"));
  }
}

}  // namespace
}  // namespace gpubench::test
