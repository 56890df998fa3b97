// gpubench's declarations of NVML against NVIDIA's header. Most of this is checked by compiling.
#include "machine/nvml_api.hpp"

#include <gmock/gmock.h>

#include "support/cases.hpp"

#if __has_include(<nvml.h>)
#include <nvml.h>
#endif

namespace gpubench::nvml {
namespace {

// Before NVML 12.2 the header lacks some of these functions.
#ifdef nvmlClocksEventReasonGpuIdle

// What gpubench writes for one of NVML's types.
template <class Theirs>
consteval auto ours() {
  using Target = std::remove_pointer_t<Theirs>;
  if constexpr (std::is_same_v<Theirs, nvmlDevice_t>) {
    return std::type_identity<Device>{};
  } else if constexpr (std::is_same_v<Theirs, nvmlProcessInfo_t>) {
    return std::type_identity<ProcessInfo>{};
  } else if constexpr (std::is_enum_v<Theirs> || std::is_same_v<Theirs, nvmlC2cModeInfo_v1_t>) {
    static_assert(sizeof(Theirs) == sizeof(unsigned));
    return std::type_identity<unsigned>{};
  } else if constexpr (std::is_pointer_v<Theirs>) {
    return std::type_identity<typename decltype(ours<Target>())::type*>{};
  } else {
    return std::type_identity<Theirs>{};
  }
}

template <class... Ours, class... Theirs>
consteval bool has_parameters_of(Function<Ours...> /*declared*/,
                                 std::type_identity<nvmlReturn_t(Theirs...)> /*real*/) {
  return (std::is_same_v<Ours, typename decltype(ours<Theirs>())::type> && ...);
}

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): it needs the function's name as text
#define ASSERT_DECLARES(declared, real)                       \
  static_assert(std::string_view{(declared).name} == #real && \
                has_parameters_of(declared, std::type_identity<decltype(real)>{}))

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
ASSERT_DECLARES(init, nvmlInit_v2);
ASSERT_DECLARES(shutdown, nvmlShutdown);
ASSERT_DECLARES(device_by_uuid, nvmlDeviceGetHandleByUUID);
ASSERT_DECLARES(device_by_address, nvmlDeviceGetHandleByPciBusId_v2);
ASSERT_DECLARES(link_generation, nvmlDeviceGetCurrPcieLinkGeneration);
ASSERT_DECLARES(link_width, nvmlDeviceGetCurrPcieLinkWidth);
ASSERT_DECLARES(link_max_generation, nvmlDeviceGetMaxPcieLinkGeneration);
ASSERT_DECLARES(link_max_width, nvmlDeviceGetMaxPcieLinkWidth);
ASSERT_DECLARES(card_max_generation, nvmlDeviceGetGpuMaxPcieLinkGeneration);
ASSERT_DECLARES(virtualization_mode, nvmlDeviceGetVirtualizationMode);
ASSERT_DECLARES(c2c_mode, nvmlDeviceGetC2cModeInfoV);
ASSERT_DECLARES(clock, nvmlDeviceGetClockInfo);
ASSERT_DECLARES(max_clock, nvmlDeviceGetMaxClockInfo);
ASSERT_DECLARES(clock_events, nvmlDeviceGetCurrentClocksEventReasons);
ASSERT_DECLARES(throttle_reasons, nvmlDeviceGetCurrentClocksThrottleReasons);
ASSERT_DECLARES(ecc_mode, nvmlDeviceGetEccMode);
ASSERT_DECLARES(mig_mode, nvmlDeviceGetMigMode);
ASSERT_DECLARES(processes, nvmlDeviceGetComputeRunningProcesses_v3);
ASSERT_DECLARES(mps_processes, nvmlDeviceGetMPSComputeRunningProcesses_v3);
#pragma GCC diagnostic pop

static_assert(NVML_SUCCESS == 0 && sm_clock == NVML_CLOCK_SM && memory_clock == NVML_CLOCK_MEM);
static_assert(sizeof(ProcessInfo) == sizeof(nvmlProcessInfo_t));

TEST(NvmlApi, NamesTheModesAndReasonsAsTheHeaderNumbersThem) {
  for (const auto& [mode, name] : {std::pair{NVML_GPU_VIRTUALIZATION_MODE_NONE, "none"},
                                   {NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH, "passthrough"},
                                   {NVML_GPU_VIRTUALIZATION_MODE_VGPU, "vgpu"},
                                   {NVML_GPU_VIRTUALIZATION_MODE_HOST_VGPU, "vgpu_host"},
                                   {NVML_GPU_VIRTUALIZATION_MODE_HOST_VSGA, "vsga_host"}}) {
    EXPECT_EQ(virtualization_modes.at(mode), name);
  }
  for (const auto& [bit, name] :
       {std::pair{nvmlClocksEventReasonApplicationsClocksSetting, "clock_setting"},
        {nvmlClocksEventReasonSwPowerCap, "power_cap"},
        {nvmlClocksThrottleReasonHwSlowdown, "hardware_slowdown"},
        {nvmlClocksEventReasonSyncBoost, "sync_boost"},
        {nvmlClocksEventReasonSwThermalSlowdown, "software_thermal"},
        {nvmlClocksThrottleReasonHwThermalSlowdown, "hardware_thermal"},
        {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power_brake"},
        {nvmlClocksEventReasonDisplayClockSetting, "display_clock"}}) {
    const auto place = std::ranges::find(clock_event_reasons, name) - clock_event_reasons.begin();
    EXPECT_EQ(2LL << place, bit) << name;
  }
}

#else

TEST(NvmlApi, IsHeldToTheHeaderWhereThatIsRequired) {
  ASSERT_FALSE(test::is_required("nvml"));
  GTEST_SKIP() << "there is no nvml.h of 12.2 or later here";
}

#endif

}  // namespace
}  // namespace gpubench::nvml
