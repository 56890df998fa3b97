#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;

using Listing = Sandbox;

TEST_F(Listing, SaysWhyAnApiHasNoDeviceAndNamesAnUnreachedGpu) {
  use_fakes(R"({"opencl": {"rules": [{"case": "discovery", "do": "exit", "status": 127,
                           "text": "libOpenCL.so.1: cannot open shared object file"}]},
                "host": {"devices": [{"name": "Some CPU", "kind": "cpu"}]}})");
  folder.write("root/sys/bus/pci/devices/0000:3b:00.0/vendor", "0x10de\n");
  folder.write("root/sys/bus/pci/devices/0000:3b:00.0/class", "0x030200\n");
  EXPECT_EQ(run("list devices").exit_code, 3);
  prelude += "export CUDA_VISIBLE_DEVICES=;";
  EXPECT_EQ(run("list devices").exit_code, 0);
  prelude += "unset CUDA_VISIBLE_DEVICES;";
  const Ending ending = run("list devices");
  EXPECT_THAT(ending.out, testing::ContainsRegex("host:0 +cpu +Some CPU"));
  EXPECT_THAT(ending.out, HasSubstr("the cuda runner is not built; install the CUDA Toolkit"));
  EXPECT_THAT(ending.out, HasSubstr("install ocl-icd-libopencl1"));
  EXPECT_THAT(ending.out, testing::ContainsRegex("NVIDIA GPU at 0000:3b:00.0.*nvidia-driver"));
}

TEST_F(Listing, FailsOnAFault) {
  use_fakes(
      R"({"cuda": {"devices": [{"name": "A", "problem": {"cause": "busy", "is_fault": true}}]}})");
  const Ending ending = run("list");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.out, HasSubstr("FAULT: cuda:0: busy; mend it"));
}

TEST_F(Listing, ShowsBenchmarksAndSpecsWithoutARunner) {
  use_fake_gpu();
  folder.write("configs/mine.json", "{");
  EXPECT_THAT(run("list benchmarks").out, HasSubstr("tuned, scalar, naive"));
  EXPECT_THAT(
      run("list specs").out,
      testing::ContainsRegex("default +Transfers.*mine .*not valid JSON.*quick +A.*sweep +The"));
  EXPECT_THAT(runner_log(), testing::IsEmpty());
}

}  // namespace
}  // namespace gpubench::test
