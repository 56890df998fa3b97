#include "simulation.hpp"

namespace gpubench::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;

// What operators have published of such a machine, or what its links allow.
struct Healthy {
  const char* machine;
  std::size_t gpus;
  double upload;
  double upload_percent;
  // From the first GPU to the second; a percentage of 0 is none.
  double pair = 0;
  double pair_percent = 0;
  std::size_t further_slices = 0;
};

std::ostream& operator<<(std::ostream& out, const Healthy& healthy) {
  return out << healthy.machine;
}

std::string name_for_gtest(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

TEST_F(Simulation, CudaMovesPiecesAndRowsOnOneQueueAndOnSeveral) {
  for (const std::string way : {"--method api,batch,kernel", "--pitch 20000"}) {
    EXPECT_EQ(
        measure("hgx-h100",
                "--device cuda:1 --benchmark h2d,d2h,d2d --size 1MiB --piece 16KiB --queues 1,3 " +
                    way),
        0);
    expect_all_verified();
    EXPECT_EQ(report.at("results").size(), way.starts_with("--pitch") ? 6 : 18);
    EXPECT_EQ(report.at("devices").at(0).at("runtime").get<std::string>().substr(0, 5), "CUDA ");
  }
}

class Accept : public Simulation, public testing::WithParamInterface<Healthy> {};

TEST_P(Accept, VerifiesEverythingAndKnowsTheLimits) {
  const Healthy& healthy = GetParam();
  EXPECT_EQ(measure(healthy.machine, "accept"), 0);
  expect_all_verified();
  EXPECT_THAT(alarms(), IsEmpty());
  ASSERT_EQ(report.at("devices").size(), healthy.gpus + healthy.further_slices);
  EXPECT_EQ(std::ranges::count_if(cells("p2p", "peer"),
                                  [](const auto& cell) { return !cell.second.is_null(); }),
            healthy.gpus * (healthy.gpus - 1));
  const std::string last = fmt::format("cuda:{}", healthy.gpus / 2);
  EXPECT_NEAR(figure("h2d", last), healthy.upload, 0.02 * healthy.upload);
  EXPECT_NEAR(figure("h2d", last, "percent_of_limit"), healthy.upload_percent, 1);
  if (healthy.gpus > 1) {
    EXPECT_NEAR(figure("p2p", "cuda:0 cuda:1"), healthy.pair, 0.02 * healthy.pair);
    const Json percent = cells("p2p", "percent_of_limit").at("cuda:0 cuda:1");
    EXPECT_NEAR(percent.is_null() ? 0 : percent.get<double>(), healthy.pair_percent, 1);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Accept,
                         testing::Values(Healthy{"hgx-h100", 8, 51.6, 82, 371, 82.5},
                                         Healthy{"hgx-h100-4", 4, 51.6, 82, 124, 82.5},
                                         Healthy{"bridged-pairs", 4, 51.6, 82, 248, 82.5},
                                         Healthy{"pcie", 8, 25.8, 82, 26.4, 84},
                                         Healthy{"pcie-no-peer-access", 8, 56, 89, 31.5, 50},
                                         Healthy{"gh200", 1, 343, 77},
                                         Healthy{"mig", 8, 51.6, 82, 371, 82.5, 4},
                                         Healthy{"cloud-x8", 1, 6.46, 82},
                                         Healthy{"cloud-x8-hidden", 1, 6.46, 41},
                                         Healthy{"narrow-uplinks", 8, 14.2, 90, 371, 82.5}),
                         [](const auto& each) { return name_for_gtest(each.param.machine); });

struct Sums {
  const char* machine;
  std::size_t gpus;
  // Of the copies that run with the one from the first GPU to the second.
  double with_one;
  double ring;
  double all;
};

std::ostream& operator<<(std::ostream& out, const Sums& sums) {
  return out << sums.machine;
}

class Patterns : public Simulation, public testing::WithParamInterface<Sums> {};

TEST_P(Patterns, HaveARowForEachFlowAndTheirSum) {
  const Sums& sums = GetParam();
  EXPECT_EQ(measure(sums.machine, "--benchmark p2p --pattern to_one,from_one,ring,all"), 0);
  expect_all_verified();
  EXPECT_THAT(alarms(), IsEmpty());
  for (const auto& [pattern, sum] : {std::pair<std::string, double>{"to_one", sums.with_one},
                                     {"from_one", sums.with_one},
                                     {"ring", sums.ring},
                                     {"all", sums.all}}) {
    const std::string name = "p2p/api/256MiB/pattern=" + pattern;
    EXPECT_EQ(cells(name, "pattern").size(), sums.gpus * (pattern == "ring" ? 1 : sums.gpus - 1));
    EXPECT_EQ(cells(name, "together_devices").at("cuda:0 cuda:1").size(), sums.gpus);
    EXPECT_NEAR(figure(name, "cuda:0 cuda:1", "together_gb_per_s"), sum, 0.02 * sum) << pattern;
  }
}

// On PCIe, copies between the two NUMA nodes are slower, and share a switch's uplink or the memory.
INSTANTIATE_TEST_SUITE_P(
    On, Patterns,
    testing::Values(Sums{"hgx-h100", 8, 373, 8 * 371, 8 * 373},
                    Sums{"hgx-h100-4", 4, 3 * 124, 4 * 124, 12 * 124},
                    Sums{"pcie", 8, 23.4, (6 * 26.5) + (2 * 21.2), (24 * 26.5 / 7) + (2 * 21.2)},
                    Sums{"pcie-no-peer-access", 8, 27.9, (6 * 21.25) + (2 * 17),
                         ((24 * 21.25) + (32 * 17)) / 7}),
    [](const auto& each) { return name_for_gtest(each.param.machine); });

TEST_F(Simulation, EveryCaseOfFullVerifiesAwayFromTheFirstGpu) {
  EXPECT_EQ(measure("hgx-h100", "full --device cuda:2,cuda:7,cuda:5"), 0);
  expect_all_verified();
  EXPECT_THAT(alarms(), IsEmpty());
  EXPECT_NEAR(figure("chase/peer", "cuda:7 cuda:2", "seconds"), 800e-9, 20e-9);
  EXPECT_NEAR(figure("p2p_duplex/api_read", "cuda:2 cuda:5", "reverse_gb_per_s"), 371, 4);
  EXPECT_NEAR(figure("d2d/tma", "cuda:7"), 2900, 58);
}

TEST_F(Simulation, EveryKindOfMemoryAndBothClocksWorkOnEveryGpu) {
  EXPECT_EQ(measure("hgx-h100-4",
                    "--benchmark h2d,d2h --memory pinned,registered,write_combined,huge_pages "
                    "--method api,kernel --together false,true"),
            0);
  expect_all_verified();
  EXPECT_THAT(alarms(), IsEmpty());
  EXPECT_EQ(measure("hgx-h100-4", "--benchmark h2d,d2d,p2p --method api,api_read --clock device"),
            0);
  expect_all_verified();
  EXPECT_NEAR(figure("p2p/api_read", "cuda:3 cuda:1"), 124, 2);
}

TEST_F(Simulation, HostBuffersLieOnTheirGpusNodeAndFlowsShareTheUplink) {
  EXPECT_EQ(measure("hgx-h100", "--benchmark h2d --together false,true"), 0);
  const std::string together = "h2d/pinned/api/256MiB/together=true";
  for (const auto& [device, nodes] : cells(together, "host_numa_nodes")) {
    EXPECT_EQ(nodes, Json::array({device < "cuda:4" ? 0 : 1})) << device;
    EXPECT_NEAR(figure(together, device), 51.6 / 2, 0.5);
  }
  EXPECT_NEAR(figure(together, "cuda:7", "together_gb_per_s"), 4 * 51.6, 4);
}

TEST_F(Simulation, APatternOfTwoGpusIsItsOwnSum) {
  EXPECT_EQ(measure("bridged-pairs", "--benchmark p2p --pattern to_one --device cuda:2,cuda:3"), 0);
  EXPECT_NEAR(figure("p2p", "cuda:3 cuda:2", "together_gb_per_s"), 248, 4);
}

TEST_F(Simulation, WhatAGpuCannotDoIsUnsupportedAndFailsNothing) {
  EXPECT_EQ(measure("pcie", "--benchmark d2d --method api,tma --device cuda:1"), 0);
  EXPECT_THAT(cells("d2d/tma", "reason").at("cuda:1").get<std::string>(), HasSubstr("Hopper"));
  // Only some of this ring's GPUs reach their neighbours.
  EXPECT_EQ(measure("mig", "--benchmark p2p --method api_read,kernel --pattern ring"), 0);
  EXPECT_THAT(alarms(), IsEmpty());
  EXPECT_EQ(cells("p2p/kernel", "status").at("cuda:0 cuda:1"), "unsupported");
  EXPECT_EQ(cells("p2p/api_read", "direct_peer_access").at("cuda:4 cuda:5"), true);
  EXPECT_EQ(cells("p2p/api_read", "direct_peer_access").at("cuda:6 cuda:9"), false);
}

TEST_F(Simulation, EachMigSliceHasItsOwnUuidAndOneCardsSlicesArePaired) {
  EXPECT_EQ(measure("mig", "--benchmark p2p --device 0000:c1:00.0"), 0);
  EXPECT_EQ(cells("p2p", "gb_per_s").size(), 6);
  std::set<std::string> uuids;
  for (const Json& device : report.at("devices")) {
    uuids.insert(device.at("uuid").get<std::string>());
  }
  EXPECT_THAT(uuids,
              testing::AllOf(testing::SizeIs(3), testing::Each(testing::StartsWith("MIG-"))));
}

TEST_F(Simulation, TheStartOfAUuidChoosesACardIfItIsOnlyOnes) {
  EXPECT_EQ(measure("hgx-h100", "--benchmark launch --device GPU-6d"), 0);
  EXPECT_EQ(report.at("devices").at(0).at("id"), "cuda:3");
  EXPECT_EQ(measure("mig", "--benchmark launch --device MIG-0"), 3);
  EXPECT_THAT(report.at("findings").dump(), HasSubstr("the start of several UUIDs"));
}

TEST_F(Simulation, OnlyASuperchipsKernelsReachPageableMemoryAndItStaysOnTheHost) {
  const std::string work =
      "--benchmark h2d,d2h --method api,kernel --memory pageable --device cuda:0";
  EXPECT_EQ(measure("gh200", work), 0);
  expect_all_verified();
  EXPECT_NEAR(figure("h2d/pageable/kernel", "cuda:0"), 343, 7);
  measure("hgx-h100", work);
  EXPECT_EQ(cells("h2d/pageable/kernel", "status").at("cuda:0"), "unsupported");
}

TEST_F(Simulation, AMaskRenumbersTheGpusAndTheirLinksFollow) {
  variables = "export CUDA_VISIBLE_DEVICES=3,0,2;";
  EXPECT_EQ(measure("bridged-pairs", "--benchmark p2p"), 0);
  EXPECT_THAT(alarms(), IsEmpty());
  EXPECT_NEAR(figure("p2p", "cuda:0 cuda:2", "percent_of_limit"), 82.5, 1);
  EXPECT_NEAR(figure("p2p", "cuda:0 cuda:1"), 42.3, 1);
}

TEST_F(Simulation, TablesGiveLatenciesAndSums) {
  const std::string out = simulate("hgx-h100-4",
                                   "run --benchmark chase,p2p --memory peer --pattern to_one,ring "
                                   "--rounds 1 --output saved.json")
                              .out;
  EXPECT_THAT(out, ContainsRegex("chase/peer/2MiB, ns\n.*\n +cuda:0 +- +8[0-9][0-9]"));
  EXPECT_THAT(out, ContainsRegex("In all: 37[0-9.]+ GB/s to cuda:0, 37[0-9.]+ GB/s to cuda:1"));
  EXPECT_THAT(out, ContainsRegex("In all: 49[0-9.]+ GB/s[.]\n"));
  EXPECT_THAT(simulate("gh200", "show saved.json --format html").out,
              HasSubstr("<small>ns</small>"));
}

TEST_F(Simulation, AReportSaysThatItIsSimulatedAndKeepsItsFacts) {
  EXPECT_EQ(measure("narrow-uplinks", "--benchmark h2d,p2p --device cuda:0,cuda:1"), 0);
  EXPECT_EQ(report.at("host").at("name"), "simulated-narrow-uplinks");
  EXPECT_THAT(report.at("findings").dump(),
              HasSubstr("this machine is simulated (narrow-uplinks)"));
  const Json& device = report.at("devices").at(1);
  EXPECT_EQ(device.at("pcie_narrowest_hop"), "0000:33:00.0");
  EXPECT_EQ(device.at("acs_redirect"), true);
  EXPECT_EQ(device.at("iommu"), "translated");
  folder.write("saved.json", report.dump());
  const std::string shown = simulate("gh200", "show saved.json").out;
  EXPECT_THAT(shown, HasSubstr("uplink 15.8 GB/s (PCIe 4 x8), 18 NVLinks of 25 GB/s"));
  EXPECT_THAT(shown, ContainsRegex("info .uplink_limit.: cuda:1"));
}

TEST_F(Simulation, ListTopologySaysWhatJoinsEachPairAndEachSocket) {
  for (const auto& [machine, line] : std::initializer_list<std::pair<const char*, const char*>>{
           {"hgx-h100", "cuda:1 +NVS18 450 +- +NVS18 450"},
           {"hgx-h100",
            "cuda:5 +0000:a5:00.0 +1 +PCIe 5 x16, switch 0000:87:00.0, PCIe 5 x16 +63.0 +off "
            "+passthrough +18 of 18 +completed"},
           {"hgx-h100-4", "cuda:0 +- +NV6 150 +NV6 150 +NV6 150"},
           {"bridged-pairs", "cuda:0 +- +NV12 300 +far 63 +far 63"},
           {"pcie", "cuda:3 +(switch 32 +){3}- +far 32"},
           {"pcie-no-peer-access", "cuda:0 +- +node 63"},
           {"gh200", "cuda:0 +0000:19:00.0 +0 +NVLink +447.1"}}) {
    const Ending ending = simulate(machine, "list topology");
    EXPECT_EQ(ending.exit_code, 0);
    EXPECT_THAT(ending.out, ContainsRegex(line));
    EXPECT_THAT(ending.out, testing::Not(HasSubstr("warning")));
  }
}

TEST_F(Simulation, AMistakeInTheDescriptionIsNamed) {
  for (const auto& [machine, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {"hgx-h200", "the nearest is \"hgx-h100\""},
           {"hgx-h100 --fault x4:1", "valid: x8, gen1"},
           {"hgx-h100 --fault x8:8", "a GPU from 0 to 7"},
           {"hgx-h100 --fault x8", "as in x8:0"},
           {"pcie --fault nvlink_down:0", "no NVLink that is up"},
           {"hgx-h100 x8:1", "usage"}}) {
    const Ending ending = simulate(machine, "list");
    EXPECT_EQ(ending.exit_code, 2);
    EXPECT_THAT(ending.err, HasSubstr(text));
    EXPECT_EQ(ending.out, "");
  }
}

}  // namespace
}  // namespace gpubench::test
