#include "machine/memory.hpp"

#include <sys/resource.h>

#include <array>
#include <vector>

#include "base/size.hpp"
#include "base/text.hpp"
#include "machine/cgroups.hpp"

namespace gpubench {
namespace {

using Amounts = std::vector<std::uint64_t>;

struct CgroupLayout {
  std::string_view controller;
  std::array<std::string_view, 2> limit_files;
  std::string_view usage_file;
  std::array<std::string_view, 2> page_cache_keys;
};

constexpr std::array<CgroupLayout, 2> cgroup_layouts{{
    {.controller = "",
     .limit_files = {"memory.max", "memory.high"},
     .usage_file = "memory.current",
     .page_cache_keys = {"inactive_file", "active_file"}},
    {.controller = "memory",
     .limit_files = {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes"},
     .usage_file = "memory.usage_in_bytes",
     .page_cache_keys = {"total_inactive_file", "total_active_file"}},
}};

std::uint64_t minus_or_zero(std::uint64_t amount, std::uint64_t taken) {
  return amount - std::min(amount, taken);
}

std::optional<std::uint64_t> kib_field(const SystemFiles& files, const char* path,
                                       std::string_view key) {
  const auto amount = parse_unsigned(split(files.field(path, key).value_or(""), ' ').front());
  return amount ? std::optional{*amount * kib} : std::nullopt;
}

void add_room_in_cgroup(const SystemFiles& files, const CgroupLayout& layout,
                        const std::filesystem::path& folder, Amounts& room) {
  const auto number_in = [&](std::string_view file) {
    return parse_unsigned(files.read(folder / file).value_or(""));
  };
  std::uint64_t used = number_in(layout.usage_file).value_or(0);
  // The page cache counts as free, since the kernel drops it before it kills a process.
  for (const std::string_view key : layout.page_cache_keys) {
    const auto cached = parse_unsigned(files.field(folder / "memory.stat", key).value_or(""));
    used = minus_or_zero(used, cached.value_or(0));
  }
  for (const std::string_view file : layout.limit_files) {
    if (const auto limit = number_in(file)) {
      room.push_back(minus_or_zero(*limit, used));
    }
  }
}

}  // namespace

std::optional<std::uint64_t> total_memory_bytes(const SystemFiles& files) {
  return kib_field(files, "/proc/meminfo", "MemTotal");
}

std::optional<std::uint64_t> free_memory_bytes(const SystemFiles& files) {
  Amounts room;
  if (const auto available = kib_field(files, "/proc/meminfo", "MemAvailable")) {
    room.push_back(*available);
  }
  for (const CgroupLayout& layout : cgroup_layouts) {
    for (const auto& folder : cgroup_folders(files, layout.controller)) {
      add_room_in_cgroup(files, layout, folder, room);
    }
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const auto mapped = kib_field(files, "/proc/self/status", "VmSize");
    room.push_back(minus_or_zero(limit.rlim_cur, mapped.value_or(0)));
  }
  return room.empty() ? std::nullopt : std::optional{std::ranges::min(room)};
}

}  // namespace gpubench
