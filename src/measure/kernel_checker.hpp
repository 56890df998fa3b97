#pragma once

#include "measure/pattern.hpp"
#include "measure/region.hpp"

namespace gpubench {

// Throws WrongData unless so many comparing kernels have added to the tally.
void require_kernels(const patterns::Tally& tally, std::uint32_t started);

// Fills and compares by a device's own kernels, which cost the host no CPU. Pinned host memory
// passes through a buffer on the device, since a link is faster than a few cores.
class KernelChecker {
 public:
  // How many words differ, modulo 2^32, and in which bits.
  struct Differences {
    std::uint32_t words = 0;
    std::uint64_t bits = 0;
  };

  explicit KernelChecker(Device& device);

  // Whether the device has the kernels, and they are the faster way for this. The first call finds
  // out, which may compile them.
  bool suits(const Region& region, const Pattern& pattern);

  // Only for what it suits. `compare` throws WrongData if its kernel does not run.
  void fill(const Region& region, const Pattern& pattern);
  Differences compare(const Region& region, const Pattern& pattern);

  // The least that can be asked of the device and waited for.
  void make_a_round_trip();

 private:
  using PieceWork = std::function<void(const Region& piece, const PatternRange& on_device)>;

  void for_pieces(const Region& region, const Pattern& pattern, const PieceWork& work);
  patterns::Tally read_tally();

  Device* device_;
  bool is_cpu_;
  std::optional<bool> has_kernels_;
  std::unique_ptr<DeviceBuffer> tally_;
  std::unique_ptr<DeviceBuffer> relay_;
  // What the queue copies to and from must outlive it.
  patterns::Tally tally_on_host_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace gpubench
