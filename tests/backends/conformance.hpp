#pragma once

#include "api_under_test.hpp"
#include "measure/harness.hpp"
#include "runner/real_host.hpp"
#include "support/cases.hpp"

namespace gpubench::test {

// What every back end must do. These tests are linked with each in turn; the parameter is a kind
// of device.
class Conformance : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const auto found = std::ranges::find(
        discovery.devices, parse_name<DeviceKind>("kind", GetParam()), &DeviceInfo::kind);
    if (found == discovery.devices.end()) {
      ASSERT_FALSE(is_required(api_name() + ":" + GetParam())) << discovery.reason().value_or("");
      GTEST_SKIP() << api_name() << " has no " << GetParam() << " here";
    }
    index = static_cast<std::size_t>(found - discovery.devices.begin());
    device = backend->open(index);
    queue = device->make_queue(Clock::host);
  }

  bool supports(const Case& work) const {
    try {
      device->require_support(work);
      return true;
    } catch (const Unsupported&) {
      return false;
    }
  }

  std::unique_ptr<Backend> backend = make_backend();
  Discovery discovery = backend->discover();
  std::size_t index = 0;
  std::unique_ptr<Device> device;
  std::unique_ptr<Queue> queue;
};

}  // namespace gpubench::test
