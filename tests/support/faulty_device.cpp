#include "support/faulty_device.hpp"

#include <array>

namespace gpubench::test {
namespace {

// The harness makes the checker's queue first, and the measured one second.
struct Progress {
  Fault fault{};
  int queues = 0;
  bool measuring_has_begun = false;
  bool warm_up_is_over = false;
  int batches_since_warm_up = 0;
};

class FaultyQueue final : public Queue {
 public:
  FaultyQueue(std::unique_ptr<Queue> inner, Progress& progress)
      : inner_(std::move(inner)), progress_(&progress), is_measured_(progress.queues++ > 0) {}

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    spoil(from.size(), 1, [&](std::size_t shift, std::size_t bytes) {
      inner_->upload({.buffer = to.buffer, .offset = to.offset + shift}, from.first(bytes));
    });
    flip_on_device(to.buffer);
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    if (!is_measured_) {
      inner_->download(to, from);
      return;
    }
    // Poison reaches a host buffer without any upload.
    progress_->warm_up_is_over |= last_byte_ && to.back() != *last_byte_;
    spoil(to.size(), 1, [&](std::size_t shift, std::size_t bytes) {
      inner_->download(to.subspan(shift, bytes), from);
    });
    if (has(Fault::flips_a_bit) && to.size() > flipped_offset) {
      to[flipped_offset] ^= std::byte{1};
    }
    last_byte_ = to.back();
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t size) override {
    spoil(size, 1, [&](std::size_t shift, std::size_t bytes) {
      inner_->copy({.buffer = to.buffer, .offset = shift}, from, bytes);
    });
    flip_on_device(to.buffer);
  }

  void square(const SquareLaunch& launch) override {
    const std::size_t element = element_bytes(launch.type);
    spoil(launch.elements * element, element, [&](std::size_t /*shift*/, std::size_t bytes) {
      SquareLaunch shorter = launch;
      shorter.elements = bytes / element;
      inner_->square(shorter);
    });
    flip_on_device(launch.out);
  }

  void wait() override {
    if (has(Fault::reports_an_error)) {
      throw DeviceError("waiting: the device is on fire", 999);
    }
    if (is_measured_ && progress_->warm_up_is_over) {
      ++progress_->batches_since_warm_up;
    }
  }

  double time_on_device(std::size_t times, const std::function<void()>& enqueue) override {
    return inner_->time_on_device(times, enqueue);
  }

 private:
  [[nodiscard]] bool has(Fault fault) const { return is_measured_ && progress_->fault == fault; }

  [[nodiscard]] bool has_stopped() const {
    return (progress_->warm_up_is_over &&
            (has(Fault::stops_after_warm_up) || progress_->fault == Fault::all_writes_stop)) ||
           (has(Fault::stops_midway) && progress_->batches_since_warm_up >= 3);
  }

  template <class Operation>
  void spoil(std::size_t bytes, std::size_t element, Operation operation) {
    progress_->warm_up_is_over |= progress_->measuring_has_begun && !is_measured_;
    progress_->measuring_has_begun |= is_measured_;
    if (has(Fault::drops_tail) || has(Fault::lands_shifted)) {
      operation(has(Fault::lands_shifted) ? element : 0, bytes - element);
    } else if (!has_stopped()) {
      operation(0, bytes);
    }
  }

  void flip_on_device(DeviceBuffer* buffer) {
    if (has(Fault::flips_a_bit)) {
      const DeviceAddress address{.buffer = buffer, .offset = flipped_offset};
      std::array<std::byte, 1> byte{};
      inner_->download(byte, address);
      byte[0] ^= std::byte{1};
      inner_->upload(address, byte);
    }
  }

  std::unique_ptr<Queue> inner_;
  Progress* progress_;
  bool is_measured_;
  std::optional<std::byte> last_byte_;
};

class FaultyDevice final : public Device {
 public:
  FaultyDevice(std::unique_ptr<Device> inner, Fault fault)
      : inner_(std::move(inner)), progress_{.fault = fault} {}

  void require_support(const Case& work) override { inner_->require_support(work); }
  MemoryLimits memory_limits() override { return inner_->memory_limits(); }

  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    return inner_->allocate_host(kind, bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    return inner_->allocate_device(bytes);
  }

  std::unique_ptr<Queue> make_queue(Clock clock) override {
    return std::make_unique<FaultyQueue>(inner_->make_queue(clock), progress_);
  }

 private:
  std::unique_ptr<Device> inner_;
  Progress progress_;
};

}  // namespace

std::unique_ptr<Device> with_fault(std::unique_ptr<Device> device, Fault fault) {
  return std::make_unique<FaultyDevice>(std::move(device), fault);
}

}  // namespace gpubench::test
