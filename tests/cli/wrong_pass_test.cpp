// Runs that have figures, and yet must not exit 0.
#include <fmt/format.h>

#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* only_a_cpu = R"({"host": {"devices": [{"name": "C", "kind": "cpu"}]}})";

class WrongPass : public Sandbox {
 protected:
  void add_card(const std::string& address, const char* vendor, const std::string& driver = "") {
    const std::string card = "root/sys/bus/pci/devices/" + address;
    folder.write(card + "/vendor", vendor);
    folder.write(card + "/class", "0x030000\n");
    if (!driver.empty()) {
      std::filesystem::create_symlink(driver, folder.path(card + "/driver"));
    }
  }

  // Cards A and B, each through CUDA and OpenCL.
  void use_two_cards(const std::string& cuda_rules, const std::string& opencl_rules = "") {
    use_fakes(fmt::format(R"({{"cuda": {{"devices": {0}, "rules": [{1}]}},
                              "opencl": {{"devices": {0}, "rules": [{2}]}}}})",
                          R"([{"name": "A", "uuid": "a"}, {"name": "B", "uuid": "b"}])", cuda_rules,
                          opencl_rules));
  }

  void expect_exit(const std::string& arguments, int code, const std::string& message = "") {
    std::filesystem::remove_all(folder.path("results"));
    const Ending ending = run(arguments);
    EXPECT_EQ(ending.exit_code, code) << arguments << '\n' << ending.err;
    EXPECT_THAT(ending.err, HasSubstr(message)) << arguments;
  }
};

TEST_F(WrongPass, TheCpuIsNoStandInForACardWithoutADriver) {
  use_fakes(only_a_cpu);
  add_card("0000:00:02.0", "0x8086\n");
  add_card("0000:01:00.0", "0x10de\n", "vfio-pci");
  expect_exit("run quick", 0, "the CPU is measured");
  add_card("0000:02:00.0", "0x10de\n");
  expect_exit("run quick", 3, "use --device cpu");
  EXPECT_THAT(column("case"), IsEmpty());
  expect_exit("run quick --device cpu", 0);
}

TEST_F(WrongPass, NorForACardWithoutARuntime) {
  use_fakes(only_a_cpu);
  add_card("0000:03:00.0", "0x1002\n", "amdgpu");
  expect_exit("run quick", 3, "install rocm-opencl-icd");
  folder.write("root/sys/bus/pci/devices/0000:03:00.0/drm/renderD128/dev", "");
  expect_exit("run quick", 0, "its device file is withheld");
}

TEST_F(WrongPass, OnlyAContainerWithholdsACardByLeavingOutItsDeviceFile) {
  use_fakes(only_a_cpu);
  add_card("0000:03:00.0", "0x10de\n", "nvidia");
  folder.write("root/proc/driver/nvidia/gpus/0000:03:00.0/information", "Device Minor: 0\n");
  const std::string hosts_dev = "udev /dev devtmpfs rw 0 0\ntmpfs /dev/shm tmpfs rw 0 0\n";
  folder.write("root/proc/self/mounts", hosts_dev);
  expect_exit("run quick", 3, "install libcuda1");
  folder.write("root/proc/self/mounts", hosts_dev + "tmpfs /dev tmpfs rw 0 0\n");
  expect_exit("run quick", 0, "its device file is withheld");
}

TEST_F(WrongPass, OneCardOfTwoHasNoDriver) {
  use_fakes(R"({"cuda": {"has_nvidia_driver": true,
                         "devices": [{"name": "A", "pci": "0000:01:00.0", "vendor_id": 4318}]}})");
  add_card("0000:01:00.0", "0x10de\n", "nvidia");
  add_card("0000:02:00.0", "0x10de\n");
  expect_exit("run quick --device gpu", 3, "error: the NVIDIA GPU at 0000:02:00.0 is not reached");
  EXPECT_THAT(column("status"), Each("ok"));
  expect_exit("run quick --device cuda:0", 0);
}

TEST_F(WrongPass, ACpuThatIsOnlyTheFallbackMeetsNoExpectation) {
  use_fakes(only_a_cpu);
  folder.write("bar.json", R"({"benchmarks": {"benchmark": "d2d", "expect": {"max_seconds": 1}}})");
  expect_exit("run bar.json", 1, "the CPU is only a fallback");
  EXPECT_THAT(column("status"), ElementsAre("ok"));
  expect_exit("run bar.json --device cpu", 0);
}

TEST_F(WrongPass, AnExpectationStaysWithItsEntrysOwnDevices) {
  use_two_cards(R"({"device": 1, "samples": [9]})");
  folder.write("own.json", R"({"benchmarks": {"benchmark": "d2d", "devices": "cuda:0",
                                              "expect": {"max_seconds": 1}}})");
  for (const auto& [flag, code] :
       {std::pair{"", 0}, {"--device cuda", 0}, {"--device opencl", 1}}) {
    expect_exit(fmt::format("run own.json {} --output last.json", flag), code,
                code == 0 ? "" : "holds on no chosen device: it is for cuda:0");
    // The report repeats the run, and still knows whose the expectation is.
    expect_exit("run last.json", code);
    expect_exit("run last.json --device opencl:1", 1);
  }

  folder.write("any.json", R"({"devices": "cuda:0",
                               "benchmarks": {"benchmark": "d2d", "expect": {"max_seconds": 1}}})");
  expect_exit("run any.json --device opencl", 0);
  expect_exit("run any.json --device cuda", 1, "cuda:1 d2d/api/512MiB: 9 s is above");
}

TEST_F(WrongPass, AChosenCardNeedsAFigureThroughOneApi) {
  use_two_cards(R"({"device": 1, "reply": "unsupported"}, {"peer": 1, "reply": "unsupported"})");
  expect_exit("run accept", 3, "error: nothing was measured on cuda:1: scripted reason");
  expect_exit("run quick", 0, "warning: nothing was measured on cuda:1");
}

TEST_F(WrongPass, TwoDevicesOfOneApiAreTwoCardsAndANamelessOneGoesByItsNumber) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A MIG 1g", "uuid": "a"},
                                     {"name": "A MIG 1g", "uuid": "a"}],
                         "rules": [{"device": 1, "reply": "unsupported"}]},
                "openmp": {"devices": [{"name": "unknown GPU"}],
                           "rules": [{"reply": "unsupported"}]}})");
  expect_exit("--benchmark d2d --device cuda", 3, "error: nothing was measured on cuda:1");
  expect_exit("--benchmark d2d --device cuda:0,openmp", 0, "nothing was measured on openmp:0");
}

TEST_F(WrongPass, ACaseThatIsSkippedAtEverySizeFailsButTheEndOfASweepDoesNot) {
  const std::string lacks_memory = R"({"case": "d2d/api/512MiB", "device": 1, "reply": "skipped"})";
  use_two_cards(lacks_memory);
  expect_exit("--device cuda", 3,
              "cuda:1 d2d/api/512MiB was skipped, and measured at no other size");
  expect_exit("--device cuda --size 256MiB,512MiB", 0);
  expect_exit("--device cuda,opencl", 0);
}

TEST_F(WrongPass, TheDefaultRunNeedsMemoryForEachBenchmark) {
  folder.write("root/proc/meminfo", "MemAvailable: 300000 kB\n");
  folder.write("two.json", R"({"rounds": 1, "devices": "host", "benchmarks": [
      {"benchmark": "h2d", "size": "1MiB"}, {"benchmark": ["d2d", "square"]}]})");
  prelude += "export GPUBENCH_FSROOT=root;";
  expect_exit("run two.json", 3, "(like 1 more case): too little memory");
  EXPECT_THAT(column("status"), ElementsAre("ok", "skipped", "skipped"));
}

class ImpossibleFigure : public WrongPass {
 protected:
  // Two H100s whose links read as PCIe 1 x8.
  void use_cards_with(const std::string& rules) {
    use_fakes(fmt::format(R"({{"cuda": {{"devices": [{0}, {0}], "rules": [{1}]}}}})",
                          R"({"name": "H100", "cache_bytes": 50000000, "facts": {
                              "card_max_generation": 5, "link_max_generation": 1,
                              "link_max_width": 8, "memory_limit_gb_per_s": 3352}})",
                          rules));
  }
};

TEST_F(ImpossibleFigure, FailsBeyondAQuarterMoreThanTheCardCanDo) {
  use_cards_with("");
  // Each operation takes 1 ms, so 1 MB is 1 GB/s.
  expect_exit("--device cuda:0 --benchmark h2d --size 78MB,79MB", 3, "79.0 GB/s is impossible");
  EXPECT_THAT(column("status"), ElementsAre("ok", "failed"));
  EXPECT_THAT(column("verified"), ElementsAre("true", "null"));
  expect_exit("--device cuda:0 --benchmark duplex --size 78MB,79MB", 3);
  EXPECT_THAT(column("gb_per_s"), ElementsAre("156.0", "null"));
  expect_exit("--device cuda:0 --benchmark d2d --size 2100MB,2200MB", 3, "the card's memory");
  EXPECT_THAT(column("status"), ElementsAre("ok", "failed"));
}

TEST_F(ImpossibleFigure, IsNoneWhereTheCacheExplainsIt) {
  use_cards_with(R"({"samples": [1e-6]})");
  expect_exit("--device cuda:0 --benchmark d2d,h2d --method kernel --size 20MB", 0);
  expect_exit("--device cuda:0 --benchmark h2d --size 20MB", 3);
}

TEST_F(ImpossibleFigure, BetweenPeersGoesByTheLinkUnlessTheyHaveDirectAccess) {
  use_cards_with(R"({"device": 0, "extras": {"direct_peer_access": false}},
                    {"device": 1, "extras": {"direct_peer_access": true}})");
  expect_exit("--benchmark p2p --device cuda --size 78MB", 0);
  expect_exit("--benchmark p2p --device cuda --size 79MB", 3, "the card's link");
  EXPECT_THAT(column("status"), ElementsAre("failed", "ok"));
  expect_exit("--benchmark p2p_duplex --device cuda --size 78MB", 0);
}

TEST_F(ImpossibleFigure, IsNoneIfTheCardShowsANewerLinkUnderLoad) {
  use_cards_with(R"({"under_load": {"link_generation": 6, "link_width": 16}})");
  expect_exit("--device cuda:0 --benchmark h2d --size 100MB", 0);
}

TEST_F(ImpossibleFigure, TakesTheSumFromTheDevicesThatWorkedBesideIt) {
  use_cards_with(R"({"extras": {"together_gb_per_s": 1e6}, "samples_of_last_flow": [1e-9]})");
  expect_exit("--device cuda --benchmark h2d --size 1MB --together", 3);
  EXPECT_THAT(column("status"), ElementsAre("ok", "failed"));
  EXPECT_THAT(column("together_gb_per_s"), Each("null"));
}

TEST_F(ImpossibleFigure, FailsInOneRoundOrOneDirectionAndFailsBandwidthTest) {
  use_cards_with(R"({"case": "h2d/pinned/api/8B", "launch": 2, "samples": [1e-12]},
                    {"case": "duplex/pinned/api/8B", "extras": {"reverse_gb_per_s": 100}},
                    {"case": "h2d/pinned/api/31250KiB", "samples": [3e-5]})");
  expect_exit("--device cuda:0 --benchmark h2d,duplex --size 8", 3);
  EXPECT_THAT(column("status"), ElementsAre("failed", "failed"));
  EXPECT_THAT(run("bandwidthtest --htod").out, HasSubstr("Result = FAIL"));
}

TEST_F(WrongPass, BandwidthTestFailsOnAChoiceOfDeviceThatItCannotReadWhole) {
  use_two_cards("");
  for (const std::string choice : {"--device=0000:11:00.0",
                                   "--device=0,1",
                                   "--device 0 1",
                                   "--device=1x",
                                   "--device=0-7",
                                   "-d 1",
                                   "-d1",
                                   "--dev=1",
                                   "--devices=1",
                                   "--gpu 1",
                                   "-i 1",
                                   "1",
                                   "--csv 3b:00.0",
                                   "cuda:1",
                                   "GPU-15d2923a",
                                   "all",
                                   "--dvice=1",
                                   "--bus-id=17",
                                   "--address 0000:11:00.0",
                                   "--on=GPU-15d2"}) {
    const Ending ending = run("bandwidthtest " + choice);
    EXPECT_EQ(ending.exit_code, 1) << choice;
    EXPECT_THAT(ending.out, HasSubstr("Result = FAIL")) << choice;
    EXPECT_THAT(ending.err, HasSubstr("give --device=N")) << choice;
  }
  EXPECT_THAT(runner_log(), IsEmpty());
}

}  // namespace
}  // namespace gpubench::test
