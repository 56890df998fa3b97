#include "simulator/work.hpp"

#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <cstring>

namespace gpubench::simulator {
namespace {

int end_of(const Allocation* allocation) {
  return allocation == nullptr || allocation->is_on_host() ? host
                                                           : static_cast<int>(allocation->gpu);
}

bool reaches(const CUctx_st& context, int end) {
  const auto gpu = static_cast<std::size_t>(end);
  return end == host || gpu == context.gpu || context.peers.contains(gpu);
}

// `from` and `to` are null for pageable memory.
Route route_of(const Node& node, const CUctx_st& worker, const Allocation* from,
               const Allocation* to) {
  Route route{.from = end_of(from), .to = end_of(to)};
  route.is_direct = reaches(worker, route.from) && reaches(worker, route.to);
  for (const auto& [pinned, other] : {std::pair{from, route.to}, {to, route.from}}) {
    if (pinned != nullptr && pinned->is_on_host() && other != host) {
      route.is_far =
          pinned->numa_node != node.machine.gpus.at(static_cast<std::size_t>(other)).numa_node;
    }
  }
  return route;
}

// A copy within a GPU is read and written there.
double seconds_for(const Node& node, const Route& route, std::size_t read, std::size_t written) {
  return node.timing.seconds_to_move(
      route, route.from == route.to ? read + written : std::max(read, written));
}

// Null for pageable memory.
const Allocation* end_of_copy(Node& node, const void* pointer, std::size_t bytes, bool is_written) {
  const auto address = std::bit_cast<Address>(pointer);
  const Allocation* const whole = node.memory.find_whole(address, bytes, is_written);
  require(pointer != nullptr && (whole != nullptr || !node.memory.is_on_a_gpu(address)));
  return whole;
}

void require_kind(cudaMemcpyKind kind, const Route& route) {
  const bool is_from_gpu = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const bool is_to_gpu = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  require(kind == cudaMemcpyDefault ||
          (is_from_gpu == (route.from != host) && is_to_gpu == (route.to != host)));
}

Work with_a_flipped_bit(std::span<std::byte> written, const Work& work) {
  return [work, written] {
    const cudaError_t status = work();
    written[written.size() / 2] ^= std::byte{0x10};
    return status;
  };
}

bool is_the_rare_bad_copy(Node& node, const Route& route, std::size_t bytes) {
  constexpr unsigned copies_for_a_bad_one = 1000;
  const auto place = static_cast<std::size_t>(route.to);
  return route.to != host && bytes >= least_faulty_bytes &&
         node.machine.gpus.at(place).flips_a_bit_rarely &&
         ++node.copies_by_gpu[place] % copies_for_a_bad_one == 0;
}

}  // namespace

Work with_faults(Node& node, const Route& route, std::span<std::byte> written, Work work) {
  if (written.size() < least_faulty_bytes) {
    return work;
  }
  for (const int end : std::set{route.from, route.to}) {
    if (end == host) {
      continue;
    }
    const auto place = static_cast<std::size_t>(end);
    Gpu& gpu = node.machine.gpus.at(place);
    ++node.operations_by_gpu[place];
    if (gpu.hangs) {
      return [] {
        while (pause() != 0) {
        }
        return cudaErrorUnknown;
      };
    }
    if (gpu.crashes) {
      std::abort();
    }
    if (gpu.fails) {
      return [] { return cudaErrorECCUncorrectable; };
    }
    if (route.from == route.to && std::exchange(gpu.stalls, false)) {
      constexpr double stall_seconds = 3;
      this_thread().seconds += stall_seconds;
    }
    const bool goes_to_a_peer = route.to != end && route.to != host;
    if ((gpu.flips_a_bit && end == route.to) || (gpu.flips_bits_to_peers && goes_to_a_peer)) {
      work = with_a_flipped_bit(written, work);
    }
  }
  return work;
}

void enqueue_copy(Node& node, CUstream_st& stream, const Copy& copy) {
  if (copy.bytes == 0) {
    return;
  }
  const Allocation* const source = end_of_copy(node, copy.from, copy.bytes, false);
  const Allocation* const destination = end_of_copy(node, copy.to, copy.bytes, true);
  const Route route = route_of(node, *stream.queue->context, source, destination);
  require_kind(copy.kind, route);
  const auto to = node.memory.data(std::bit_cast<Address>(copy.to), copy.bytes);
  auto from = node.memory.data(std::bit_cast<Address>(copy.from), copy.bytes);

  // CUDA is done with pageable memory when the call returns, but an upload need not have arrived.
  std::shared_ptr<std::vector<std::byte>> staged;
  if (source == nullptr && !stream.capture) {
    staged = std::make_shared<std::vector<std::byte>>(from.begin(), from.end());
    from = *staged;
  }
  const bool is_pageable = source == nullptr || destination == nullptr;
  Work work = with_faults(node, route, to, [to, from, staged] {
    std::memcpy(to.data(), from.data(), to.size());
    return cudaSuccess;
  });
  if (is_the_rare_bad_copy(node, route, copy.bytes)) {
    work = with_a_flipped_bit(to, work);
  }
  enqueue(stream, route, seconds_for(node, route, copy.bytes, copy.bytes) * (is_pageable ? 4 : 1),
          work);
  if (destination == nullptr && !stream.capture) {
    const cudaStreamCaptureMode mode =
        std::exchange(this_thread().capture_mode, cudaStreamCaptureModeRelaxed);
    node.wait_for(stream.queue);
    this_thread().capture_mode = mode;
  }
}

cudaError_t launch(cudaStream_t stream, const Operands& operands, const KernelBody& body) {
  return answer([&](Node& node) {
    CUstream_st& own = node.stream(stream);
    const CUctx_st& context = *own.queue->context;
    require(context.gpu == node.context().gpu, cudaErrorInvalidResourceHandle);

    const Allocation local{.gpu = context.gpu};
    const Allocation pageable{.kind = Allocation::Kind::registered};
    const auto find = [&](const void* pointer, std::size_t bytes,
                          bool is_written) -> const Allocation* {
      const auto address = std::bit_cast<Address>(pointer);
      const Allocation* const found =
          bytes == 0 ? &local : node.memory.find_whole(address, bytes, is_written);
      if (found != nullptr) {
        return reaches(context, end_of(found)) ? found : nullptr;
      }
      if (!node.machine.gpus.at(context.gpu).has_host_atomics || node.memory.is_on_a_gpu(address)) {
        return nullptr;
      }
      // The driver moves other pageable memory to the GPU that uses it.
      const bool is_kept = std::ranges::any_of(node.pages_kept_on_host, [&](const auto& range) {
        return address - range.first < range.second;
      });
      return is_kept ? &pageable : &local;
    };
    const Allocation* const source = find(operands.in, operands.in_bytes, false);
    const Allocation* const destination = find(operands.out, operands.out_bytes, true);
    if (source == nullptr || destination == nullptr) {
      enqueue(own, {}, 0, [] { return cudaErrorIllegalAddress; });
      return;
    }
    // From host memory to host memory, the way up takes as long as the way down.
    const bool is_all_on_host = source->is_on_host() && destination->is_on_host();
    const Route route = route_of(node, context, source, is_all_on_host ? &local : destination);
    const auto out = node.memory.data(std::bit_cast<Address>(operands.out), operands.out_bytes);
    const auto in = node.memory.data(std::bit_cast<Address>(operands.in), operands.in_bytes);
    enqueue(own, route,
            operands.dependent_loads
                ? static_cast<double>(*operands.dependent_loads) * node.timing.latency(route)
                : seconds_for(node, route, in.size(), out.size()),
            with_faults(node, route, out, [=] {
              body(out, in);
              return cudaSuccess;
            }));
  });
}

}  // namespace gpubench::simulator
