#include "backends/host/device.hpp"
#include "machine/host.hpp"
#include "machine/memory.hpp"

namespace gpubench {
namespace {

class HostBackend final : public Backend {
 public:
  Discovery discover() override {
    return {.devices = {{.kind = DeviceKind::cpu,
                         .name = describe_host(files_).cpu.value_or("CPU"),
                         .memory_bytes = total_memory_bytes(files_),
                         .cache_bytes = cpu_cache_bytes(files_)}}};
  }

  std::unique_ptr<Device> open(std::size_t /*index*/) override {
    return open_host_device(cpu_cache_bytes(files_));
  }

 private:
  SystemFiles files_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<HostBackend>();
}

}  // namespace gpubench
