#include <gmock/gmock.h>

#include "backends/opencl/amd_topology.hpp"
#include "backends/opencl/diagnosis.hpp"
#include "support/scratch_folder.hpp"

namespace gpubench::opencl {
namespace {

using testing::HasSubstr;

TEST(OpenClDiagnosis, TellsNoPlatformFromNoDevice) {
  EXPECT_THAT(diagnose({}).at(0).message(), HasSubstr("no OpenCL platform is installed"));
  EXPECT_THAT(diagnose({.platforms = 1}).at(0).message(), HasSubstr("has a device"));
  const LoaderState pocl{.platforms = 1, .libraries = {{.name = "libpocl.so.2", .loads = true}}};
  EXPECT_THAT(diagnose(pocl).at(0).message(), HasSubstr("POCL_CACHE_DIR"));
  EXPECT_TRUE(diagnose({.platforms = 1, .devices = 1}).empty());
}

TEST(OpenClDiagnosis, NoticesNvidiasUnregisteredLibraryEvenBesideAnotherPlatform) {
  LoaderState state{.platforms = 1,
                    .devices = 1,
                    .libraries = {{.name = "libnvidia-opencl.so.1", .loads = true}}};
  EXPECT_THAT(diagnose(state).at(0).message(), HasSubstr("/etc/OpenCL/vendors/nvidia.icd"));
  state.libraries[0].is_registered = true;
  EXPECT_THAT(diagnose(state).at(0).message(), HasSubstr("offers no platform"));
  state.has_nvidia_platform = true;
  EXPECT_TRUE(diagnose(state).empty());
}

TEST(OpenClDiagnosis, ADriverThatDoesNotLoadIsAFaultIfItsCardIsThere) {
  const test::ScratchFolder root;
  root.write("libamdocl64.so", "truncated");
  root.write("/etc/OpenCL/vendors/amd.icd", root.path("libamdocl64.so").string() + "\n");
  root.write("/etc/OpenCL/vendors/stale.icd", "libigdrcl-long-gone.so\n");
  LoaderState state{.has_nvidia_platform = true,
                    .libraries = find_driver_libraries(SystemFiles(root.path()))};
  // OCL_ICD_FILENAMES may add the drivers of this host.
  const std::string own = environment_variable("OCL_ICD_FILENAMES").value_or("");
  std::erase_if(state.libraries, [&](const DriverLibrary& library) {
    return contains(split(own, ':'), library.name);
  });
  ASSERT_EQ(diagnose(state).size(), 1);
  EXPECT_THAT(diagnose(state)[0].message(),
              HasSubstr("libamdocl64.so is installed, but does not load"));
  EXPECT_FALSE(diagnose(state)[0].is_fault);
  state.gpus_on_bus.push_back({.vendor_id = amd_vendor_id});
  EXPECT_TRUE(diagnose(state)[0].is_fault);
}

TEST(OpenClDiagnosis, UnderWslNvidiasLibraryOwesNoPlatform) {
  LoaderState state{
      .libraries = {{.name = "libnvidia-opencl.so.1", .is_registered = true, .loads = true}}};
  EXPECT_TRUE(state.has_nvidia_driver());
  state.is_wsl = true;
  EXPECT_FALSE(state.has_nvidia_driver());
  EXPECT_THAT(diagnose(state).at(0).message(), HasSubstr("no OpenCL under WSL"));
}

TEST(OpenClDiagnosis, RusticlOffersAGpuOnlyWhenAsked) {
  LoaderState state{.platforms = 2,
                    .devices = 1,
                    .libraries = {{.name = "libRusticlOpenCL.so.1", .loads = true}}};
  EXPECT_THAT(diagnose(state).at(0).message(), HasSubstr("RUSTICL_ENABLE"));
  state.has_gpu = true;
  EXPECT_TRUE(diagnose(state).empty());
}

TEST(AmdsTopology, GetsItsDomainFromTheOnlyCardThatFits) {
  AmdTopology place{1};
  place[21] = 0xC3;
  std::vector<PciGpu> gpus{{.address = "0000:c3:00.0", .vendor_id = nvidia_vendor_id},
                           {.address = "0001:c3:00.0", .vendor_id = amd_vendor_id}};
  EXPECT_EQ(address_of(place, gpus), "0001:c3:00.0");
  gpus.front().vendor_id = amd_vendor_id;
  EXPECT_EQ(address_of(place, gpus), std::nullopt);
}

}  // namespace
}  // namespace gpubench::opencl
