#include "device/host_pages.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <bit>
#include <cerrno>
#include <fstream>
#include <map>
#include <system_error>
#include <tuple>

#include "base/size.hpp"

namespace gpubench {
namespace {

constexpr std::size_t huge_page = 2 * mib;
// MAP_HUGE_2MB and MADV_POPULATE_WRITE, which older C libraries do not name.
constexpr int map_huge_2mb = 21 << MAP_HUGE_SHIFT;
constexpr int populate_for_writing = 23;

// A transparent one has 2 MiB with pages of 4 KiB, but 512 MiB on an Arm kernel with those of 64.
std::size_t transparent_huge_page() {
  std::size_t bytes = 0;
  std::ifstream("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size") >> bytes;
  return std::max(bytes, huge_page);
}

struct Unmap {
  std::size_t bytes;
  void operator()(std::byte* pages) const { munmap(pages, bytes); }
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

// Null on failure.
Mapping try_mapping(std::size_t bytes, int more_flags) {
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | more_flags, -1, 0);
  return {pages == MAP_FAILED ? nullptr : static_cast<std::byte*>(pages), Unmap{bytes}};
}

Mapping map_pages(std::size_t bytes) {
  Mapping mapping = try_mapping(bytes, 0);
  if (!mapping) {
    const std::string cause = std::generic_category().message(errno);
    throw OutOfMemory(fmt::format("allocating {} of host memory: {}", rounded_size(bytes), cause));
  }
  return mapping;
}

class Pages final : public HostBuffer {
 public:
  Pages(Mapping mapping, std::size_t start, std::size_t bytes)
      : mapping_(std::move(mapping)),
        bytes_(std::span{mapping_.get(), start + bytes}.subspan(start)) {}

  [[nodiscard]] std::span<std::byte> bytes() const override { return bytes_; }

 private:
  Mapping mapping_;
  std::span<std::byte> bytes_;
};

// The figures, in KiB, that Linux gives for the mapping that holds the address.
std::map<std::string, std::uint64_t> facts_of_mapping(std::uintptr_t address) {
  std::map<std::string, std::uint64_t> facts;
  std::ifstream mappings("/proc/self/smaps");
  bool is_ours = false;
  for (std::string line; std::getline(mappings, line);) {
    const auto space = std::min(line.find(' '), line.size());
    const auto range = split(line.substr(0, space), '-');
    if (range.size() == 2) {
      is_ours = parse_unsigned(range[0], 16) <= address && address < parse_unsigned(range[1], 16);
    } else if (is_ours) {
      facts[range[0]] = parse_unsigned(split(trim(line.substr(space)), ' ').front()).value_or(0);
    }
  }
  return facts;
}

}  // namespace

std::unique_ptr<HostBuffer> allocate_pages(std::size_t bytes) {
  return std::make_unique<Pages>(map_pages(bytes), 0, bytes);
}

std::unique_ptr<HostBuffer> allocate_huge_pages(std::size_t bytes) {
  const std::size_t whole_pages = round_up(bytes, huge_page);
  // Populated at once, since a cgroup that denies the pool would otherwise answer with SIGBUS.
  if (Mapping pool = try_mapping(whole_pages, MAP_HUGETLB | map_huge_2mb);
      pool && madvise(pool.get(), whole_pages, populate_for_writing) == 0) {
    return std::make_unique<Pages>(std::move(pool), 0, bytes);
  }
  // The slack on both sides also keeps Linux from merging this mapping with a neighbour.
  // Only the buffer's own length is advised, so a small one never takes a page of 512 MiB.
  const std::size_t kernels_page = transparent_huge_page();
  const std::size_t alignment = bytes >= kernels_page ? kernels_page : huge_page;
  Mapping mapping = map_pages(whole_pages + alignment + huge_page);
  const std::size_t start = alignment - (std::bit_cast<std::uintptr_t>(mapping.get()) % alignment);
  auto pages = std::make_unique<Pages>(std::move(mapping), start, bytes);
  // is_in_huge_pages() tells whether the advice was taken.
  std::ignore = madvise(pages->bytes().data(), whole_pages, MADV_HUGEPAGE);
  return pages;
}

std::optional<bool> is_in_huge_pages(const HostBuffer& buffer) {
  auto facts = facts_of_mapping(std::bit_cast<std::uintptr_t>(buffer.bytes().data()));
  if (!facts.contains("AnonHugePages:")) {
    return std::nullopt;
  }
  return facts["KernelPageSize:"] * kib >= huge_page ||
         (facts["Rss:"] > 0 && facts["AnonHugePages:"] == facts["Rss:"]);
}

}  // namespace gpubench
