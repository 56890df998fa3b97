#include "measure/kernel_checker.hpp"

#include <fmt/format.h>

#include "base/size.hpp"

namespace gpubench {
namespace {

// The host is done with this little about as soon as a kernel is, and compiles nothing for it.
constexpr std::size_t most_bytes_left_to_the_host = mib;
// A smaller host buffer might stay in the CPU's cache after the device has written it.
constexpr std::size_t relay_bytes = 32 * mib;
// Some drivers count work-items in 32 bits.
constexpr std::size_t most_bytes_per_kernel = 2 * gib;

}  // namespace

void require_kernels(const patterns::Tally& tally, std::uint32_t started) {
  if (tally.kernels != started) {
    throw WrongData(fmt::format("from the kernel that checks it: {} were started, and {} ended",
                                started, tally.kernels));
  }
}

KernelChecker::KernelChecker(Device& device)
    : device_(&device),
      is_cpu_(is_a_cpu(device)),
      tally_(device.allocate_device(sizeof(patterns::Tally))),
      queue_(device.make_queue(Clock::host)) {}

bool KernelChecker::suits(const Region& region, const Pattern& pattern) {
  const bool is_in_reach =
      region.is_on_host()
          ? region.is_pinned && !is_cpu_ && region.bytes >= relay_bytes
          : region.bytes > most_bytes_left_to_the_host && region.offset % Pattern::word_bytes == 0;
  if (!is_in_reach || !pattern.recipe()) {
    return false;
  }
  if (!has_kernels_.has_value()) {
    try {
      queue_->fill({.start = {tally_.get()}, .bytes = sizeof(patterns::Tally)});
      queue_->wait();
      has_kernels_ = true;
    } catch (const Unsupported&) {
      has_kernels_ = false;
    }
  }
  if (*has_kernels_ && region.is_on_host() && !relay_) {
    try {
      relay_ = device_->allocate_device(relay_bytes);
    } catch (const OutOfMemory&) {
      return false;
    }
  }
  return *has_kernels_;
}

void KernelChecker::fill(const Region& region, const Pattern& pattern) {
  for_pieces(region, pattern, [&](const Region& piece, const PatternRange& on_device) {
    queue_->fill(on_device);
    if (piece.is_on_host()) {
      queue_->download(piece.host_bytes(), on_device.start);
    }
  });
  queue_->wait();
}

KernelChecker::Differences KernelChecker::compare(const Region& region, const Pattern& pattern) {
  tally_on_host_ = {};
  queue_->upload({tally_.get()}, std::as_bytes(std::span{&tally_on_host_, 1}));
  std::uint32_t kernels = 0;
  for_pieces(region, pattern, [&](const Region& piece, const PatternRange& on_device) {
    if (piece.is_on_host()) {
      queue_->upload(on_device.start, piece.host_bytes());
    }
    queue_->compare(on_device, *tally_);
    ++kernels;
  });
  const patterns::Tally tally = read_tally();
  require_kernels(tally, kernels);
  return {.words = tally.wrong_words, .bits = tally.wrong_bits()};
}

void KernelChecker::make_a_round_trip() {
  read_tally();
}

void KernelChecker::for_pieces(const Region& region, const Pattern& pattern,
                               const PieceWork& work) {
  const std::size_t most_bytes = region.is_on_host() ? relay_bytes : most_bytes_per_kernel;
  for (std::size_t done = 0; done < region.bytes; done += most_bytes) {
    const Region piece = region.part(done, std::min(most_bytes, region.bytes - done));
    work(piece, {.start = piece.is_on_host() ? DeviceAddress{relay_.get()} : piece.address(),
                 .bytes = piece.bytes,
                 .recipe = pattern.after(done).recipe().value()});
  }
}

patterns::Tally KernelChecker::read_tally() {
  queue_->download(std::as_writable_bytes(std::span{&tally_on_host_, 1}), {tally_.get()});
  queue_->wait();
  return tally_on_host_;
}

}  // namespace gpubench
