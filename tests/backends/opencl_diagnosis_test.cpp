#include <gmock/gmock.h>

#include "backends/opencl/diagnosis.hpp"

namespace gpubench::opencl {
namespace {

using testing::HasSubstr;

TEST(OpenClDiagnosis, TellsNoPlatformFromNoDevice) {
  EXPECT_THAT(diagnose({}).at(0).message(), HasSubstr("no OpenCL platform is installed"));
  EXPECT_THAT(diagnose({.platforms = 1}).at(0).message(), HasSubstr("has a device"));
  EXPECT_TRUE(diagnose({.platforms = 1, .devices = 1}).empty());
}

TEST(OpenClDiagnosis, NoticesNvidiasUnregisteredLibraryEvenBesideAnotherPlatform) {
  LoaderState state{.platforms = 1, .devices = 1, .nvidia_library_loads = true};
  EXPECT_THAT(diagnose(state).at(0).message(), HasSubstr("/etc/OpenCL/vendors/nvidia.icd"));
  state.nvidia_is_registered = true;
  EXPECT_THAT(diagnose(state).at(0).message(), HasSubstr("offers no platform"));
  state.has_nvidia_platform = true;
  EXPECT_TRUE(diagnose(state).empty());
}

}  // namespace
}  // namespace gpubench::opencl
