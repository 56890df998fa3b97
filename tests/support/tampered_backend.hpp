#pragma once

#include <atomic>
#include <memory>

#include "device/device.hpp"

namespace gpubench::test {

enum class Tampered : std::uint8_t { upload, download, copy, kernel, fill, comparison };

// What befalls one operation: the one of that kind with that number, counted from 1 over all
// queues. Those on fewer bytes than a buffer has, such as a tally's, do not count.
struct Tampering {
  Tampered what{};
  unsigned number = 0;
  // Otherwise bit 2 of a byte that it writes is flipped.
  bool is_left_out = false;
};

class TamperedBackend final : public Backend {
 public:
  TamperedBackend(Backend& inner, Tampering tampering) : inner_(&inner), tampering_(tampering) {}

  Discovery discover() override { return inner_->discover(); }
  std::unique_ptr<Device> open(std::size_t index) override;
  DeviceGroup open_group(const Job& job) override;

  [[nodiscard]] bool has_struck() const { return count_ >= tampering_.number; }
  // For its queues: counts an operation, and returns what is to befall it, if anything.
  const Tampering* strikes(Tampered what, std::size_t bytes);

 private:
  Backend* inner_;
  Tampering tampering_;
  std::atomic<unsigned> count_ = 0;
};

}  // namespace gpubench::test
