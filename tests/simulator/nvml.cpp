// The calls of machine/nvml_api.hpp. A card's handle is its description.
#include <bit>

#include "machine/nvml_api.hpp"
#include "simulator/node.hpp"

namespace gpubench::simulator {
namespace {

constexpr int success = 0;
constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int not_found = 6;

constexpr unsigned long long gpu_idle = 0x1;
constexpr unsigned long long hardware_slowdown_by_heat = 0x48;
constexpr unsigned throttled_mhz = 700;
constexpr unsigned mps_server = 1000;

// A call that fails leaves nonsense behind, which its caller must not read.
template <class Value>
int tell(const Gpu* gpu, Value* result, std::type_identity_t<Value> value) {
  *result = gpu->answers_nvml ? value : 99;
  return gpu->answers_nvml ? success : not_supported;
}

// With numbers from `first` on.
int list_processes(const Gpu* gpu, unsigned* count, nvml::ProcessInfo* list, unsigned first,
                   unsigned processes) {
  for (nvml::ProcessInfo& process : std::span{list, std::min(*count, processes)}) {
    process = {.pid = first++};
  }
  return tell(gpu, count, processes);
}

int status_of_link(const Gpu* gpu, unsigned link, bool must_be_up) {
  if (gpu->nvlinks.empty() || !gpu->answers_nvml) {
    return not_supported;
  }
  if (link >= gpu->nvlinks.size()) {
    return invalid_argument;
  }
  return must_be_up && gpu->nvlinks[link] == link_down ? not_supported : success;
}

std::size_t place_of(const Gpu* gpu) {
  return static_cast<std::size_t>(gpu - node().machine.gpus.data());
}

// Only load brings errors out.
unsigned errors_of(const Gpu* gpu, bool has_the_fault) {
  constexpr unsigned errors_per_operation = 40;
  const std::scoped_lock lock(node().guard);
  return has_the_fault ? errors_per_operation * node().operations_by_gpu[place_of(gpu)] : 0;
}

// Those of this process too, once it has a context there.
unsigned users_of(const Gpu* gpu) {
  const std::scoped_lock lock(node().guard);
  return gpu->other_processes + (node().has_context_on(place_of(gpu)) ? 1 : 0);
}

int tell_text(const Gpu* gpu, char* buffer, unsigned size, const std::string& text) {
  std::span{buffer, size}[text.copy(buffer, size - 1)] = '\0';
  return gpu->answers_nvml ? success : not_supported;
}

std::optional<unsigned> error_field_of(const Gpu* gpu, unsigned field, unsigned link) {
  const bool has_link = status_of_link(gpu, link, true) == success;
  switch (field) {
    case nvml::nvlink_crc:
      return has_link ? std::optional{errors_of(gpu, gpu->has_nvlink_errors && link == 1)}
                      : std::nullopt;
    case nvml::nvlink_replays:
    case nvml::nvlink_recoveries:
      return has_link ? std::optional{0U} : std::nullopt;
    case nvml::ecc_corrected:
      return errors_of(gpu, gpu->has_ecc_errors);
    case nvml::remapping_is_pending:
      return gpu->awaits_remapping ? 1 : 0;
    case nvml::recovery_action:
      return gpu->needs_reset ? 1 : 0;
    case nvml::ecc_uncorrected:
    case nvml::remapping_has_failed:
    case nvml::pcie_corrected:
    case nvml::pcie_fatal:
      return 0;
    default:
      return std::nullopt;
  }
}

// 0 if the card has no such field.
unsigned field_of(const Gpu* gpu, unsigned field, unsigned link) {
  const bool is_hopper_or_later = gpu->model.architecture >= 90;
  switch (field) {
    case nvml::nvlink_speed:
      return is_hopper_or_later && status_of_link(gpu, link, true) == success ? 26562 : 0;
    case nvml::common_nvlink_speed:
      return !is_hopper_or_later && !gpu->nvlinks.empty() ? 25000 : 0;
    case nvml::c2c_link_count:
      return gpu->c2c_links;
    case nvml::c2c_link_is_up:
      return link < gpu->c2c_links ? 1 : 0;
    case nvml::c2c_link_speed:
      return link < gpu->c2c_links ? 44712 : 0;
    default:
      return 0;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-*): the names are NVIDIA's
extern "C" {

int nvmlInit_v2() {
  return success;
}

int nvmlShutdown() {
  return success;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, const Gpu** gpu) {
  const auto& gpus = node().machine.gpus;
  const auto found = std::ranges::find(gpus, address, &Gpu::address);
  *gpu = found == gpus.end() ? nullptr : &*found;
  return found == gpus.end() ? not_found : success;
}

int nvmlDeviceGetGpuMaxPcieLinkGeneration(const Gpu* gpu, unsigned* generation) {
  return tell(gpu, generation, gpu->model.link.generation);
}

int nvmlDeviceGetMaxPcieLinkGeneration(const Gpu* gpu, unsigned* generation) {
  return tell(gpu, generation, std::min(gpu->model.link.generation, gpu->slot.generation));
}

int nvmlDeviceGetMaxPcieLinkWidth(const Gpu* gpu, unsigned* width) {
  return tell(gpu, width, std::min(gpu->model.link.width, gpu->slot.width));
}

int nvmlDeviceGetCurrPcieLinkGeneration(const Gpu* gpu, unsigned* generation) {
  return tell(gpu, generation, gpu->link.generation);
}

int nvmlDeviceGetCurrPcieLinkWidth(const Gpu* gpu, unsigned* width) {
  return tell(gpu, width, gpu->link.width);
}

int nvmlDeviceGetPcieReplayCounter(const Gpu* gpu, unsigned* count) {
  // Healthy links have had a few.
  return tell(gpu, count, 3 + errors_of(gpu, gpu->has_replays));
}

int nvmlDeviceGetSerial(const Gpu* gpu, char* serial, unsigned size) {
  return tell_text(gpu, serial, size, "1650000000" + std::to_string(100 + gpu->bus));
}

int nvmlDeviceGetVbiosVersion(const Gpu* gpu, char* version, unsigned size) {
  return tell_text(gpu, version, size, "96.00.00.00.01");
}

int nvmlDeviceGetTemperature(const Gpu* gpu, unsigned /*sensor*/, unsigned* degrees) {
  return tell(gpu, degrees, gpu->is_throttled ? 92 : 41);
}

int nvmlDeviceGetPowerUsage(const Gpu* gpu, unsigned* milliwatts) {
  return tell(gpu, milliwatts, 180'000);
}

int nvmlDeviceGetEnforcedPowerLimit(const Gpu* gpu, unsigned* milliwatts) {
  return tell(gpu, milliwatts, 700'000);
}

// There is one set, which is the node.
int nvmlEventSetCreate(Node** set) {
  *set = &node();
  return success;
}

int nvmlEventSetFree(Node* /*set*/) {
  return success;
}

int nvmlDeviceRegisterEvents(const Gpu* gpu, unsigned long long types, Node* set) {
  const std::scoped_lock lock(set->guard);
  if (types == nvml::xid_event) {
    set->watched_gpus.insert(place_of(gpu));
  }
  return gpu->answers_nvml ? success : not_supported;
}

int nvmlEventSetWait_v2(Node* set, nvml::Event* event, unsigned /*milliseconds*/) {
  constexpr int timeout = 10;
  const std::scoped_lock lock(set->guard);
  for (const std::size_t place : set->watched_gpus) {
    if (const Gpu& gpu = set->machine.gpus[place];
        gpu.raises_xid && set->operations_by_gpu[place] > 0) {
      *event = {.device = std::bit_cast<nvml::Device>(&gpu), .type = nvml::xid_event, .data = 74};
      set->watched_gpus.erase(place);
      return success;
    }
  }
  return timeout;
}

int nvmlDeviceGetMaxClockInfo(const Gpu* gpu, unsigned type, unsigned* mhz) {
  return tell(gpu, mhz,
              type == nvml::sm_clock ? gpu->model.clock_mhz : gpu->model.memory_clock_mhz);
}

int nvmlDeviceGetClockInfo(const Gpu* gpu, unsigned type, unsigned* mhz) {
  return gpu->is_throttled && type == nvml::sm_clock ? tell(gpu, mhz, throttled_mhz)
                                                     : nvmlDeviceGetMaxClockInfo(gpu, type, mhz);
}

// Under its older name alone.
int nvmlDeviceGetCurrentClocksThrottleReasons(const Gpu* gpu, unsigned long long* reasons) {
  return tell(gpu, reasons, gpu->is_throttled ? hardware_slowdown_by_heat : gpu_idle);
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Gpu* gpu, unsigned* count,
                                            nvml::ProcessInfo* list) {
  const unsigned users = gpu->lists_mps_clients ? users_of(gpu) : 0;
  return list_processes(gpu, count, list, gpu->has_mps ? mps_server : mps_server + 1,
                        users + (gpu->has_mps ? 1 : 0));
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(const Gpu* gpu, unsigned* count,
                                               nvml::ProcessInfo* list) {
  return list_processes(gpu, count, list, mps_server + 1, gpu->has_mps ? users_of(gpu) : 0);
}

int nvmlSystemGetProcessName(unsigned process, char* name, unsigned size) {
  return tell_text(node().machine.gpus.data(), name, size,
                   process == mps_server ? "/usr/bin/nvidia-cuda-mps-server" : "python");
}

int nvmlDeviceGetMigMode(const Gpu* gpu, unsigned* current, unsigned* pending) {
  *pending = 1;
  return tell(gpu, current, gpu->is_mig ? 1 : 0);
}

int nvmlDeviceGetVirtualizationMode(const Gpu* gpu, unsigned* mode) {
  return tell(gpu, mode, node().machine.is_virtual ? 1 : 0);
}

int nvmlDeviceGetC2cModeInfoV(const Gpu* gpu, unsigned* is_on) {
  return tell(gpu, is_on, gpu->c2c_links > 0 ? 1 : 0);
}

int nvmlDeviceGetNvLinkState(const Gpu* gpu, unsigned link, unsigned* is_up) {
  *is_up = status_of_link(gpu, link, true) == success ? 1 : 0;
  return status_of_link(gpu, link, false);
}

int nvmlDeviceGetNvLinkRemoteDeviceType(const Gpu* gpu, unsigned link, unsigned* type) {
  const int status = status_of_link(gpu, link, true);
  *type = status == success && gpu->nvlinks[link] == to_nvswitch ? nvml::far_end_is_switch
                                                                 : nvml::far_end_is_gpu;
  return status;
}

// An NVSwitch has no address that means anything.
int nvmlDeviceGetNvLinkRemotePciInfo_v2(const Gpu* gpu, unsigned link, nvml::PciInfo* pci) {
  const int status = status_of_link(gpu, link, true);
  *pci = {.domain = 0xFFFFFFFF, .bus = 0xFF, .device = 0xFF};
  if (status == success && gpu->nvlinks[link] != to_nvswitch) {
    *pci = {.bus = node().machine.gpus.at(static_cast<std::size_t>(gpu->nvlinks[link])).bus};
  }
  return status;
}

int nvmlDeviceGetFieldValues(const Gpu* gpu, int count, nvml::FieldValue* values) {
  for (nvml::FieldValue& each : std::span{values, static_cast<std::size_t>(count)}) {
    const unsigned size = field_of(gpu, each.field, each.scope);
    const auto value = size > 0 ? size : error_field_of(gpu, each.field, each.scope);
    // A narrow member leaves the rest of the union as it was.
    constexpr unsigned long long nonsense = 0xBAD00000000;
    each.type = size > 0 ? 1 : nvml::wide_value_types.back();
    each.value = value.value_or(99) + (size > 0 ? nonsense : 0);
    each.status = value && gpu->answers_nvml ? success : not_supported;
  }
  return success;
}

int nvmlDeviceGetGpuFabricInfoV(const Gpu* gpu, nvml::FabricHealth* fabric) {
  if (fabric->version != nvml::FabricHealth{}.version) {
    return invalid_argument;
  }
  constexpr unsigned char not_started = 1;
  constexpr unsigned char completed = 3;
  if (gpu->fabric != Fabric::none) {
    fabric->info = {.status = gpu->fabric == Fabric::failed ? 999U : 0U,
                    .state = gpu->fabric == Fabric::not_started ? not_started : completed};
    fabric->health = gpu->fabric == Fabric::degraded ? 1 : 2;
  }
  return gpu->answers_nvml ? success : not_supported;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-*)

}  // namespace gpubench::simulator
