#include "analysis/cache_levels.hpp"

#include <fmt/format.h>

#include "base/size.hpp"
#include "base/statistics.hpp"

namespace gpubench {
namespace {

using Points = std::span<const Series::Point>;

constexpr std::size_t fewest_sizes_for_levels = 3;
// The latency of a level stays within this factor of its first, over sizes that at least double.
constexpr double flat_within = 1.2;
// Less than this from one stretch to the next comes of address translation, not of another cache.
constexpr double least_step = 1.5;

// Every device's first cache holds the one, and no GPU's more than the other.
constexpr double smallest_first_cache = 32 * kib;
constexpr double largest_first_cache_of_a_gpu = 256 * kib;
// For a device that does not give its own.
constexpr std::uint64_t largest_last_cache = 256 * mib;

double last_cache_bytes(const DeviceInfo& device) {
  return static_cast<double>(device.cache_bytes.value_or(largest_last_cache));
}

// Whether one level alone serves that size, whatever the sizes around it show.
bool lies_in_one_level(double bytes, const DeviceInfo& device) {
  const bool is_in_second_of_a_gpu = device.kind != DeviceKind::cpu && device.cache_bytes &&
                                     bytes >= 4 * largest_first_cache_of_a_gpu &&
                                     3 * bytes <= last_cache_bytes(device);
  return bytes <= smallest_first_cache || is_in_second_of_a_gpu || bytes > last_cache_bytes(device);
}

double latency_of(Points points) {
  std::vector<double> seconds(points.size());
  std::ranges::transform(points, seconds.begin(), &Series::Point::seconds);
  return median(seconds);
}

Points flat_start_of(Points points) {
  const auto end = std::ranges::find_if(points, [&](const Series::Point& point) {
    const auto [low, high] = std::minmax(point.seconds, points.front().seconds);
    return high > flat_within * low;
  });
  return {points.begin(), end};
}

// A larger buffer is never faster, so a size that is slower than a larger one was disturbed.
std::vector<Series::Point> without_peaks(std::vector<Series::Point> points) {
  for (std::size_t i = points.size() - 1; i > 0; --i) {
    if (points[i - 1].seconds > flat_within * points[i].seconds) {
      points[i - 1].seconds = points[i].seconds;
    }
  }
  return points;
}

// Of the sizes from the first of `rest` on.
bool starts_a_level(Points flat, Points rest, bool is_first, const DeviceInfo& device) {
  const bool ends_first_of_a_gpu = is_first && device.kind != DeviceKind::cpu &&
                                   2 * flat.back().bytes <= largest_first_cache_of_a_gpu &&
                                   rest.size() > flat.size() &&
                                   rest[flat.size()].seconds >= least_step * flat.back().seconds;
  return flat.back().bytes >= 2 * flat.front().bytes || ends_first_of_a_gpu ||
         lies_in_one_level(flat.front().bytes, device);
}

bool goes_on(Points before, Points flat, const DeviceInfo& device) {
  const double cache = last_cache_bytes(device);
  const bool was_past_the_cache = before.back().bytes > cache;
  // A GPU's memory can be only a third slower than its last cache.
  const bool leaves_the_cache = !was_past_the_cache && flat.back().bytes > cache;
  return latency_of(flat) < (leaves_the_cache ? flat_within : least_step) * latency_of(before) ||
         flat.back().bytes <= smallest_first_cache ||
         (was_past_the_cache && device.kind == DeviceKind::cpu);
}

// The sizes between two stretches are served in part by each.
std::vector<Points> flat_stretches(Points rest, const DeviceInfo& device) {
  std::vector<Points> stretches;
  while (!rest.empty()) {
    const Points flat = flat_start_of(rest);
    if (!starts_a_level(flat, rest, stretches.empty(), device)) {
      rest = rest.subspan(1);
      continue;
    }
    if (!stretches.empty() && goes_on(stretches.back(), flat, device)) {
      stretches.back() = {stretches.back().begin(), flat.end()};
    } else {
      stretches.push_back(flat);
    }
    rest = rest.subspan(flat.size());
  }
  return stretches;
}

// Null if a CPU's sweep starts too large to tell.
std::optional<unsigned> number_of_first_cache(Points first, const DeviceInfo& device) {
  if (device.kind != DeviceKind::cpu) {
    return first.back().bytes <= largest_first_cache_of_a_gpu ? 1 : 2;
  }
  return first.front().bytes <= smallest_first_cache ? std::optional{1U} : std::nullopt;
}

std::vector<CacheLevel> levels_by_latency(const Series& chase) {
  const DeviceInfo& device = *chase.device;
  const std::vector<Series::Point> points = without_peaks(chase.points);
  const Points all = points;
  if (has_host_buffer(*all.front().work)) {
    // A CPU's caches serve that walk too, and fetch ahead of it.
    if (device.kind == DeviceKind::cpu) {
      return {};
    }
    return {{.name = "host memory",
             .is_memory = true,
             .from_bytes = all.front().bytes,
             .to_bytes = all.back().bytes,
             .seconds = latency_of(all)}};
  }
  const std::vector<Points> stretches = flat_stretches(all, device);
  std::vector<CacheLevel> levels;
  for (const Points stretch : stretches) {
    const auto first = number_of_first_cache(stretches.front(), device);
    const std::string cache = first ? fmt::format("L{}", *first + levels.size()) : "a cache";
    const bool is_past_the_cache = stretch.back().bytes > last_cache_bytes(device);
    const bool is_last = stretch.end() == stretches.back().end();
    const bool is_memory = is_past_the_cache && is_last;
    // Some devices report no cache, or not their last.
    const bool is_unsure =
        is_past_the_cache || (is_last && !device.cache_bytes && stretch.back().bytes > 4 * mib);
    const std::string other = is_unsure ? "a further cache, or memory" : cache;
    levels.push_back({.name = is_memory ? "memory" : other,
                      .is_memory = is_memory,
                      .from_bytes = stretch.front().bytes,
                      .to_bytes = stretch.back().bytes,
                      .outgrown_at = stretch.end() == all.end()
                                         ? std::nullopt
                                         : std::optional{stretch.end()->bytes},
                      .seconds = latency_of(stretch)});
  }
  return levels;
}

// Rates alone do not show where a level ends, so this keeps well clear of the ends.
std::vector<CacheLevel> levels_by_size(const DeviceInfo& device) {
  const double cache = last_cache_bytes(device);
  const bool is_cpu = device.kind == DeviceKind::cpu;
  return {{.name = is_cpu ? "the last cache" : "L2",
           .from_bytes = is_cpu ? cache / 4 : 4 * largest_first_cache_of_a_gpu,
           .to_bytes = cache / 2},
          {.name = "memory", .is_memory = true, .to_bytes = largest_size}};
}

bool is_plain(const Series& series, Benchmark benchmark) {
  const Case& work = *series.points.front().work;
  return work.benchmark == benchmark && work.wait == Wait::batch && !work.together && !series.peer;
}

// That of the largest size in the level, which the levels before it serve least. Only `read` tells
// of the memory, and only far past the cache.
void add_bandwidth(CacheLevel& level, std::span<const Series> all, const DeviceInfo& device) {
  const double from = level.is_memory ? 2 * last_cache_bytes(device) : level.from_bytes;
  const double to = level.is_memory ? largest_size : level.to_bytes;
  std::pair<bool, double> best{false, 0};
  for (const Series& series : all) {
    const bool repeats = !level.is_memory && is_plain(series, Benchmark::reread);
    if (series.device != &device || !(repeats || is_plain(series, Benchmark::read))) {
      continue;
    }
    for (const Series::Point& point : series.points) {
      if (point.bytes >= from && point.bytes <= to && std::pair{repeats, point.bytes} > best) {
        best = {repeats, point.bytes};
        level.gb_per_s = point.gb_per_s;
        level.is_lower_bound = !repeats && !level.is_memory;
      }
    }
  }
}

// Null unless the series is a sweep that shows levels.
std::optional<CacheLevels> levels_in(const Series& series, std::span<const Series> all,
                                     bool has_levels) {
  const DeviceInfo& device = *series.device;
  const bool is_chase = is_plain(series, Benchmark::chase);
  const bool stands_in = !has_levels && device.cache_bytes &&
                         (is_plain(series, Benchmark::read) || is_plain(series, Benchmark::reread));
  const bool is_remote = has_host_buffer(*series.points.front().work);
  if (series.points.size() < fewest_sizes_for_levels || !(is_chase || stands_in)) {
    return std::nullopt;
  }
  CacheLevels found{.device = &device,
                    .name = series.name,
                    .levels = is_chase ? levels_by_latency(series) : levels_by_size(device)};
  for (CacheLevel& level : is_remote ? std::span<CacheLevel>{} : found.levels) {
    add_bandwidth(level, all, device);
  }
  std::erase_if(found.levels,
                [](const CacheLevel& level) { return !level.seconds && !level.gb_per_s; });
  return found.levels.empty() && !is_chase ? std::nullopt : std::optional{found};
}

}  // namespace

std::vector<CacheLevels> cache_levels_of(const Record& record) {
  std::vector<Series> all = series_of(record);
  std::ranges::stable_partition(
      all, [](const Series& series) { return is_plain(series, Benchmark::chase); });
  std::vector<CacheLevels> sweeps;
  std::set<const DeviceInfo*> with_levels;
  for (const Series& series : all) {
    if (auto found = levels_in(series, all, with_levels.contains(series.device))) {
      sweeps.push_back(std::move(*found));
      if (!has_host_buffer(*series.points.front().work)) {
        with_levels.insert(series.device);
      }
    }
  }
  return sweeps;
}

}  // namespace gpubench
