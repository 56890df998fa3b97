// The runtime's calls that allocate and copy.
#include <bit>

#include "base/size.hpp"
#include "simulator/work.hpp"

namespace gpubench::simulator {
namespace {

using Kind = Allocation::Kind;
using AdvisedPlace = std::conditional_t<CUDART_VERSION >= 13000, cudaMemLocation, int>;

std::size_t free_bytes_on(const Node& node, std::size_t gpu) {
  return (node.machine.gpus.at(gpu).model.memory_gib * gib) - node.memory.bytes_used_on(gpu);
}

cudaError_t allocate(void** pointer, std::size_t bytes, Kind kind) {
  return answer([&](Node& node) {
    CUctx_st& context = node.context();
    node.require_no_capture();
    const bool fits = kind == Kind::pinned || bytes <= free_bytes_on(node, context.gpu);
    const Address reserved = fits ? node.memory.reserve(std::max<std::size_t>(1, bytes)) : 0;
    require(reserved != 0, cudaErrorMemoryAllocation);
    const Address start = kind == Kind::pinned ? AddressSpace::on_host(reserved) : reserved;
    node.memory.add({.start = start,
                     .bytes = std::max<std::size_t>(1, bytes),
                     .kind = kind,
                     .gpu = context.gpu,
                     .context = kind == Kind::pool ? nullptr : &context,
                     .numa_node = this_thread().numa_node});
    *pointer = std::bit_cast<void*>(start);
  });
}

// Freeing waits for the work of the memory's context, whichever is the current one.
cudaError_t deallocate(void* pointer, const std::set<Kind>& kinds) {
  return answer([&](Node& node) {
    CUctx_st& current = node.context();
    if (pointer == nullptr) {
      return;
    }
    const auto start = std::bit_cast<Address>(pointer);
    const Allocation* const found = node.memory.find(start);
    require(found != nullptr && found->start == start && kinds.contains(found->kind));
    node.wait_for(found->context == nullptr ? current : *found->context);
    node.memory.remove(start);
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-*): the names are NVIDIA's
extern "C" {

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return answer([&](Node& node) {
    *free = free_bytes_on(node, node.context().gpu);
    *total = *free + node.memory.bytes_used_on(node.context().gpu);
  });
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return allocate(pointer, bytes, Kind::device);
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t /*stream*/) {
  return allocate(pointer, bytes, Kind::pool);
}

cudaError_t cudaFree(void* pointer) {
  return deallocate(pointer, {Kind::device, Kind::pool});
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate(pointer, bytes, Kind::pinned);
}

cudaError_t cudaFreeHost(void* pointer) {
  return deallocate(pointer, {Kind::pinned});
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned /*flags*/) {
  return answer([&](Node& node) {
    CUctx_st& context = node.context();
    node.require_no_capture();
    require(node.memory.add({.start = std::bit_cast<Address>(pointer),
                             .bytes = bytes,
                             .kind = Kind::registered,
                             .gpu = context.gpu,
                             .context = &context,
                             .numa_node = this_thread().numa_node}),
            cudaErrorHostMemoryAlreadyRegistered);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return deallocate(pointer, {Kind::registered});
}

cudaError_t cudaHostGetDevicePointer(void** mapped, void* pointer, unsigned /*flags*/) {
  return answer([&](Node& node) {
    node.context();
    const Allocation* const found = node.memory.find(std::bit_cast<Address>(pointer));
    require(found != nullptr && found->is_on_host());
    *mapped = pointer;
  });
}

cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes, cudaMemoryAdvise advice,
                          AdvisedPlace /*place*/) {
  return answer([&](Node& node) {
    require(node.machine.gpus.at(node.context().gpu).has_host_atomics &&
            advice == cudaMemAdviseSetPreferredLocation);
    node.pages_kept_on_host[std::bit_cast<Address>(pointer)] = bytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return answer([&](Node& node) {
    *attributes = {};
    if (const Allocation* const found = node.memory.find(std::bit_cast<Address>(pointer))) {
      attributes->type = found->is_on_host() ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
      attributes->device = node.ordinal_of(found->gpu);
    }
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return answer(
      [&](Node& node) { enqueue_copy(node, node.stream(stream), {to, from, bytes, kind}); });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return answer([&](Node& node) {
    require(width <= std::min(to_pitch, from_pitch), cudaErrorInvalidPitchValue);
    for (std::size_t row = 0; row < height; ++row) {
      enqueue_copy(
          node, node.stream(stream),
          {std::bit_cast<void*>(std::bit_cast<Address>(to) + (row * to_pitch)),
           std::bit_cast<void*>(std::bit_cast<Address>(from) + (row * from_pitch)), width, kind});
    }
  });
}

#if CUDART_VERSION >= 12080
#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const std::size_t* sizes,
                                 std::size_t count, cudaMemcpyAttributes* attributes,
                                 std::size_t* /*firsts*/, std::size_t /*attribute_count*/,
                                 cudaStream_t stream) {
#else
cudaError_t cudaMemcpyBatchAsync(void** to, void** from, std::size_t* sizes, std::size_t count,
                                 cudaMemcpyAttributes* attributes, std::size_t* /*firsts*/,
                                 std::size_t /*attribute_count*/, std::size_t* /*failed*/,
                                 cudaStream_t stream) {
#endif
  return answer([&](Node& node) {
    require(stream != nullptr && attributes->srcAccessOrder != cudaMemcpySrcAccessOrderInvalid);
    // A batch's copies may run in any order.
    for (std::size_t i = count; i-- > 0;) {
      enqueue_copy(
          node, node.stream(stream),
          {std::span{to, count}[i], std::span{from, count}[i], std::span{sizes, count}[i]});
    }
  });
}
#endif

// Only a copy from or to pinned memory is sure to be over when the call returns.
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return answer([&](Node& node) {
    CUstream_st& stream = node.stream(nullptr);
    node.wait_for(stream.queue);
    enqueue_copy(node, stream, {to, from, bytes, kind});
    for (const void* end : {static_cast<const void*>(to), from}) {
      if (const Allocation* const found = node.memory.find(std::bit_cast<Address>(end));
          found != nullptr && found->is_on_host()) {
        node.wait_for(stream.queue);
      }
    }
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_ordinal, const void* from, int from_ordinal,
                                std::size_t bytes, cudaStream_t stream) {
  return answer([&](Node& node) {
    for (const auto& [end, ordinal] :
         {std::pair<const void*, int>{to, to_ordinal}, {from, from_ordinal}}) {
      const Allocation* const found = node.memory.find(std::bit_cast<Address>(end));
      require(found != nullptr && found->gpu == node.gpu_of(ordinal));
    }
    enqueue_copy(node, node.stream(stream), {to, from, bytes, cudaMemcpyDeviceToDevice});
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return launch(stream, {to, bytes}, [value](std::span<std::byte> out, auto /*in*/) {
    std::ranges::fill(out, static_cast<std::byte>(value));
  });
}

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return cudaMemsetAsync(to, value, bytes, nullptr);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-*)

}  // namespace gpubench::simulator
