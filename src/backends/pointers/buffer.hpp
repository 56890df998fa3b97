#pragma once

#include "device/device.hpp"
#include "kernels/common/launches.hpp"

// For the models whose device memory is reached by plain pointers. Another compiler may build
// these models, so the headers of this folder include no library but the standard one.
namespace gpubench {

class PointerBuffer final : public DeviceBuffer {
 public:
  // Throws OutOfMemory for a null pointer.
  PointerBuffer(void* pointer, std::size_t bytes, std::function<void(void*)> release);

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::unique_ptr<void, std::function<void(void*)>> owner_;
  std::span<std::byte> bytes_;
};

// Of a PointerBuffer.
void* pointer_to(DeviceAddress address);
launches::Launch launch_of(const Kernel& kernel);

}  // namespace gpubench
