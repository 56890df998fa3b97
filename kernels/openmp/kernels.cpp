#include "kernels/openmp/kernels.hpp"

#include <omp.h>

#include <algorithm>

#include "kernels/common/steps.hpp"

namespace gpubench::openmp_kernels {
namespace {

using namespace launches;

struct Target {
  int device;
  bool is_gpu;
};

template <class Operation, class T>
void bare_loop(T* out, const T* in, std::size_t count, int device) {
#pragma omp target teams distribute parallel for simd device(device) is_device_ptr(out, in)
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = Operation::of_element(in[i]);
  }
}

#if defined(__clang__) || defined(__NVCOMPILER) || __GNUC__ < 12

// One packet a thread and one pass a team: teams then sweep memory in order, which suits DRAM best.
template <class Operation, class T>
void in_packets(T* out, const T* in, std::size_t count, int device) {
  constexpr int threads = 256;
  const std::size_t steps = Tiling<Operation>::tiles(count);
  const auto teams = static_cast<int>((steps / threads) + 1);
#pragma omp target teams distribute parallel for simd num_teams(teams) thread_limit(threads) \
    device(device) is_device_ptr(out, in)
  for (std::size_t step = 0; step < steps; ++step) {
    Tiling<Operation>::step(out, in, count, step);
  }
}

#else

// GCC makes a warp of a thread, and its lanes of `simd`. A team that has `parallel`, or a
// thread_limit on `teams`, calls the GPU's malloc, for 4 us a team and one team at a time. So each
// team here is one warp, and keeps the memory busy with many loads in flight. They take tiles from
// a counter, which keeps them close together in memory, as suits DRAM best.
template <class Operation, class T>
void in_packets(T* out, const T* in, std::size_t count, int device) {
  constexpr std::size_t lanes = 32;
  using Tiles = Tiling<Operation, lanes, 16>;
  // The runtime keeps the stacks of at most 1024 warps between launches.
  constexpr std::size_t most_teams = 800;
  const std::size_t tiles = Tiles::tiles(count);
  const std::size_t teams = std::clamp<std::size_t>(tiles, 1, most_teams);
  std::size_t next = teams;
#pragma omp target thread_limit(1) device(device) is_device_ptr(out, in) map(to : next)
#pragma omp teams distribute num_teams(teams)
  for (std::size_t team = 0; team < teams; ++team) {
    for (std::size_t tile = team; tile < tiles;
         tile = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) {
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        Tiles::step(out, in, count, tile, lane);
      }
    }
  }
}

#endif

template <class T>
void run(const Square<T>& launch, Target target) {
  (launch.is_tuned && target.is_gpu
       ? in_packets<Squaring<T>, T>
       : bare_loop<Squaring<T>, T>)(launch.out, launch.in, launch.count, target.device);
}

void run(const Copy& launch, Target target) {
  using Byte = Copying::Element;
  (target.is_gpu && moves_in_packets(launch)
       ? in_packets<Copying, Byte>
       : bare_loop<Copying, Byte>)(launch.out, launch.in, launch.count, target.device);
}

void run(const Read& launch, Target target) {
  std::uint32_t* const total = launch.sum;
  const std::uint32_t* const words = launch.words;
  const std::size_t bytes = launch.bytes;
  const std::size_t count = words_in(bytes);
  std::uint32_t sum = 0;
#pragma omp target teams distribute parallel for simd reduction(+ : sum) device(target.device) \
    map(tofrom : sum) is_device_ptr(words)
  for (std::size_t i = 0; i < count; ++i) {
    sum += read_word(words, bytes, i);
  }
#pragma omp target device(target.device) is_device_ptr(total)
  *total += sum;
}

void run(const Write& launch, Target target) {
  std::uint32_t* const words = launch.words;
  const std::size_t bytes = launch.bytes;
  const std::size_t count = words_in(bytes);
  const std::uint32_t first = launch.first;
  const std::uint32_t step = launch.step;
#pragma omp target teams distribute parallel for simd device(target.device) is_device_ptr(words)
  for (std::size_t i = 0; i < count; ++i) {
    write_word(words, bytes, i, first + (static_cast<std::uint32_t>(i) * step));
  }
}

void run(const Empty& /*launch*/, Target target) {
#pragma omp target device(target.device)
  {
  }
}

void run(const Chase& launch, Target target) {
  std::uint64_t* const state = launch.state;
  const std::uint64_t* const links = launch.links;
  const std::size_t steps = launch.steps;
#pragma omp target device(target.device) is_device_ptr(state, links)
  follow_links(state, links, steps);
}

}  // namespace

Place where_kernels_run(int device) {
  // Clang compiles the region once for each target. The others offload to nothing but GPUs.
#if defined(__clang__) && !defined(__NVPTX__) && !defined(__AMDGCN__) && !defined(__SPIR__)
  constexpr Place offloaded = Place::cpu_as_device;
#else
  constexpr Place offloaded = Place::gpu;
#endif
  Place place = Place::host;
#pragma omp target device(device) map(tofrom : place)
  place = omp_is_initial_device() != 0 ? Place::host : offloaded;
  return place;
}

void run(const Launch& launch, int device, bool is_gpu) {
  std::visit([&](const auto& which) { run(which, Target{.device = device, .is_gpu = is_gpu}); },
             launch);
}

}  // namespace gpubench::openmp_kernels
