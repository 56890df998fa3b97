#include "kernels/openacc/kernels.hpp"

#include <openacc.h>

#include <algorithm>

#include "kernels/common/steps.hpp"

namespace gpubench::openacc_kernels {
namespace {

using namespace launches;

constexpr std::size_t lanes = 128;

template <class Operation, class T>
void bare_loop(T* out, const T* in, std::size_t count) {
#pragma acc parallel loop deviceptr(out, in)
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = Operation::of_element(in[i]);
  }
}

// One tile a gang: gangs then sweep memory in order, which suits DRAM best.
template <class Operation, class T>
void in_packets(T* out, const T* in, std::size_t count) {
  using Tiles = Tiling<Operation, lanes, 2>;
  const std::size_t gangs = std::max<std::size_t>(1, Tiles::tiles(count));
#pragma acc parallel loop gang num_gangs(gangs) vector_length(lanes) deviceptr(out, in)
  for (std::size_t gang = 0; gang < gangs; ++gang) {
#pragma acc loop vector
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      Tiles::step(out, in, count, gang, lane);
    }
  }
}

template <class T>
void run(const Square<T>& launch, bool is_gpu) {
  (launch.is_tuned && is_gpu ? in_packets<Squaring<T>, T>
                             : bare_loop<Squaring<T>, T>)(launch.out, launch.in, launch.count);
}

void run(const Copy& launch, bool is_gpu) {
  using Byte = Copying::Element;
  (is_gpu && moves_in_packets(launch)
       ? in_packets<Copying, Byte>
       : bare_loop<Copying, Byte>)(launch.out, launch.in, launch.count);
}

void run(const Read& launch, bool /*is_gpu*/) {
  std::uint32_t* const total = launch.sum;
  const std::uint32_t* const words = launch.words;
  const std::size_t bytes = launch.bytes;
  const std::size_t count = words_in(bytes);
  std::uint32_t sum = 0;
#pragma acc parallel loop reduction(+ : sum) deviceptr(words)
  for (std::size_t i = 0; i < count; ++i) {
    sum += read_word(words, bytes, i);
  }
#pragma acc parallel num_gangs(1) deviceptr(total)
  *total += sum;
}

void run(const Write& launch, bool /*is_gpu*/) {
  std::uint32_t* const words = launch.words;
  const std::size_t bytes = launch.bytes;
  const std::size_t count = words_in(bytes);
  const std::uint32_t first = launch.first;
  const std::uint32_t step = launch.step;
#pragma acc parallel loop deviceptr(words)
  for (std::size_t i = 0; i < count; ++i) {
    write_word(words, bytes, i, first + (static_cast<std::uint32_t>(i) * step));
  }
}

void run(const Empty& /*launch*/, bool /*is_gpu*/) {
#pragma acc parallel num_gangs(1)
  {
  }
}

void run(const Chase& launch, bool /*is_gpu*/) {
  std::uint64_t* const state = launch.state;
  const std::uint64_t* const links = launch.links;
  const std::size_t steps = launch.steps;
#pragma acc parallel num_gangs(1) deviceptr(state, links)
  follow_links(state, links, steps);
}

}  // namespace

void run(const Launch& launch, bool is_gpu) {
  std::visit([&](const auto& which) { run(which, is_gpu); }, launch);
}

bool runs_on_the_host() {
  int is_host = 0;
#pragma acc parallel num_gangs(1) copy(is_host)
  is_host = acc_on_device(acc_device_host);
  return is_host != 0;
}

}  // namespace gpubench::openacc_kernels
