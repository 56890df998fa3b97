// Makes the CUDA calls of a copy in pieces, with nothing of gpubench's around them, for
// scripts/compare_pieces.py. For each piece size that it is given it prints the cases and their
// GB/s.
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "base/size.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"

namespace gpubench {
namespace {

constexpr std::size_t payload = 64 * mib;
// Rows lie twice their length apart.
constexpr std::size_t extent = 2 * payload;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

using Buffer = std::unique_ptr<void, cudaError_t (*)(void*)>;

Buffer allocate(bool is_on_host) {
  void* memory = nullptr;
  check(is_on_host ? cudaMallocHost(&memory, extent) : cudaMalloc(&memory, extent));
  Buffer buffer{memory, is_on_host ? cudaFreeHost : cudaFree};
  check(cudaMemset(memory, 0x5c, extent));
  check(cudaDeviceSynchronize());
  return buffer;
}

// The median of five samples, each of which queues copies for about 5 ms and then waits.
double gb_per_s(const std::function<void()>& copy, cudaStream_t stream) {
  const auto seconds_each = [&](int copies) {
    const Stopwatch watch;
    for (int i = 0; i < copies; ++i) {
      copy();
    }
    check(cudaStreamSynchronize(stream));
    return watch.seconds() / copies;
  };
  const double first = seconds_each(1);
  const int copies = first > 0.05 ? 1 : 1 + static_cast<int>(0.005 / seconds_each(1));
  std::vector<double> samples(5);
  std::ranges::generate(samples, [&] { return seconds_each(copies); });
  return payload / median(samples) / 1e9;
}

void time_pieces(std::string_view name, const Buffer& to, const Buffer& from, cudaMemcpyKind kind,
                 std::size_t piece, cudaStream_t stream) {
  const std::size_t count = payload / piece;
  std::vector<void*> destinations;
  std::vector<void*> sources;
  for (std::size_t start = 0; start < payload; start += piece) {
    destinations.push_back(&std::span{static_cast<char*>(to.get()), extent}[start]);
    sources.push_back(&std::span{static_cast<char*>(from.get()), extent}[start]);
  }
  std::ranges::shuffle(sources, std::mt19937{std::random_device{}()});

  // Within the GPU, what is read and what is written both count.
  const auto print = [&](std::string_view method, std::string_view rest, const auto& copy) {
    fmt::print("{}/{}/{}/piece={}{} {}\n", name, method, exact_size(payload), exact_size(piece),
               rest, (kind == cudaMemcpyDeviceToDevice ? 2 : 1) * gb_per_s(copy, stream));
  };
  print("api", "", [&] {
    for (std::size_t i = 0; i < count; ++i) {
      check(cudaMemcpyAsync(destinations[i], sources[i], piece, kind, stream));
    }
  });
#if CUDART_VERSION >= 13000
  const std::vector sizes(count, piece);
  print("batch", "", [&] {
    cudaMemcpyAttributes attributes{.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    std::size_t first = 0;
    check(cudaMemcpyBatchAsync(destinations.data(), sources.data(), sizes.data(), count,
                               &attributes, &first, 1, stream));
  });
#endif
  print("api", "/pitch=" + exact_size(2 * piece), [&] {
    check(
        cudaMemcpy2DAsync(to.get(), 2 * piece, from.get(), 2 * piece, piece, count, kind, stream));
  });
}

void time_all(std::span<char*> pieces) {
  const Buffer host = allocate(true);
  const Buffer device = allocate(false);
  const Buffer other = allocate(false);
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  const std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream{made, cudaStreamDestroy};
  for (const char* text : pieces) {
    const std::size_t piece = parse_buffer_size(text);
    if (payload % piece != 0) {
      throw std::runtime_error("a piece must divide 64 MiB");
    }
    time_pieces("h2d/pinned", device, host, cudaMemcpyHostToDevice, piece, stream.get());
    time_pieces("d2h/pinned", host, device, cudaMemcpyDeviceToHost, piece, stream.get());
    time_pieces("d2d", other, device, cudaMemcpyDeviceToDevice, piece, stream.get());
  }
}

}  // namespace
}  // namespace gpubench

int main(int argc, char** argv) try {
  gpubench::time_all(std::span{argv, static_cast<std::size_t>(argc)}.subspan(1));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
