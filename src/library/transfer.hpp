#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>
#include <span>

namespace gpubench::library {

struct Transfer {
  std::span<std::byte> to;
  std::span<const std::byte> from;
  bool is_upload = true;
  // With one it is ordered like cudaMemcpyAsync, and without like cudaMemcpy.
  std::optional<cudaStream_t> stream;

  [[nodiscard]] std::span<const std::byte> on_gpu() const { return is_upload ? to : from; }
  [[nodiscard]] std::span<const std::byte> on_host() const { return is_upload ? from : to; }
};

// By CUDA's own copy or the staged one, whichever is faster. A transfer that runs past its
// allocation on the GPU changes nothing.
void carry_out(Transfer transfer);

}  // namespace gpubench::library
