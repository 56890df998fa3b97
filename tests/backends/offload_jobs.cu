// Five real jobs, each on the CPU and on the GPU, for scripts/check_offload.py. The GPU's time is
// that of an upload from pinned memory, the kernels and a download. Prints a line of JSON for each.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

constexpr size_t floats_per_mib = (1 << 20) / sizeof(float);
constexpr size_t most_floats = 1024 * floats_per_mib;
constexpr unsigned block_threads = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

// Each gives element i of the output, of `count`.
struct Saxpy {
  __host__ __device__ float operator()(const float* in, size_t i, size_t count) const {
    return 2.5F * in[i] + in[count + i];
  }
};

struct Grey {
  __host__ __device__ float operator()(const float* in, size_t i, size_t count) const {
    return 0.299F * in[i] + 0.587F * in[count + i] + 0.114F * in[2 * count + i];
  }
};

struct Heat {
  __host__ __device__ float operator()(const float* in, size_t i, size_t count) const {
    return i == 0 || i + 1 == count ? in[i] : 0.25F * (in[i - 1] + in[i + 1]) + 0.5F * in[i];
  }
};

struct Clamp {
  __host__ __device__ float operator()(const float* in, size_t i, size_t /*count*/) const {
    return in[i] < 0.5F ? 0.5F : in[i];
  }
};

struct Product {
  static constexpr size_t side = 1024;

  __host__ __device__ float operator()(const float* in, size_t i, size_t count) const {
    float sum = 0;
    for (size_t k = 0; k < side; ++k) {
      sum += in[i / side * side + k] * in[count + k * side + i % side];
    }
    return sum;
  }
};

// Four elements a thread, since one would leave the memory a quarter idle.
template <class Rule>
__global__ void apply(float* __restrict__ out, const float* __restrict__ in, size_t count) {
  const size_t i = 4 * (size_t{blockIdx.x} * block_threads + threadIdx.x);
  const Rule rule;
  *reinterpret_cast<float4*>(&out[i]) = {rule(in, i, count), rule(in, i + 1, count),
                                         rule(in, i + 2, count), rule(in, i + 3, count)};
}

template <class Rule>
void apply_on_cpu(float* __restrict__ out, const float* __restrict__ in, size_t count) {
  const size_t threads = count < floats_per_mib ? 1 : std::thread::hardware_concurrency();
  const auto slice = [=](size_t thread) {
    for (size_t i = count * thread / threads, end = count * (thread + 1) / threads; i < end; ++i) {
      out[i] = Rule{}(in, i, count);
    }
  };
  std::vector<std::thread> helpers;
  for (size_t thread = 1; thread < threads; ++thread) {
    helpers.emplace_back(slice, thread);
  }
  slice(0);
  std::for_each(helpers.begin(), helpers.end(), std::mem_fn(&std::thread::join));
}

double median_seconds(int runs, const std::function<void()>& work) {
  std::vector<double> times;
  work();
  while (static_cast<int>(times.size()) < runs) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

using Buffer = std::unique_ptr<float[], cudaError_t (*)(void*)>;

Buffer allocate(bool is_on_host) {
  float* memory = nullptr;
  constexpr size_t bytes = most_floats * sizeof(float);
  check(is_on_host ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes));
  return {memory, is_on_host ? cudaFreeHost : cudaFree};
}

class Jobs {
 public:
  Jobs() {
    for (size_t i = 0; i < most_floats; ++i) {
      input_[i] = static_cast<float>(i * 2654435761U % 1021) / 1021;
    }
  }

  // Each repeat after the first works on the output of the one before.
  template <class Rule>
  void run(const char* name, size_t inputs, size_t count, int repeats, int runs) {
    const auto kernels = [&] {
      for (int repeat = 0; repeat < repeats; ++repeat) {
        apply<Rule><<<static_cast<unsigned>(count / 4 / block_threads), block_threads>>>(
            on_gpu_[1 - repeat % 2].get(), on_gpu_[repeat % 2].get(), count);
        check(cudaGetLastError());
      }
    };
    const size_t bytes = count * sizeof(float);
    const double gpu_seconds = median_seconds(runs, [&] {
      check(cudaMemcpyAsync(on_gpu_[0].get(), input_.get(), inputs * bytes, cudaMemcpyDefault));
      kernels();
      check(cudaMemcpyAsync(output_.get(), on_gpu_[repeats % 2].get(), bytes, cudaMemcpyDefault));
      check(cudaDeviceSynchronize());
    });
    const double kernel_seconds = median_seconds(runs, [&] {
      kernels();
      check(cudaDeviceSynchronize());
    });
    const double cpu_seconds = median_seconds(3, [&] {
      for (int repeat = 0; repeat < repeats; ++repeat) {
        apply_on_cpu<Rule>(on_cpu_[1 - repeat % 2].data(),
                           repeat == 0 ? input_.get() : on_cpu_[repeat % 2].data(), count);
      }
    });
    const auto agree = [](float one, float other) { return std::abs(one - other) <= 1e-3 * one; };
    if (!std::equal(&output_[0], &output_[count], on_cpu_[repeats % 2].begin(), agree)) {
      throw std::runtime_error("the CPU and the GPU disagree");
    }
    std::printf(R"({"name": "%s", "upload": %zu, "download": %zu, "traffic": %zu, "repeat": %d, )"
                R"("cpu_seconds": %g, "kernel_seconds": %g, "gpu_seconds": %g})"
                "\n",
                name, inputs * bytes, bytes, (inputs + 1) * bytes, repeats, cpu_seconds,
                kernel_seconds, gpu_seconds);
  }

 private:
  Buffer input_ = allocate(true);
  Buffer output_ = allocate(true);
  Buffer on_gpu_[2] = {allocate(false), allocate(false)};
  std::vector<float> on_cpu_[2] = {std::vector<float>(most_floats),
                                   std::vector<float>(most_floats)};
};

}  // namespace

int main() try {
  Jobs jobs;
  jobs.run<Saxpy>("saxpy", 2, floats_per_mib / 2, 1, 501);
  jobs.run<Product>("matrix product", 2, Product::side * Product::side, 1, 21);
  jobs.run<Grey>("colour to grey", 3, 16 * floats_per_mib, 1, 21);
  jobs.run<Heat>("heat equation", 1, 256 * floats_per_mib, 50, 5);
  jobs.run<Clamp>("clamp", 1, most_floats, 1, 5);
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "offload_jobs: %s\n", error.what());
  return 1;
}
