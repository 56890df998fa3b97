#include "backends/host/device.hpp"
#include "machine/host.hpp"
#include "machine/identity.hpp"

namespace gpubench {
namespace {

class HostBackend final : public Backend {
 public:
  Discovery discover() override { return {.devices = {describe_cpu(files_)}}; }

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
