#include "measure/checker.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

namespace gpubench {
namespace {

DeviceAddress start_of(const Region& region) {
  return {.buffer = std::get<DeviceBuffer*>(region.buffer), .offset = region.begin};
}

}  // namespace

Region Region::tail() const {
  const std::size_t start = end - std::min<std::size_t>(end - begin, 4 * kib);
  return {.buffer = buffer, .begin = start / Pattern::alignment * Pattern::alignment, .end = end};
}

void Checker::fill(const Region& region, const Pattern& pattern) {
  const std::scoped_lock turn(one_caller_);
  const auto write = [&](std::span<std::byte> bytes, std::size_t position) {
    pattern.write(bytes, region.begin + position);
  };
  if (region.is_on_host()) {
    for_host_slices(region, write);
  } else {
    staging_.upload(start_of(region), region.end - region.begin, write);
  }
}

void Checker::expect(const Region& region, const Pattern& pattern, std::string_view when) {
  const std::scoped_lock turn(one_caller_);
  std::mutex guard;
  std::map<std::uint64_t, std::string> mismatches;
  const auto compare = [&](std::span<std::byte> bytes, std::size_t position) {
    position += region.begin;
    if (const auto found = pattern.find_mismatch(bytes, position)) {
      const std::scoped_lock lock(guard);
      mismatches.emplace(*found, pattern.describe_mismatch(bytes, position, *found));
    }
  };
  if (region.is_on_host()) {
    for_host_slices(region, compare);
  } else {
    staging_.download(start_of(region), region.end - region.begin, compare);
  }
  if (!mismatches.empty()) {
    throw WrongData(fmt::format("{} ({})", mismatches.begin()->second, when));
  }
}

void Checker::for_host_slices(const Region& region, const Staging::ChunkWork& work) {
  const auto bytes = std::get<0>(region.buffer).subspan(region.begin, region.end - region.begin);
  staging_.threads().for_slices(bytes.size(), [&](std::size_t begin, std::size_t end) {
    work(bytes.subspan(begin, end - begin), begin);
  });
}

}  // namespace gpubench
