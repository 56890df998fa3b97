#include "backends/sycl/device.hpp"
#include "machine/system_files.hpp"

namespace gpubench {
namespace {

namespace info = sycl::info::device;

DeviceInfo describe(const sycl::device& device) {
  const DeviceKind other = device.is_cpu() ? DeviceKind::cpu : DeviceKind::accelerator;
  DeviceInfo found{.kind = device.is_gpu() ? DeviceKind::gpu : other,
                   .name = std::string{trim(device.get_info<info::name>())},
                   .driver = device.get_info<info::driver_version>(),
                   .vendor_id = device.get_info<info::vendor_id>(),
                   .memory_bytes = device.get_info<info::global_mem_size>(),
                   .cache_bytes = cache_bytes_of(device)};
#ifdef SYCL_EXT_INTEL_DEVICE_INFO
  namespace intel = sycl::ext::intel::info::device;
  if (!device.is_cpu() && device.has(sycl::aspect::ext_intel_device_info_uuid)) {
    found.uuid = uuid_text(device.get_info<intel::uuid>(), found);
  }
  if (!device.is_cpu() && device.has(sycl::aspect::ext_intel_pci_address)) {
    found.pci = normalized(device.get_info<intel::pci_address>());
  }
#endif
  if (!device.has(sycl::aspect::usm_device_allocations) ||
      !device.has(sycl::aspect::usm_host_allocations)) {
    found.problem = {.code = Code::no_usm,
                     .cause = "the device has no unified shared memory",
                     .remedy = "update its driver, or measure it through opencl"};
  }
  return found;
}

class SyclBackend final : public Backend {
 public:
  // The runtime itself obeys ONEAPI_DEVICE_SELECTOR.
  Discovery discover() override {
    const auto selector = environment_variable("ONEAPI_DEVICE_SELECTOR");
    const std::string under =
        selector ? " under ONEAPI_DEVICE_SELECTOR=" + in_quotes(*selector) : "";
    Discovery discovery;
    try {
      devices_ = sycl::device::get_devices();
      std::ranges::stable_partition(devices_, &sycl::device::is_gpu);
      for (const sycl::device& device : devices_) {
        discovery.devices.push_back(describe(device));
      }
    } catch (const sycl::exception& error) {
      return {.problems = {{.code = Code::driver_failed,
                            .cause = "the runtime fails" + under + ": " + error.what(),
                            .remedy = "see what sycl-ls says",
                            .is_fault = true}}};
    }
    if (devices_.empty()) {
      discovery.problems.push_back(
          {.code = Code::no_device,
           .cause = "the runtime finds no device" + under,
           .remedy = "see what sycl-ls --ignore-device-selectors says; a GPU needs its adapter"});
    }
    return discovery;
  }

  std::unique_ptr<Device> open(std::size_t index) override {
    return open_sycl_device(devices_.at(index));
  }

 private:
  std::vector<sycl::device> devices_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<SyclBackend>();
}

}  // namespace gpubench
