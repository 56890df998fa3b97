#include <fmt/format.h>

#include <algorithm>

#include "base/size.hpp"
#include "measure/load/lanes.hpp"

namespace gpubench {
namespace {

// Loads that wait for a link hold up all others: beside a kernel that fills PCIe, an H200's memory
// has half its rate. So kernels get few blocks, and the API's copies, which have engines of their
// own, do most of the work. NVLink is about eight times as fast as PCIe.
constexpr std::uint64_t trips_for_one_by_kernel = 8;
constexpr unsigned blocks_on_pcie = 8;
constexpr unsigned blocks_on_nvlink = 64;

}  // namespace

LinkLane::LinkLane(const LoadedGpu& gpu, std::size_t bytes, std::span<const LoadedGpu> peers,
                   bool is_on_nvlink)
    : gpu_(gpu),
      load_(peers.empty() ? Load::host : Load::peers),
      kernel_blocks_(is_on_nvlink ? blocks_on_nvlink : blocks_on_pcie),
      share_bytes_(bytes / std::max<std::size_t>(1, peers.size()) / kib * kib),
      bytes_(share_bytes_ * std::max<std::size_t>(1, peers.size())),
      outgoing_(gpu.device->allocate_device(bytes_)),
      returned_(gpu.device->allocate_device(bytes_)),
      sending_(gpu.make_queue()),
      verifier_(gpu) {
  for (const LoadedGpu& peer : peers) {
    for (FarBuffer& buffer : ends_.emplace_back(FarEnd{.peer = peer}).buffers) {
      buffer.on_device = peer.device->allocate_device(share_bytes_);
    }
  }
  if (peers.empty()) {
    for (FarBuffer& buffer : ends_.emplace_back().buffers) {
      buffer.on_host = gpu.allocate_host(share_bytes_);
      if (gpu.device->capabilities().features.contains(Feature::kernel_on_host_memory)) {
        buffer.on_device = gpu.device->map_host(*buffer.on_host);
      }
    }
  }
}

bool LinkLane::is_by_kernel(std::uint64_t trip) const {
  return trip % trips_for_one_by_kernel == 0 && ends_.front().buffers.front().on_device;
}

void LinkLane::copy(Queue& queue, std::uint64_t trip, bool is_outward) {
  for (std::size_t end = 0; end < ends_.size(); ++end) {
    const FarBuffer& buffer = ends_[end].buffers.at(trip % 2);
    const DeviceAddress near{.buffer = (is_outward ? outgoing_ : returned_).get(),
                             .offset = end * share_bytes_};
    const DeviceAddress far{.buffer = buffer.on_device.get()};
    const auto [to, from] = is_outward ? std::pair{far, near} : std::pair{near, far};
    if (is_by_kernel(trip)) {
      queue.launch(CopyKernel{.to = to,
                              .from = from,
                              .bytes = share_bytes_,
                              .crosses_link = true,
                              .most_blocks = kernel_blocks_});
    } else if (!buffer.on_host) {
      queue.copy(to, from, share_bytes_);
    } else if (is_outward) {
      queue.download(buffer.on_host->bytes().first(share_bytes_), near);
    } else {
      queue.upload(near, buffer.on_host->bytes().first(share_bytes_));
    }
  }
}

std::uint64_t LinkLane::exchange(bool sends) {
  const bool fetches = std::exchange(is_under_way_, sends);
  if (fetches) {
    last_fetched_ = trips_ - 1;
    copy(verifier_.queue(), last_fetched_, false);
    verifier_.compare(*returned_, bytes_, gpu_.pattern(load_, last_fetched_));
    verifier_.queue().flush();
  }
  if (sends) {
    sending_->fill({.start = {outgoing_.get()},
                    .bytes = bytes_,
                    .recipe = gpu_.pattern(load_, trips_).recipe().value()});
    copy(*sending_, trips_++, true);
    sending_->wait();
  }
  if (fetches) {
    verifier_.wait();
  }
  return bytes_ * ((sends ? 1U : 0U) + (fetches ? 1U : 0U));
}

// The far buffer still has what was fetched, and so tells on which way it was damaged.
void LinkLane::explain() {
  const char* const by = is_by_kernel(last_fetched_) ? "a kernel" : "the API";
  for (std::size_t end = 0; end < ends_.size(); ++end) {
    const auto& [peer, buffers] = ends_[end];
    const FarBuffer& buffer = buffers.at(last_fetched_ % 2);
    const Pattern pattern = gpu_.pattern(load_, last_fetched_).after(end * share_bytes_);
    Region far{.buffer = buffer.on_host.get(), .bytes = share_bytes_, .place = "in host memory"};
    if (peer) {
      suspect_ = peer->place;
      far.buffer = buffer.on_device.get();
      far.place = "in the peer's memory";
    }
    peer.value_or(gpu_).checker->expect(far, pattern, fmt::format("after a copy there by {}", by));
    gpu_.checker->expect({.buffer = returned_.get(),
                          .offset = end * share_bytes_,
                          .bytes = share_bytes_,
                          .place = "in the device's memory"},
                         pattern, fmt::format("after the copy back by {}", by));
  }
  suspect_.reset();
}

}  // namespace gpubench
