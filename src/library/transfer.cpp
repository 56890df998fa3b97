#include "library/transfer.hpp"

#include "backends/cuda/buffers.hpp"
#include "library/context.hpp"
#include "library/stagings.hpp"

namespace gpubench::library {
namespace {

// Below this, waking the threads costs about what they gain.
constexpr std::size_t smallest_staged_copy = 8 * mib;
// While another thread has the staged copy, so much is copied plainly before asking again.
constexpr std::size_t piece_while_busy = 32 * mib;

std::string_view attempt_of(const Transfer& transfer) {
  return transfer.is_upload ? "copying to the GPU" : "copying from the GPU";
}

// Takes so many bytes off the front of the transfer, and has CUDA copy them.
void copy_plainly(Transfer& rest, std::size_t bytes) {
  const auto kind = rest.is_upload ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  cuda::check(rest.stream
                  ? cudaMemcpyAsync(rest.to.data(), rest.from.data(), bytes, kind, *rest.stream)
                  : cudaMemcpy(rest.to.data(), rest.from.data(), bytes, kind),
              attempt_of(rest));
  rest.to = rest.to.subspan(bytes);
  rest.from = rest.from.subspan(bytes);
}

bool is_being_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cuda::check(cudaStreamIsCapturing(stream, &status), "asking about the stream");
  return status != cudaStreamCaptureStatusNone;
}

bool is_faster_staged(const Transfer& transfer, int ordinal) {
  // An integrated GPU, or one that uses the host's page tables, reaches ordinary memory directly.
  return location_of(transfer.on_host().data()).type == cudaMemoryTypeUnregistered &&
         cuda::attribute_of(ordinal, cudaDevAttrIntegrated) == 0 &&
         cuda::attribute_of(ordinal, cudaDevAttrPageableMemoryAccessUsesHostPageTables) == 0;
}

SharedStaging::Outcome try_staging(const Transfer& transfer, CUcontext context, int ordinal) {
  return Stagings::of_process().of_context(context, ordinal).use([&](Staging& staging) {
    const cuda::Owner owner{.ordinal = ordinal};
    cuda::GpuBuffer buffer(owner, transfer.on_gpu());
    if (transfer.is_upload) {
      staging.upload({&buffer}, transfer.from);
    } else {
      staging.download(transfer.to, {&buffer});
    }
  });
}

void require_whole_range_in(CUcontext context, const Transfer& transfer) {
  const ContextScope scope(context);
  require_whole_range(transfer.on_gpu(), transfer.is_upload ? Access::write : Access::read,
                      attempt_of(transfer));
}

// CUDA refuses a bad range and changes nothing. Checking first would slow a small copy by 5%, so
// the check only explains a refusal.
void copy_in_one_call(Transfer transfer, CUcontext context) {
  try {
    copy_plainly(transfer, transfer.to.size());
  } catch (const DeviceError&) {
    require_whole_range_in(context, transfer);
    throw;
  }
}

// The plain copies go to the current context, and the staged ones to that of the memory.
void copy_by_fastest_way(Transfer rest, CUcontext context, const Location& memory) {
  const int ordinal = memory.ordinal;
  // Managed and pinned memory belong to a context too, but staging gains nothing there.
  if (memory.type != cudaMemoryTypeDevice) {
    copy_plainly(rest, rest.to.size());
    return;
  }
  if (rest.to.size() < smallest_staged_copy) {
    copy_in_one_call(rest, context);
    return;
  }
  // CUDA checks each copy that it is given, but of a staged one it sees only the pieces.
  require_whole_range_in(context, rest);
  if (is_faster_staged(rest, ordinal)) {
    const OutsideCaptures outside;
    // The staged copy has streams of its own. Once the first page has gone the plain way, all that
    // the plain copy would wait for is done.
    copy_plainly(rest, 4 * kib);
    wait_for_stream(rest.stream.value_or(nullptr));
    auto outcome = try_staging(rest, context, ordinal);
    while (outcome == SharedStaging::Outcome::busy &&
           rest.to.size() >= piece_while_busy + smallest_staged_copy) {
      copy_plainly(rest, piece_while_busy);
      outcome = try_staging(rest, context, ordinal);
    }
    if (outcome == SharedStaging::Outcome::copied) {
      return;
    }
  }
  copy_plainly(rest, rest.to.size());
}

}  // namespace

void carry_out(Transfer transfer) {
  const Location memory = location_of(transfer.on_gpu().data());
  if (memory.type != cudaMemoryTypeDevice && memory.context == nullptr) {
    copy_plainly(transfer, transfer.to.size());
    return;
  }
  CUcontext context = context_for(memory);
  CUcontext callers = current_context();
  // The usual case, which a small copy should not pay a switch of context for.
  if (!transfer.stream && callers == context) {
    copy_by_fastest_way(transfer, context, memory);
    return;
  }
  if (transfer.stream) {
    // A default stream means that of the caller's context, if it has one.
    const ContextScope scope(callers == nullptr ? context : callers);
    if (is_being_captured(*transfer.stream)) {
      // A graph must hold the copy itself, to repeat it.
      copy_plainly(transfer, transfer.to.size());
    } else {
      copy_by_fastest_way(transfer, context, memory);
    }
    return;
  }
  wait_for_callers_context(context);
  const ContextScope scope(context);
  copy_by_fastest_way(transfer, context, memory);
  // cudaMemcpy may return before an upload has arrived, and only its own context waits for that.
  wait_for_stream(nullptr);
}

}  // namespace gpubench::library
