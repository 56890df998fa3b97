#include "output/caches.hpp"

#include <fmt/format.h>

#include "base/size.hpp"
#include "output/numbers.hpp"

namespace gpubench {
namespace {

std::string capacity_text(const CacheLevel& level, const DeviceInfo& device) {
  const auto text = [](double bytes) { return rounded_size(static_cast<std::uint64_t>(bytes)); };
  if (level.is_memory) {
    return "-";
  }
  if (!level.seconds) {
    return rounded_size(device.cache_bytes.value()) + ", as the device says";
  }
  return level.outgrown_at
             ? fmt::format("{}, but not {}", text(level.to_bytes), text(*level.outgrown_at))
             : text(level.to_bytes) + ", where the sweep ends";
}

}  // namespace

Section section_of(const CacheLevels& sweep) {
  Section section{.title = fmt::format("{}  levels of {}", sweep.device->id(), sweep.name),
                  .grid = {.columns = {{.title = "level"},
                                       {.title = "latency", .is_number = true},
                                       {.title = "holds"},
                                       {.title = "reads, GB/s", .is_number = true}}}};
  for (const CacheLevel& level : sweep.levels) {
    const std::string bound = level.is_lower_bound ? "over " : "";
    section.grid.rows.push_back(
        {.cells = {level.name, level.seconds ? duration_text(*level.seconds) : "-",
                   capacity_text(level, *sweep.device),
                   level.gb_per_s ? bound + figure_text(*level.gb_per_s) : "-"}});
  }
  if (sweep.levels.empty()) {
    section.notes.emplace_back("This sweep shows none; gpubench run caches has one that does.");
  }
  if (contains(sweep.levels, true, &CacheLevel::is_lower_bound)) {
    section.notes.emplace_back(
        "Starting a small read takes much of its time. The benchmark reread gives a cache's whole "
        "bandwidth.");
  }
  if (contains(sweep.levels, "host memory", &CacheLevel::name)) {
    section.notes.emplace_back(
        "These loads pass the GPU's caches. For those, use --memory device.");
  }
  return section;
}

}  // namespace gpubench
