#include "support/faulty_device.hpp"

#include <array>
#include <atomic>
#include <thread>

#include "backends/host/device.hpp"
#include "base/size.hpp"

namespace gpubench::test {
namespace {

// The checker makes its queues right after pinning its chunks, which unlike the buffers of these
// tests are a multiple of 256 KiB.
struct FaultState {
  Fault fault{};
  std::atomic<bool> next_queues_are_the_checkers = false;
  std::atomic<bool> measuring_has_begun = false;
  std::atomic<bool> warm_up_is_over = false;
  std::atomic<int> batches_since_warm_up = 0;
};

// Never flushes the host's queue, so that does its work before its calls return.
class FaultyQueue final : public Queue {
 public:
  FaultyQueue(std::unique_ptr<Queue> inner, FaultState& state)
      : inner_(std::move(inner)),
        state_(&state),
        is_measured_(!state.next_queues_are_the_checkers) {}

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    if (has(Fault::uploads_stop) && state_->warm_up_is_over) {
      return;
    }
    spoil(from.size(), 1, [&](std::size_t shift, std::size_t bytes) {
      inner_->upload(to.plus(shift), from.first(bytes));
    });
    flip_on_device(to, from.size());
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    if (!is_measured_ || to.size() <= flipped_offset) {
      inner_->download(to, from);
      return;
    }
    if (has(Fault::stops_on_its_own_thread) && std::this_thread::get_id() != maker_ &&
        ++foreign_downloads_ > 1) {
      return;
    }
    // Poison reaches a host buffer without any upload.
    if (last_byte_ && to.back() != *last_byte_) {
      state_->warm_up_is_over = true;
    }
    spoil(to.size(), 1, [&](std::size_t shift, std::size_t bytes) {
      inner_->download(to.subspan(shift, bytes), from);
    });
    if (has(Fault::flips_a_bit)) {
      to[flipped_offset] ^= std::byte{1};
    }
    last_byte_ = to.back();
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t size) override {
    spoil(size, 1,
          [&](std::size_t shift, std::size_t bytes) { inner_->copy(to.plus(shift), from, bytes); });
    flip_on_device(to, size);
  }

  void launch(const Kernel& kernel) override {
    if (!has(Fault::drops_every_other_kernel) || ++kernels_ % 2 == 1) {
      std::visit([this](auto which) { spoil_kernel(which); }, kernel);
    }
  }

  void flush() override {}

  void wait() override {
    if (has(Fault::reports_an_error)) {
      throw DeviceError("waiting: the device is on fire", 999);
    }
    if (has(Fault::runs_out_of_memory_midway) && state_->warm_up_is_over) {
      throw OutOfMemory("waiting: out of memory");
    }
    if (is_measured_ && state_->warm_up_is_over) {
      ++state_->batches_since_warm_up;
    }
  }

  double time_on_device(const std::function<void()>& enqueue) override {
    return inner_->time_on_device(enqueue);
  }

 private:
  [[nodiscard]] bool has(Fault fault) const { return is_measured_ && state_->fault == fault; }

  [[nodiscard]] bool has_stopped() const {
    return (state_->warm_up_is_over &&
            (has(Fault::stops_after_warm_up) || state_->fault == Fault::all_writes_stop)) ||
           (has(Fault::stops_midway) && state_->batches_since_warm_up >= 3);
  }

  template <class Operation>
  void spoil(std::size_t bytes, std::size_t element, Operation operation) {
    if (is_measured_) {
      state_->measuring_has_begun = true;
    } else if (state_->measuring_has_begun) {
      state_->warm_up_is_over = true;
    }
    if (has(Fault::drops_tail) || has(Fault::lands_shifted)) {
      operation(has(Fault::lands_shifted) ? element : 0, bytes - element);
    } else if (!has_stopped()) {
      operation(0, bytes);
    }
  }

  template <class Which>
  void spoil_kernel(Which kernel) {
    const auto launch_with = [&](std::size_t& count, std::size_t element) {
      spoil(count * element, element, [&](std::size_t /*shift*/, std::size_t bytes) {
        count = bytes / element;
        inner_->launch(kernel);
      });
    };
    if constexpr (std::is_same_v<Which, SquareKernel>) {
      launch_with(kernel.elements, element_bytes(kernel.type));
      flip_on_device(kernel.out, kernel.elements * element_bytes(kernel.type));
    } else if constexpr (std::is_same_v<Which, ChaseKernel>) {
      launch_with(kernel.steps, 1);
    } else if constexpr (!std::is_same_v<Which, EmptyKernel>) {
      launch_with(kernel.bytes, 1);
    }
  }

  void flip_on_device(DeviceAddress start, std::size_t size) {
    if (has(Fault::flips_a_bit) && size > flipped_offset) {
      std::array<std::byte, 1> byte{};
      inner_->download(byte, start.plus(flipped_offset));
      byte[0] ^= std::byte{1};
      inner_->upload(start.plus(flipped_offset), byte);
    }
  }

  std::unique_ptr<Queue> inner_;
  FaultState* state_;
  bool is_measured_;
  std::optional<std::byte> last_byte_;
  int kernels_ = 0;
  std::thread::id maker_ = std::this_thread::get_id();
  int foreign_downloads_ = 0;
};

class FaultyDevice final : public Device {
 public:
  explicit FaultyDevice(Fault fault) : state_{.fault = fault} {}

  Capabilities capabilities() override {
    Capabilities can = inner_->capabilities();
    can.benchmarks.insert({Benchmark::p2p, Benchmark::p2p_duplex});
    can.methods.insert(Method::kernel_write);
    if (state_.fault != Fault::cannot_reach_peers) {
      can.features.insert(Feature::kernel_on_peer_memory);
    }
    return can;
  }

  MemoryLimits memory_limits() override {
    return {.shares_host_memory = state_.fault != Fault::poses_as_gpu};
  }

  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    state_.next_queues_are_the_checkers = bytes % (256 * kib) == 0;
    return inner_->allocate_host(kind, bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    return inner_->allocate_device(bytes);
  }

  std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) override {
    return inner_->map_host(buffer);
  }

  std::unique_ptr<Queue> make_queue(Clock clock) override {
    return std::make_unique<FaultyQueue>(inner_->make_queue(clock), state_);
  }

 private:
  std::unique_ptr<Device> inner_ = open_host_device(std::nullopt);
  FaultState state_;
};

class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(Fault fault) : fault_(fault) {}

  Discovery discover() override { return {}; }

  std::unique_ptr<Device> open(std::size_t index) override {
    return std::make_unique<FaultyDevice>(index == 0 ? fault_ : Fault::none);
  }

  DeviceGroup open_group(const Job& job) override {
    DeviceGroup group;
    for (const std::size_t index : job.devices) {
      group.devices.push_back(open(index));
    }
    for (std::size_t flow = 0; flow < job.flows.size(); ++flow) {
      group.direct_flows.insert(flow);
    }
    return group;
  }

 private:
  Fault fault_;
};

}  // namespace

std::unique_ptr<Backend> make_faulty_backend(Fault fault) {
  return std::make_unique<FaultyBackend>(fault);
}

}  // namespace gpubench::test
