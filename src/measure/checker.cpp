#include "measure/checker.hpp"

#include <fmt/format.h>

#include <mutex>

namespace gpubench {
namespace {

std::span<std::byte> bytes_in(const HostBuffer& buffer, const Region& region) {
  return buffer.bytes().subspan(region.begin, region.end - region.begin);
}

}  // namespace

Region Region::tail() const {
  const std::size_t start = end - std::min<std::size_t>(end - begin, 4 * kib);
  return {.buffer = buffer, .begin = start / Pattern::alignment * Pattern::alignment, .end = end};
}

Checker::Checker(Device& device, ThreadPool& threads)
    : threads_(&threads),
      chunk_(device.allocate_host(Memory::pinned, chunk_bytes)),
      queue_(device.make_queue(Clock::host)) {}

void Checker::fill(const Region& region, const Pattern& pattern) {
  if (const auto* host = std::get_if<HostBuffer*>(&region.buffer)) {
    write(bytes_in(**host, region), region.begin, pattern);
    return;
  }
  for (std::size_t position = region.begin; position < region.end; position += chunk_bytes) {
    const auto chunk = chunk_at(position, region);
    write(chunk, position, pattern);
    queue_->upload({.buffer = std::get<DeviceBuffer*>(region.buffer), .offset = position}, chunk);
    queue_->wait();
  }
}

void Checker::expect(const Region& region, const Pattern& pattern, std::string_view when) {
  if (const auto* host = std::get_if<HostBuffer*>(&region.buffer)) {
    compare(bytes_in(**host, region), region.begin, pattern, when);
    return;
  }
  // The chunk may still hold the right answer from a fill, and a download that does nothing must
  // not pass. Later chunks need no poison: what the one before leaves is wrong for them.
  write(chunk_at(region.begin, region), region.begin, pattern.inverted());
  for (std::size_t position = region.begin; position < region.end; position += chunk_bytes) {
    const auto chunk = chunk_at(position, region);
    queue_->download(chunk, {.buffer = std::get<DeviceBuffer*>(region.buffer), .offset = position});
    queue_->wait();
    compare(chunk, position, pattern, when);
  }
}

std::span<std::byte> Checker::chunk_at(std::size_t position, const Region& region) const {
  return chunk_->bytes().first(std::min(chunk_bytes, region.end - position));
}

void Checker::write(std::span<std::byte> bytes, std::uint64_t position, const Pattern& pattern) {
  threads_->for_slices(bytes.size(), [&](std::size_t begin, std::size_t end) {
    pattern.write(bytes.subspan(begin, end - begin), position + begin);
  });
}

void Checker::compare(std::span<const std::byte> bytes, std::uint64_t position,
                      const Pattern& pattern, std::string_view when) {
  std::mutex guard;
  std::optional<std::uint64_t> first;
  threads_->for_slices(bytes.size(), [&](std::size_t begin, std::size_t end) {
    if (const auto found =
            pattern.find_mismatch(bytes.subspan(begin, end - begin), position + begin)) {
      const std::scoped_lock lock(guard);
      first = std::min(*found, first.value_or(*found));
    }
  });
  if (first) {
    throw WrongData(
        fmt::format("{} ({})", pattern.describe_mismatch(bytes, position, *first), when));
  }
}

}  // namespace gpubench
