#include "support/tampered_backend.hpp"

#include "base/size.hpp"

namespace gpubench::test {
namespace {

constexpr std::size_t tampered_offset = 4000;
constexpr std::byte tampered_bit{0x04};

class TamperedQueue final : public Queue {
 public:
  TamperedQueue(Device& device, Clock clock, TamperedBackend& backend)
      : spare_(device.allocate_device(16)), inner_(device.make_queue(clock)), backend_(&backend) {}

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    pass(Tampered::upload, to, from.size(), [&] { inner_->upload(to, from); });
  }
  void download(std::span<std::byte> to, DeviceAddress from) override {
    pass(Tampered::download, to, to.size(), [&] { inner_->download(to, from); });
  }
  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override {
    pass(Tampered::copy, to, bytes, [&] { inner_->copy(to, from, bytes); });
  }
  void launch(const Kernel& kernel) override {
    const auto& copy = std::get<CopyKernel>(kernel);
    pass(Tampered::kernel, copy.to, copy.bytes, [&] { inner_->launch(kernel); });
  }
  void fill(const PatternRange& range) override {
    pass(Tampered::fill, range.start, range.bytes, [&] { inner_->fill(range); });
  }
  void compare(const PatternRange& range, DeviceBuffer& tally) override {
    pass(Tampered::comparison, range.start, range.bytes, [&] { inner_->compare(range, tally); });
  }
  void flush() override { inner_->flush(); }
  void wait() override { inner_->wait(); }
  double time_on_device(const std::function<void()>& /*enqueue*/) override {
    throw Unsupported("it has no clock");
  }

 private:
  void pass(Tampered what, const auto& to, std::size_t bytes,
            const std::function<void()>& operation) {
    const Tampering* const tampering = backend_->strikes(what, bytes);
    if (tampering == nullptr || !tampering->is_left_out) {
      operation();
    }
    if (tampering != nullptr && !tampering->is_left_out) {
      inner_->wait();
      flip(to);
    }
  }

  static void flip(std::span<std::byte> to) { to[tampered_offset] ^= tampered_bit; }

  // By a kernel, since the address may be one of host memory or of a peer.
  void flip(DeviceAddress to) {
    const DeviceAddress place = to.plus(tampered_offset);
    std::byte value{};
    inner_->launch(CopyKernel{.to = {spare_.get()}, .from = place, .bytes = 1});
    inner_->download({&value, 1}, {spare_.get()});
    inner_->wait();
    value ^= tampered_bit;
    inner_->upload({spare_.get()}, {&value, 1});
    inner_->launch(CopyKernel{.to = place, .from = {spare_.get()}, .bytes = 1});
    inner_->wait();
  }

  std::unique_ptr<DeviceBuffer> spare_;
  std::unique_ptr<Queue> inner_;
  TamperedBackend* backend_;
};

class TamperedDevice final : public Device {
 public:
  TamperedDevice(std::unique_ptr<Device> inner, TamperedBackend& backend)
      : inner_(std::move(inner)), backend_(&backend) {}

  Capabilities capabilities() override { return inner_->capabilities(); }
  MemoryLimits memory_limits() override { return inner_->memory_limits(); }
  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    return inner_->allocate_host(kind, bytes);
  }
  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    return inner_->allocate_device(bytes);
  }
  std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) override {
    return inner_->map_host(buffer);
  }
  std::unique_ptr<Queue> make_queue(Clock clock) override {
    return std::make_unique<TamperedQueue>(*inner_, clock, *backend_);
  }

 private:
  std::unique_ptr<Device> inner_;
  TamperedBackend* backend_;
};

}  // namespace

std::unique_ptr<Device> TamperedBackend::open(std::size_t index) {
  return std::make_unique<TamperedDevice>(inner_->open(index), *this);
}

DeviceGroup TamperedBackend::open_group(const Job& job) {
  DeviceGroup group = inner_->open_group(job);
  for (std::unique_ptr<Device>& device : group.devices) {
    device = std::make_unique<TamperedDevice>(std::move(device), *this);
  }
  return group;
}

const Tampering* TamperedBackend::strikes(Tampered what, std::size_t bytes) {
  const bool counts = what == tampering_.what && bytes >= 64 * kib;
  return counts && ++count_ == tampering_.number ? &tampering_ : nullptr;
}

}  // namespace gpubench::test
