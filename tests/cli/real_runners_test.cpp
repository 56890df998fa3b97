#include <sched.h>

#include "base/json.hpp"
#include "sandbox.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// The parameter is an API and a kind of device: "opencl:cpu".
class RealRunner : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const auto wanted = split(GetParam(), ':');
    device = device_of(wanted.front(), wanted.back());
    if (device.empty()) {
      ASSERT_FALSE(is_required(GetParam()));
      GTEST_SKIP() << "there is no " << GetParam() << " here";
    }
  }

  std::string device;
};

TEST_P(RealRunner, MeasuresAndVerifiesTheDefaultCases) {
  const Ending ending = run("--size 2MiB --rounds 2 --device " + device);
  EXPECT_EQ(ending.exit_code, 0) << ending.err;
  EXPECT_THAT(column("verified"), ElementsAre("true", "true", "true", "true", "true", "true"));
  EXPECT_THAT(column("device"), Each(device));
}

TEST_P(RealRunner, PassesItsCheckIfItIsAGpu) {
  if (GetParam().ends_with("cpu")) {
    GTEST_SKIP() << "a CPU is not judged";
  }
  // Another test may be using the card, and then this waits for it.
  Ending ending;
  EXPECT_TRUE(eventually([&] {
    ending = run("check --if-busy skip --device " + device);
    return !ending.out.starts_with("SKIP");
  }));
  EXPECT_THAT(ending.out, testing::StartsWith("PASS"));
}

TEST_P(RealRunner, SkipsWhatPassesItsCgroupsLimitAndRunsTheRest) {
  folder.write("root/proc/self/cgroup", "0::/\n");
  folder.write("root/sys/fs/cgroup/memory.max", "536870912\n");
  prelude = "export GPUBENCH_FSROOT=root;";
  EXPECT_EQ(run("--benchmark h2d --size 512MiB,1MiB --rounds 1 --device " + device).exit_code, 0);
  EXPECT_THAT(column("status"), ElementsAre("skipped", "ok"));
  EXPECT_THAT(column("reason").at(0), HasSubstr("too little memory"));
}

TEST_P(RealRunner, MeasuresOnOneCoreWithoutLockedMemory) {
  prelude =
      "ulimit -l 0; taskset -pc " + std::to_string(sched_getcpu()) + " $$ >/dev/null || exit;";
  const Ending ending =
      run("--benchmark h2d,round_trip --method api,staged,pipelined --size 2MiB --rounds 1 "
          "--device " +
          device);
  EXPECT_EQ(ending.exit_code, 0) << ending.err;
  EXPECT_THAT(column("verified"), ElementsAre("true", "true", "true"));
}

TEST_P(RealRunner, CompilesItsKernelsWithoutAPath) {
  prelude = "unset PATH; export POCL_CACHE_DIR=$PWD/cache;";
  const Ending ending = run("--benchmark square --size 2MiB --rounds 1 --device " + device);
  EXPECT_EQ(ending.exit_code, 0) << ending.err;
}

TEST_P(RealRunner, NamesATopologyFileThatHwlocCannotRead) {
  const std::string command =
      "--benchmark h2d --size 1MiB --numa each --rounds 1 --device " + device;
  if (run(command).out.find("libhwloc-dev") != std::string::npos) {
    GTEST_SKIP() << "gpubench was built without hwloc";
  }
  folder.write("later.xml", R"(<?xml version="1.0"?><topology version="9.0"></topology>)");
  for (const std::string file : {"later.xml", "missing.xml"}) {
    prelude = "export HWLOC_XMLFILE=" + file + ";";
    const Ending ending = run(command);
    // PoCL reads it too, and may then have no device.
    EXPECT_THAT(ending.out + ending.err,
                testing::AnyOf(HasSubstr("hwloc cannot read the file " + file),
                               HasSubstr("PoCL may be unable to read the file")));
  }
}

TEST_F(Sandbox, AnOpenClDriverWithTwoVendorFilesIsListedOnce) {
  prelude =
      "export OCL_ICD_VENDORS=$PWD/vendors POCL_DEVICES='pthread pthread'; unset "
      "OCL_ICD_FILENAMES;";
  const auto devices = [&] {
    return Json::parse(run("--dry-run --format json --benchmark launch --device opencl").out)
        .at("cases")
        .size();
  };
  folder.write("vendors/pocl.icd", "libpocl.so.2\n");
  if (devices() != 2) {
    ASSERT_FALSE(is_required("opencl:cpu"));
    GTEST_SKIP() << "this needs PoCL's pthread devices";
  }
  folder.write("vendors/pocl-old.icd", "libpocl.so.2\n");
  EXPECT_EQ(devices(), 2);
}

INSTANTIATE_TEST_SUITE_P(On, RealRunner,
                         testing::Values("host:cpu", "opencl:cpu", "opencl:gpu", "cuda:gpu"),
                         [](const auto& device) {
                           std::string name = device.param;
                           std::ranges::replace(name, ':', '_');
                           return name;
                         });

}  // namespace
}  // namespace gpubench::test
