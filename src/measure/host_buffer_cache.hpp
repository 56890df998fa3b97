#pragma once

#include <vector>

#include "device/device.hpp"

namespace gpubench {

// Gives cases their host buffers. Pinning takes longer than measuring, so pinned buffers pass from
// one case to the next if it wants the same; all others are freed before it starts.
class HostBufferCache {
 public:
  // Returns how many bytes were kept for `work`.
  std::uint64_t keep_only_usable_by(const Case& work, Device* device);

  // The buffer lives until the next call above, and must not outlive the device.
  HostBuffer& take(const Case& work, Device& device);

 private:
  struct Item {
    Device* device;
    Memory kind;
    std::string numa;
    std::unique_ptr<HostBuffer> buffer;
    bool is_taken;
  };

  std::vector<Item> items_;
};

}  // namespace gpubench
