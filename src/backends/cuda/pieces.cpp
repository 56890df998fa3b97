#include "backends/cuda/pieces.hpp"

#include <vector>

namespace gpubench::cuda {
namespace {

// CUDA 12.8 brought the batch call.
constexpr int first_version_with_batches = 12080;

void* pointer_to(const CopyEnd& end) {
  return end.is_on_host() ? end.on_host().data() : GpuBuffer::at(end.on_device());
}

cudaMemcpyKind kind_of(const CopyEnd& to, const CopyEnd& from) {
  if (from.is_on_host()) {
    return cudaMemcpyHostToDevice;
  }
  return to.is_on_host() ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

void for_pieces(const PieceCopy& list, const auto& copy) {
  for (std::size_t piece = 0; piece < list.places.size(); ++piece) {
    copy(pointer_to(list.to.plus(piece * list.piece_bytes)),
         pointer_to(list.from.plus(list.places[piece] * list.piece_bytes)));
  }
}

struct BatchLists {
  std::vector<void*> destinations;
  std::vector<void*> sources;
  std::vector<std::size_t> sizes;
};

cudaError_t submit([[maybe_unused]] BatchLists& lists, [[maybe_unused]] cudaStream_t stream) {
#if CUDART_VERSION >= 12080
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  std::size_t first_with_attributes = 0;
  const auto call = [&](auto... last) {
    return cudaMemcpyBatchAsync(lists.destinations.data(), lists.sources.data(), lists.sizes.data(),
                                lists.sizes.size(), &attributes, &first_with_attributes, 1,
                                last...);
  };
#if CUDART_VERSION >= 13000
  return call(stream);
#else
  std::size_t failed_copy = 0;
  return call(&failed_copy, stream);
#endif
#else
  throw Unsupported("this build has no batch call; build gpubench with CUDA 12.8 or later");
#endif
}

}  // namespace

// Not by the queue's own calls, each of which would select the GPU anew.
void copy_each(const PieceCopy& list, cudaStream_t stream) {
  const cudaMemcpyKind kind = kind_of(list.to, list.from);
  for_pieces(list, [&](void* to, const void* from) {
    check(cudaMemcpyAsync(to, from, list.piece_bytes, kind, stream), "copying a piece");
  });
}

void copy_batch(const PieceCopy& list, cudaStream_t stream) {
  BatchLists lists{.sizes = std::vector(list.places.size(), list.piece_bytes)};
  lists.destinations.reserve(list.places.size());
  lists.sources.reserve(list.places.size());
  for_pieces(list, [&](void* to, void* from) {
    lists.destinations.push_back(to);
    lists.sources.push_back(from);
  });
  const cudaError_t status = driver_version() < first_version_with_batches
                                 ? cudaErrorCallRequiresNewerDriver
                                 : submit(lists, stream);
  if (status == cudaErrorCallRequiresNewerDriver || status == cudaErrorNotSupported) {
    throw Unsupported("this driver has no batch call; that needs one for CUDA 12.8 or later",
                      status);
  }
  check(status, "copying a batch of pieces");
}

void copy_rows(const RowCopy& rows, cudaStream_t stream) {
  check(cudaMemcpy2DAsync(pointer_to(rows.to), rows.pitch, pointer_to(rows.from), rows.pitch,
                          rows.row_bytes, rows.rows, kind_of(rows.to, rows.from), stream),
        "copying rows");
}

}  // namespace gpubench::cuda
