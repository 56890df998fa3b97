#include "measure/load/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/size.hpp"

namespace gpubench {

Pattern LoadedGpu::pattern(Load load, std::uint64_t number) const {
  return Pattern::numbered(patterns::scramble(number) + (place * all_loads.size()) +
                           static_cast<std::size_t>(load));
}

std::unique_ptr<HostBuffer> LoadedGpu::allocate_host(std::size_t bytes) const {
  const bool takes_huge_pages =
      bytes >= 2 * mib && device->capabilities().memories.contains(Memory::huge_pages);
  return device->allocate_host(takes_huge_pages ? Memory::huge_pages : Memory::pinned, bytes);
}

std::unique_ptr<Queue> LoadedGpu::make_queue() const {
  auto queue = device->make_queue(Clock::host);
  queue->stop_spinning();
  return queue;
}

Verifier::Verifier(const LoadedGpu& gpu)
    : tally_(gpu.device->allocate_device(sizeof(patterns::Tally))),
      tally_on_host_(gpu.allocate_host(sizeof(patterns::Tally))),
      queue_(gpu.make_queue()) {
  if (gpu.device->capabilities().features.contains(Feature::kernel_on_host_memory)) {
    mapped_tally_ = gpu.device->map_host(*tally_on_host_);
  }
  const auto zeros = tally_on_host_->bytes().first(sizeof(patterns::Tally));
  std::ranges::fill(zeros, std::byte{});
  queue_->upload({tally_.get()}, zeros);
  queue_->wait();
}

void Verifier::compare(DeviceBuffer& buffer, std::size_t bytes, const Pattern& pattern) {
  queue_->compare({.start = {&buffer}, .bytes = bytes, .recipe = pattern.recipe().value()},
                  *tally_);
  ++kernels_;
}

// The tally is never reset, so one whose copy was dropped has too few kernels.
void Verifier::wait() {
  patterns::Tally tally;
  const auto copy = tally_on_host_->bytes().first(sizeof tally);
  // A download would wait its turn behind the link's large ones, and leave the memory idle.
  if (mapped_tally_) {
    queue_->launch(
        CopyKernel{.to = {mapped_tally_.get()}, .from = {tally_.get()}, .bytes = sizeof tally});
  } else {
    queue_->download(copy, {tally_.get()});
  }
  queue_->wait();
  std::memcpy(&tally, copy.data(), sizeof tally);
  if (tally.wrong_bits() != 0) {
    throw WrongData(fmt::format("as the GPU read it: {}",
                                wrong_words_text(tally.wrong_words, tally.wrong_bits())));
  }
  require_kernels(tally, kernels_);
}

}  // namespace gpubench
