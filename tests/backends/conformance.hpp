#pragma once

#include "api_under_test.hpp"
#include "measure/harness.hpp"
#include "model/apis.hpp"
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

  static bool has_the_calls_for(const Case& work) {
    const std::string api = api_name();
    const bool needs_more_than_a_model = work.pitch > 0 || work.benchmark == Benchmark::reread ||
                                         (work.piece > 0 && work.method == Method::kernel);
    return (work.method != Method::batch || api == "cuda") &&
           !(needs_more_than_a_model && is_portable_model(api)) &&
           (work.queues == 1 || (api != "openmp" && api != "openacc"));
  }

  // As the manual says, and not as the back end does: one that loses a feature must fail.
  bool supports(const Case& work) const {
    return has_the_calls_for(work) && has_the_means_for(work);
  }

  bool has_the_means_for(const Case& work) const {
    const std::string api = api_name();
    const bool is_cpu = GetParam() == "cpu";
    const bool is_pageable = work.memory == Memory::pageable;
    const bool is_special = has_host_buffer(work) && !is_pageable && work.memory != Memory::pinned;
    const bool needs_a_direct_path = kernel_touches_host(work) || overlaps_transfers(work);
    if (uses_bulk_copy(work)) {
      return api == "cuda" && device->capabilities().features.contains(Feature::bulk_copy_engine);
    }
    if (api == "cuda") {
      return !(is_pageable && needs_a_direct_path);
    }
    if (api == "openmp" || api == "openacc") {
      return work.clock == Clock::host && !needs_a_direct_path &&
             (is_pageable || !has_host_buffer(work)) && work.method != Method::staged &&
             work.method != Method::scalar;
    }
    if (api == "host" || (api == "opencl" && is_cpu)) {
      return (!is_special || work.memory == Memory::huge_pages) &&
             (api != "host" || work.clock == Clock::host);
    }
    // Some GPUs have no double precision, but all that NVIDIA and AMD make do.
    if (work.type == ElementType::f64 && !is_cpu &&
        discovery.devices[index].vendor_id == intel_vendor_id) {
      return device->capabilities().types.contains(ElementType::f64);
    }
    if (is_special ||
        (is_pageable && (needs_a_direct_path || (work.clock == Clock::device && !is_cpu)))) {
      return false;
    }
    return api == "opencl" ? !kernel_touches_host(work)
                           : is_cpu || work.benchmark != Benchmark::chase || !has_host_buffer(work);
  }

  std::unique_ptr<Backend> backend = make_backend();
  Discovery discovery = backend->discover();
  std::size_t index = 0;
  std::unique_ptr<Device> device;
  std::unique_ptr<Queue> queue;
};

}  // namespace gpubench::test
