#include <bit>

#include "backends/cuda/communicator.hpp"
#include "backends/cuda/device.hpp"
#include "backends/cuda/diagnosis.hpp"
#include "backends/cuda/status.hpp"
#include "kernels/cuda/square.hpp"
#include "machine/card_probe.hpp"
#include "machine/host.hpp"
#include "machine/identity.hpp"

namespace gpubench {
namespace cuda {
namespace {

// Only making a context tells whether an exclusive GPU is taken, or shared through MPS. That is
// tried only on one that is in use: on a free one, it could keep another job from starting.
std::optional<Problem> check_access(int ordinal, const DeviceInfo& device) {
  const int mode = attribute_of(ordinal, cudaDevAttrComputeMode);
  if (mode == cudaComputeModeDefault ||
      (mode != cudaComputeModeProhibited && !Nvml(DriverLibraries{}.nvml).is_in_use(device))) {
    return std::nullopt;
  }
  if (const cudaError_t status = make_context(ordinal); status != cudaSuccess) {
    return diagnose_context(status, mode);
  }
  check(cudaDeviceReset(), "releasing the context");
  return std::nullopt;
}

DeviceInfo describe_device(int ordinal, const std::string& driver) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "reading a GPU's properties");
  DeviceInfo device{.kind = DeviceKind::gpu,
                    .name = std::data(properties.name),
                    .driver = driver,
                    .pci = pci_address(static_cast<unsigned>(properties.pciDomainID),
                                       static_cast<unsigned>(properties.pciBusID),
                                       static_cast<unsigned>(properties.pciDeviceID), 0),
                    .vendor_id = nvidia_vendor_id,
                    .memory_bytes = properties.totalGlobalMem,
                    .cache_bytes = properties.l2CacheSize,
                    .runtime = "CUDA " + version_text(CUDART_VERSION)};
  device.uuid =
      uuid_text(cuda_uuid(ordinal).value_or(std::bit_cast<UuidBytes>(properties.uuid)), device);
  device.problem = diagnose_architecture((properties.major * 10) + properties.minor,
                                         cuda_kernels::oldest_architecture());
  if (!device.problem) {
    device.problem = check_access(ordinal, device);
  }
  return device;
}

class CudaBackend final : public Backend {
 public:
  Discovery discover() override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    const int driver_version = cuda::driver_version();
    Discovery discovery{.has_nvidia_driver = has_driver(status, driver_version)};
    if (status != cudaSuccess || count == 0) {
      discovery.problems.push_back(diagnose_start(status, driver_version, CUDART_VERSION));
      return discovery;
    }
    const std::string driver =
        nvidia_driver_version(SystemFiles{}).value_or("CUDA " + version_text(driver_version));
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      try {
        discovery.devices.push_back(describe_device(ordinal, driver));
      } catch (const std::runtime_error& error) {
        // It keeps its place, so that the healthy GPUs keep CUDA's numbers.
        discovery.devices.push_back({.kind = DeviceKind::gpu,
                                     .name = "unknown NVIDIA GPU",
                                     .vendor_id = nvidia_vendor_id,
                                     .problem = driver_fault(error.what())});
      }
    }
    return discovery;
  }

  std::unique_ptr<Device> open(std::size_t index) override {
    return open_device(static_cast<int>(index));
  }

  DeviceGroup open_group(const Job& job) override { return open_device_group(job); }

  void load_collectives() override { nccl(); }
  std::string make_communicator_id() override { return nccl().make_id(); }
  std::unique_ptr<Communicator> join(const Job& job, double timeout_seconds) override {
    if (job.flows.front().work.step > 1) {
      nccl().keep_to_one_card();
    }
    return join_through(nccl(), job, timeout_seconds);
  }

 private:
  Nccl& nccl() { return nccl_ ? *nccl_ : nccl_.emplace(); }

  std::optional<Nccl> nccl_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<cuda::CudaBackend>();
}

}  // namespace gpubench
