// Uploads 16,384 scattered blocks of 4 KiB by one kernel, and times that beside a call for each.
// It needs only the CUDA Toolkit: nvcc -O2 -std=c++17 gather.cu -o gather
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

// The part to copy begins here.

// Each names one block. Both ends are multiples of 16 bytes, in the GPU's memory or in pinned
// memory, so the same kernel uploads, downloads and copies within the GPU.
struct Piece {
  uint4* to;
  const uint4* from;
};

// Neighbouring threads move neighbouring 16 bytes, so that the link carries large packets.
__global__ void move_pieces(const Piece* pieces, size_t count, unsigned piece_words) {
  const size_t threads = size_t{gridDim.x} * blockDim.x;
  for (size_t word = size_t{blockIdx.x} * blockDim.x + threadIdx.x; word < count * piece_words;
       word += threads) {
    const Piece piece = pieces[word / piece_words];
    piece.to[word % piece_words] = piece.from[word % piece_words];
  }
}

// `list` is pinned, and must stay as it is until the stream gets here. `list_on_gpu` is room for a
// copy of it. `piece_bytes` is a multiple of 16.
void gather(const Piece* list, Piece* list_on_gpu, size_t count, size_t piece_bytes,
            cudaStream_t stream) {
  check(cudaMemcpyAsync(list_on_gpu, list, count * sizeof(Piece), cudaMemcpyDefault, stream));
  // These fill a link, and leave much of a large GPU to other work.
  move_pieces<<<256, 256, 0, stream>>>(list_on_gpu, count, piece_bytes / sizeof(uint4));
  check(cudaGetLastError());
}

// It ends here. The rest tries it out.

template <class T>
using Buffer = std::unique_ptr<T[], cudaError_t (*)(void*)>;

template <class T>
Buffer<T> pinned(size_t count) {
  T* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(T)));
  return {memory, cudaFreeHost};
}

template <class T>
Buffer<T> on_gpu(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {memory, cudaFree};
}

int main() try {
  constexpr size_t count = 16384;
  constexpr size_t piece_bytes = 4096;
  constexpr size_t piece_words = piece_bytes / sizeof(uint4);
  constexpr size_t words = count * piece_words;
  const auto source = pinned<uint4>(words);
  const auto destination = on_gpu<uint4>(words);
  const auto list = pinned<Piece>(count);
  const auto list_on_gpu = on_gpu<Piece>(count);
  const cudaStream_t stream = cudaStreamPerThread;

  for (unsigned word = 0; word < words; ++word) {
    source[word] = {word, ~word, 3 * word, 1};
  }
  std::vector<size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::shuffle(places.begin(), places.end(), std::mt19937{});
  const auto piece = [&](size_t i) {
    return Piece{&destination[i * piece_words], &source[places[i] * piece_words]};
  };

  const auto by_calls = [&] {
    for (size_t i = 0; i < count; ++i) {
      check(
          cudaMemcpyAsync(piece(i).to, piece(i).from, piece_bytes, cudaMemcpyHostToDevice, stream));
    }
  };
  const auto by_kernel = [&] {
    for (size_t i = 0; i < count; ++i) {
      list[i] = piece(i);
    }
    gather(list.get(), list_on_gpu.get(), count, piece_bytes, stream);
  };

  std::vector<uint4> result(words);
  const auto gb_per_s = [&](const auto& upload) {
    check(cudaMemsetAsync(destination.get(), 0, count * piece_bytes, stream));
    check(cudaStreamSynchronize(stream));
    const auto start = std::chrono::steady_clock::now();
    upload();
    check(cudaStreamSynchronize(stream));
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    check(cudaMemcpy(result.data(), destination.get(), count * piece_bytes, cudaMemcpyDefault));
    for (size_t i = 0; i < count; ++i) {
      if (std::memcmp(&result[i * piece_words], piece(i).from, piece_bytes) != 0) {
        throw std::runtime_error("a piece is wrong");
      }
    }
    return count * piece_bytes / time.count() / 1e9;
  };

  std::vector<double> calls;
  std::vector<double> kernel;
  for (int turn = 0; turn < 7; ++turn) {
    calls.push_back(gb_per_s(by_calls));
    kernel.push_back(gb_per_s(by_kernel));
  }
  std::sort(calls.begin(), calls.end());
  std::sort(kernel.begin(), kernel.end());
  std::printf("a call each: %.2f GB/s\none kernel:  %.2f GB/s, %.1f times as fast\n", calls[3],
              kernel[3], kernel[3] / calls[3]);
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "gather: %s\n", error.what());
  return 1;
}
