#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "measure/load/verifier.hpp"

namespace gpubench {

// One load of one GPU, which a thread of its own repeats. No two operations have the same data, and
// each destination is compared before it is written again.
class LoadLane : public Resource {
 public:
  // Each does a batch of work, waits for it, and returns the bytes that it moved. They throw
  // WrongData, which `explain` then makes precise.
  virtual std::uint64_t step() = 0;
  // After this, all that has been written has been compared.
  virtual std::uint64_t finish() { return 0; }

  // Finds the buffer that is wrong, and throws WrongData for it. The GPUs must be at rest.
  virtual void explain() = 0;
  // The place of the GPU whose buffer `explain` was reading, or had just read.
  [[nodiscard]] virtual std::optional<std::size_t> suspected_peer() const { return std::nullopt; }
};

// Walks over the GPU's memory. It fills every other buffer and copies it to the next, by the API's
// call and by a kernel in turn. Only then does it compare them all, so a write that lands in
// another buffer shows.
class MemoryLane final : public LoadLane {
 public:
  MemoryLane(const LoadedGpu& gpu, std::uint64_t bytes);

  // Counts every byte that was read or written.
  std::uint64_t step() override;
  void explain() override;

  // Throws WrongData unless the comparing kernel finds errors that are planted. Needs a step.
  void prove_verifier();
  [[nodiscard]] std::uint64_t bytes() const { return buffers_.size() * buffer_bytes_; }

 private:
  [[nodiscard]] Region region(std::size_t buffer) const;
  [[nodiscard]] Pattern pattern(std::size_t buffer) const;
  [[nodiscard]] bool is_copied_by_kernel(std::size_t buffer) const;

  LoadedGpu gpu_;
  std::size_t buffer_bytes_ = 0;
  std::vector<std::unique_ptr<DeviceBuffer>> buffers_;
  std::uint64_t steps_ = 0;
  Verifier verifier_;
};

// Sends new data across a link while it fetches back what it sent the step before, and compares
// that on the GPU. So both ways are loaded and verified, and the host's CPU touches no data.
class LinkLane final : public LoadLane {
 public:
  // To the host without `peers`. Otherwise each of them gets a share of the bytes.
  LinkLane(const LoadedGpu& gpu, std::size_t bytes, std::span<const LoadedGpu> peers = {},
           bool is_on_nvlink = false);

  std::uint64_t step() override { return exchange(true); }
  std::uint64_t finish() override { return is_under_way_ ? exchange(false) : 0; }
  void explain() override;
  [[nodiscard]] std::optional<std::size_t> suspected_peer() const override { return suspect_; }

 private:
  // Host memory has an address only where kernels can reach it.
  struct FarBuffer {
    std::unique_ptr<HostBuffer> on_host;
    std::unique_ptr<DeviceBuffer> on_device;
  };
  // One buffer is written while the other is read.
  struct FarEnd {
    std::optional<LoadedGpu> peer;
    std::array<FarBuffer, 2> buffers;
  };

  std::uint64_t exchange(bool sends);
  void copy(Queue& queue, std::uint64_t trip, bool is_outward);
  [[nodiscard]] bool is_by_kernel(std::uint64_t trip) const;

  LoadedGpu gpu_;
  Load load_;
  unsigned kernel_blocks_;
  std::size_t share_bytes_;
  std::size_t bytes_;
  std::vector<FarEnd> ends_;
  std::unique_ptr<DeviceBuffer> outgoing_;
  std::unique_ptr<DeviceBuffer> returned_;
  // How many times data has been sent, and whether the last has yet to come back.
  std::uint64_t trips_ = 0;
  bool is_under_way_ = false;
  std::uint64_t last_fetched_ = 0;
  std::optional<std::size_t> suspect_;
  // These come last, so that they drain before the buffers are freed.
  std::unique_ptr<Queue> sending_;
  Verifier verifier_;
};

}  // namespace gpubench
