#include "measure/checker.hpp"

#include <fmt/format.h>

#include <limits>
#include <mutex>
#include <set>

#include "device/streaming_copy.hpp"

namespace gpubench {
namespace {

constexpr std::size_t spots = 16;
constexpr std::size_t spot_bytes = kib;
// A GPU's next copy must clear what the check has pulled into the CPU's cache, which takes 80 us
// for each MiB. A CPU goes through that cache itself, and checks about as fast as it copies.
constexpr std::size_t most_cheap_host_bytes = 128 * kib;
constexpr std::size_t most_cheap_download_bytes = mib;
constexpr std::size_t most_cheap_bytes_of_a_cpu = 512 * mib;

// So that a device reads the source from memory. Ordinary stores would leave a small one in the
// caches of whichever cores filled it, for as long as chance has it.
void write_past_the_caches(const Pattern& pattern, std::span<std::byte> bytes,
                           std::size_t position) {
  constexpr std::size_t block_bytes = 16 * kib;
  std::array<std::byte, block_bytes> block{};
  for (std::size_t done = 0; done < bytes.size(); done += block_bytes) {
    const auto part = std::span{block}.first(std::min(block_bytes, bytes.size() - done));
    pattern.write(part, position + done);
    streaming_copy(bytes.subspan(done, part.size()), part);
  }
}

// They are not under test, so they are of the memory that is pinned soonest.
Staging chunks_for_checking(Device& device, unsigned cpus) {
  const bool has_huge_pages = device.capabilities().memories.contains(Memory::huge_pages);
  // Half the usual size is nearly as fast.
  return {device, cpus, Staging::usual_chunk_bytes / 2,
          has_huge_pages ? Memory::huge_pages : Memory::pinned};
}

// From that word on, and not past the end.
Region words_of(const Region& region, std::size_t start, std::size_t most_bytes) {
  return region.part(start, std::min(most_bytes, region.bytes - start));
}

}  // namespace

Checker::Checker(Device& device, unsigned cpus)
    : is_cpu_(is_a_cpu(device)), kernels_(device), staging_(chunks_for_checking(device, cpus)) {}

void Checker::fill(const Region& region, const Pattern& pattern) {
  if (kernels_.suits(region, pattern)) {
    kernels_.fill(region, pattern);
  } else {
    fill_from_host(region, pattern);
  }
}

void Checker::expect(const Region& region, const Pattern& pattern, std::string_view when) {
  if (!kernels_.suits(region, pattern)) {
    expect_on_host(region, pattern, when);
    return;
  }
  if (const auto found = kernels_.compare(region, pattern); found.bits != 0) {
    expect_on_host(region, pattern, when);
    throw WrongData(
        fmt::format("as the device read it, but not when it was read again: {} ({}, {})",
                    wrong_words_text(found.words, found.bits), region.place, when));
  }
  if (std::size_t& trusted = trusted_bytes_.at(region.buffer.index()); region.bytes > trusted) {
    expect_planted_errors(region, pattern);
    trusted = region.bytes;
  }
}

void Checker::expect_spots(const Region& region, const Pattern& pattern, std::string_view when) {
  if (region.bytes <= spots * spot_bytes) {
    expect_on_host(region, pattern, when);
    return;
  }
  for (std::size_t spot = 0; spot < spots; ++spot) {
    const std::size_t start =
        round_up((region.bytes - spot_bytes) * spot / (spots - 1), Pattern::word_bytes);
    if (const auto mismatch =
            compare_on_host(words_of(region, start, spot_bytes), pattern.after(start))) {
      // For the count of all that is wrong.
      expect_on_host(region, pattern, when);
      throw WrongData(fmt::format("{}, but not when it was read again ({}, {})", mismatch->text(),
                                  region.place, when));
    }
  }
}

bool Checker::is_cheap_to_check(const Region& region, const Pattern& pattern) {
  if (is_cpu_) {
    return region.bytes <= most_cheap_bytes_of_a_cpu;
  }
  if (region.is_on_host()) {
    return region.bytes <= most_cheap_host_bytes;
  }
  return region.bytes <= most_cheap_download_bytes || kernels_.suits(region, pattern);
}

std::optional<Mismatch> Checker::compare_on_host(const Region& region, const Pattern& pattern) {
  std::mutex guard;
  std::optional<Mismatch> total;
  read(region, [&](std::span<std::byte> bytes, std::size_t position) {
    if (const auto mismatch = pattern.compare(bytes, position)) {
      const std::scoped_lock lock(guard);
      merge_into(total, mismatch);
    }
  });
  return total;
}

void Checker::read(const Region& region, const Staging::ChunkWork& work) {
  if (region.is_on_host()) {
    for_host_slices(region, work);
  } else {
    staging_.download(region.address(), region.bytes, work);
  }
}

void Checker::fill_from_host(const Region& region, const Pattern& pattern) {
  if (region.is_on_host()) {
    for_host_slices(region, [&](std::span<std::byte> bytes, std::size_t position) {
      if (is_cpu_) {
        pattern.write(bytes, position);
      } else {
        write_past_the_caches(pattern, bytes, position);
      }
    });
  } else {
    staging_.upload(
        region.address(), region.bytes,
        [&](std::span<std::byte> chunk, std::size_t position) { pattern.write(chunk, position); });
  }
}

void Checker::expect_on_host(const Region& region, const Pattern& pattern, std::string_view when) {
  if (const auto mismatch = compare_on_host(region, pattern)) {
    throw WrongData(fmt::format("{} ({}, {})", mismatch->text(), region.place, when));
  }
}

// The region holds the right data, before and after.
void Checker::expect_planted_errors(const Region& region, const Pattern& pattern) {
  constexpr std::size_t word = Pattern::word_bytes;
  const std::size_t last = (region.bytes - 1) / word;
  const std::set<std::size_t> starts{0, last / 2 * word, last * word};
  const auto write_words = [&](const Pattern& contents) {
    for (const std::size_t start : starts) {
      fill_from_host(words_of(region, start, word), contents.after(start));
    }
  };
  write_words(pattern.inverted());
  const auto found = kernels_.compare(region, pattern);
  write_words(pattern);
  if (found.words != starts.size() || found.bits != std::numeric_limits<std::uint64_t>::max()) {
    throw WrongData(fmt::format(
        "from the kernel that checks it: {} wrong words were planted {}, and it found {}",
        starts.size(), region.place, found.words));
  }
}

void Checker::for_host_slices(const Region& region, const Staging::ChunkWork& work) {
  const auto bytes = region.host_bytes();
  staging_.threads().for_slices(bytes.size(), [&](std::size_t begin, std::size_t end) {
    work(bytes.subspan(begin, end - begin), begin);
  });
}

}  // namespace gpubench
