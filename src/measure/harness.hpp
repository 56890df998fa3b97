#pragma once

#include <map>
#include <set>

#include "measure/host.hpp"
#include "measure/sampling.hpp"
#include "measure/workload.hpp"
#include "model/result.hpp"

namespace gpubench {

// Measures cases on the devices of one back end, which it opens as they are needed.
class Harness {
 public:
  Harness(Backend& backend, Host& host) : backend_(&backend), host_(&host) {}

  // `devices` is one device; or source and destination, which give one outcome; or, for a case with
  // `together`, all that take part, which give one each. Whatever goes wrong is in the outcomes.
  std::vector<Outcome> measure(const Case& work, std::span<const std::size_t> devices,
                               Pace pace = {});

 private:
  struct OpenDevice {
    std::unique_ptr<Device> device;
    std::unique_ptr<Checker> checker;
    // That for which the checker's threads were made.
    std::string numa;

    DeviceAccess access_for(const Case& work);
  };
  class Measurement;

  Backend* backend_;
  Host* host_;
  std::map<std::size_t, OpenDevice> devices_;
  std::set<std::size_t> awake_;
  HostBufferCache host_buffers_;
};

}  // namespace gpubench
