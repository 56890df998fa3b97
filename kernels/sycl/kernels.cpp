#include "kernels/sycl/kernels.hpp"

#include <algorithm>

#include "kernels/common/steps.hpp"

namespace gpubench::sycl_kernels {
namespace {

using namespace launches;

template <class Operation, class T>
sycl::event plain_range(sycl::queue& queue, T* out, const T* in, std::size_t count) {
  return queue.parallel_for(count, [=](sycl::id<1> i) { out[i] = Operation::of_element(in[i]); });
}

// One packet a work-item: groups then sweep memory in order, which suits DRAM best.
template <class Operation, class T>
sycl::event in_packets(sycl::queue& queue, T* out, const T* in, std::size_t count,
                       const Hardware& hardware) {
  const std::size_t group = std::min<std::size_t>(256, hardware.largest_group);
  const std::size_t items = ((Tiling<Operation>::tiles(count) / group) + 1) * group;
  return queue.parallel_for(sycl::nd_range<1>(items, group), [=](sycl::nd_item<1> item) {
    Tiling<Operation>::step(out, in, count, item.get_global_id(0));
  });
}

using Floats [[gnu::vector_size(16)]] = float;

// A CPU takes a packet's floats in one instruction only if they stay a vector.
template <class Operation>
Packet applied_as_vector(Packet packet) {
  const auto values = __builtin_bit_cast(Floats, packet);
  if constexpr (std::is_same_v<Operation, Squaring<float>>) {
    return __builtin_bit_cast(Packet, values * values);
  } else if constexpr (std::is_same_v<Operation, Squaring<Complex>>) {
    // (a, b) becomes (a a - b b, a b + b a).
    const Floats reals = __builtin_shufflevector(values, values, 0, 0, 2, 2);
    const Floats imaginaries = __builtin_shufflevector(values, values, 1, 1, 3, 3);
    const Floats swapped = __builtin_shufflevector(values, values, 1, 0, 3, 2);
    return __builtin_bit_cast(Packet,
                              (reals * values) + (imaginaries * swapped * Floats{-1, 1, -1, 1}));
  } else {
    return applied_to<Operation>(packet);
  }
}

// For a CPU: a long run of packets for each work-item. A store that passes the cache spares the
// reading of its line, and the compiler keeps that hint only where it does not merge work-items.
template <class Operation, class T>
sycl::event in_streams(sycl::queue& queue, T* out, const T* in, std::size_t count,
                       const Hardware& hardware) {
  constexpr std::size_t packets_per_page = 256;
  const std::size_t items = 8 * hardware.compute_units;
  const std::size_t packets = count / per_packet<T>;
  const std::size_t share = ((packets / items / packets_per_page) + 1) * packets_per_page;
  return queue.parallel_for(
      sycl::nd_range<1>(items, 1), [=](sycl::nd_item<1> item) [[sycl::reqd_work_group_size(1)]] {
        const std::size_t first = item.get_global_id(0) * share;
        const std::size_t end = std::min(first + share, packets);
        for (std::size_t i = first; i < end; ++i) {
          __builtin_nontemporal_store(applied_as_vector<Operation>(load_packet(in, i)),
                                      reinterpret_cast<Packet*>(out) + i);
        }
        for (std::size_t i = packets * per_packet<T>; first == 0 && i < count; ++i) {
          out[i] = Operation::of_element(in[i]);
        }
        sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::device);
      });
}

template <class Operation, class T>
sycl::event tuned(sycl::queue& queue, T* out, const T* in, std::size_t count,
                  const Hardware& hardware) {
  if (!hardware.is_cpu) {
    return in_packets<Operation>(queue, out, in, count, hardware);
  }
  return 2 * count * sizeof(T) > hardware.cache_bytes
             ? in_streams<Operation>(queue, out, in, count, hardware)
             : plain_range<Operation>(queue, out, in, count);
}

template <class T>
sycl::event submit(sycl::queue& queue, const Square<T>& launch, const Hardware& hardware) {
  return launch.is_tuned ? tuned<Squaring<T>>(queue, launch.out, launch.in, launch.count, hardware)
                         : plain_range<Squaring<T>>(queue, launch.out, launch.in, launch.count);
}

sycl::event submit(sycl::queue& queue, const Copy& launch, const Hardware& hardware) {
  return moves_in_packets(launch)
             ? tuned<Copying>(queue, launch.out, launch.in, launch.count, hardware)
             : plain_range<Copying>(queue, launch.out, launch.in, launch.count);
}

sycl::event submit(sycl::queue& queue, const Read& launch, const Hardware& /*hardware*/) {
  return queue.parallel_for(
      sycl::range<1>(words_in(launch.bytes)), sycl::reduction(launch.sum, sycl::plus<>()),
      [=](sycl::id<1> i, auto& sum) { sum += read_word(launch.words, launch.bytes, i); });
}

sycl::event submit(sycl::queue& queue, const Write& launch, const Hardware& /*hardware*/) {
  return queue.parallel_for(words_in(launch.bytes), [=](sycl::id<1> i) {
    write_word(launch.words, launch.bytes, i,
               launch.first + (static_cast<std::uint32_t>(i[0]) * launch.step));
  });
}

sycl::event submit(sycl::queue& queue, const Empty& /*launch*/, const Hardware& /*hardware*/) {
  return queue.single_task([] {});
}

sycl::event submit(sycl::queue& queue, const Chase& launch, const Hardware& /*hardware*/) {
  return queue.single_task([=] { follow_links(launch.state, launch.links, launch.steps); });
}

}  // namespace

sycl::event submit(sycl::queue& queue, const Launch& launch, const Hardware& hardware) {
  return std::visit([&](const auto& which) { return submit(queue, which, hardware); }, launch);
}

}  // namespace gpubench::sycl_kernels
