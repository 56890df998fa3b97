#include <algorithm>

#include "base/size.hpp"
#include "measure/load/lanes.hpp"

namespace gpubench {
namespace {

// The gap between two kernels is under 1% of the time that one takes for this.
constexpr std::uint64_t most_buffer_bytes = gib;
// So that each step has a copy by the call and one by the kernel.
constexpr std::uint64_t buffers_at_a_time = 4;
// For each pair of buffers: the fill, both ends of the copy, and two comparisons.
constexpr std::uint64_t passes_of_a_pair = 5;

}  // namespace

MemoryLane::MemoryLane(const LoadedGpu& gpu, std::uint64_t bytes) : gpu_(gpu), verifier_(gpu) {
  const std::uint64_t largest =
      std::min(most_buffer_bytes,
               gpu.device->memory_limits().largest_allocation.value_or(most_buffer_bytes));
  const std::uint64_t count = round_up((bytes + largest - 1) / largest, buffers_at_a_time);
  buffer_bytes_ = bytes / count / kib * kib;
  for (std::uint64_t buffer = 0; buffer < count; ++buffer) {
    buffers_.push_back(gpu.device->allocate_device(buffer_bytes_));
  }
}

Region MemoryLane::region(std::size_t buffer) const {
  return {
      .buffer = buffers_[buffer].get(), .bytes = buffer_bytes_, .place = "in the device's memory"};
}

Pattern MemoryLane::pattern(std::size_t buffer) const {
  return gpu_.pattern(Load::memory, (steps_ * buffers_.size()) + (buffer / 2));
}

bool MemoryLane::is_copied_by_kernel(std::size_t buffer) const {
  return (steps_ + (buffer / 2)) % 2 == 0;
}

std::uint64_t MemoryLane::step() {
  ++steps_;
  Queue& queue = verifier_.queue();
  for (std::size_t source = 0; source < buffers_.size(); source += 2) {
    const DeviceAddress from = region(source).address();
    const DeviceAddress to = region(source + 1).address();
    queue.fill({.start = from, .bytes = buffer_bytes_, .recipe = pattern(source).recipe().value()});
    if (is_copied_by_kernel(source)) {
      queue.launch(CopyKernel{.to = to, .from = from, .bytes = buffer_bytes_});
    } else {
      queue.copy(to, from, buffer_bytes_);
    }
  }
  for (std::size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
    verifier_.compare(*buffers_[buffer], buffer_bytes_, pattern(buffer));
  }
  verifier_.wait();
  return bytes() / 2 * passes_of_a_pair;
}

void MemoryLane::explain() {
  for (std::size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
    const char* const copy =
        is_copied_by_kernel(buffer) ? "after a copy by a kernel" : "after a copy by the API";
    gpu_.checker->expect(region(buffer), pattern(buffer),
                         buffer % 2 == 0 ? "after a kernel filled it" : copy);
  }
}

void MemoryLane::prove_verifier() {
  gpu_.checker->expect(region(0), pattern(0), "before the load");
}

}  // namespace gpubench
