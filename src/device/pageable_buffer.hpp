#pragma once

#include "device/device.hpp"

namespace gpubench {

// Ordinary memory, as malloc gives for a large block, but starting on a page and handed back to the
// system at once, so that one case's buffers never weigh on the next.
class PageableBuffer final : public HostBuffer {
 public:
  explicit PageableBuffer(std::size_t bytes);

  [[nodiscard]] std::span<std::byte> bytes() const override {
    return {pages_.get(), pages_.get_deleter().bytes};
  }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* pages) const;
  };
  std::unique_ptr<std::byte, Unmap> pages_;
};

}  // namespace gpubench
