#pragma once

#include "support/faulty_device.hpp"

namespace gpubench::test {

// Any number of devices, for one case. Device 0 has the fault. All are the device of that `index`
// in the back end that the test is linked with.
class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(Fault fault, std::optional<Command> only = std::nullopt,
                         std::size_t index = 0)
      : fault_(fault), only_(only), index_(index) {
    inner_->discover();
  }

  Discovery discover() override { return {}; }

  std::unique_ptr<Device> open(std::size_t index) override {
    return with_fault(inner_->open(index_), index == 0 ? fault_ : Fault::none, only_);
  }

  DeviceGroup open_group(const Job& job) override {
    DeviceGroup group = open_inner_group(job);
    for (std::size_t place = 0; place < job.devices.size(); ++place) {
      group.devices[place] = with_fault(std::move(group.devices[place]),
                                        job.devices[place] == 0 ? fault_ : Fault::none, only_);
    }
    return group;
  }

 private:
  DeviceGroup open_inner_group(Job job) {
    std::ranges::fill(job.devices, index_);
    if (inner_->open(index_)->capabilities().benchmarks.contains(Benchmark::p2p)) {
      return inner_->open_group(job);
    }
    // Those of the host back end can use each other's buffers as they are.
    DeviceGroup group;
    for (const std::size_t index : job.devices) {
      group.devices.push_back(inner_->open(index));
    }
    for (std::size_t flow = 0; flow < job.flows.size(); ++flow) {
      group.direct_flows.insert(flow);
    }
    return group;
  }

  std::unique_ptr<Backend> inner_ = make_backend();
  Fault fault_;
  std::optional<Command> only_;
  std::size_t index_;
};

}  // namespace gpubench::test
