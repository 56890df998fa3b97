#include "model/sweep.hpp"

#include <cmath>
#include <tuple>

namespace gpubench {
namespace {

using Point = Series::Point;

constexpr std::size_t fewest_sizes_to_fit = 3;
// The rate is level if twice the size, or more, has gained less than this.
constexpr double level_within = 1.15;

bool is_level(const std::vector<Point>& points) {
  const Point& last = points.back();
  if (&*std::ranges::max_element(points, {}, &Point::gb_per_s) != &last) {
    return true;
  }
  const auto half = std::ranges::find_if(points.rbegin(), points.rend(), [&](const Point& point) {
    return 2 * point.bytes <= last.bytes;
  });
  return half != points.rend() && last.gb_per_s < level_within * half->gb_per_s;
}

// The time is taken to be a straight line between two sizes, as it is for a fixed cost and a rate.
double bytes_at_rate(const Point& low, const Point& high, double gb_per_s) {
  const auto excess = [&](const Point& point) {
    return point.seconds * (point.gb_per_s - gb_per_s);
  };
  return std::lerp(low.bytes, high.bytes, excess(low) / (excess(low) - excess(high)));
}

}  // namespace

std::vector<Series> series_of(const Record& record) {
  std::vector<Series> all;
  std::map<std::tuple<std::string, std::optional<std::string>, std::string>, std::size_t> index;
  for (const Result& result : record.results) {
    const auto figures = figures_of(result);
    if (!figures || !result.work) {
      continue;
    }
    const std::string name = series_name(*result.work);
    const auto [known, is_new] = index.try_emplace({result.device, result.peer, name}, all.size());
    if (is_new) {
      all.push_back({.device = &record.device(result.device), .peer = result.peer, .name = name});
    }
    all[known->second].points.push_back({.result = &result,
                                         .work = &*result.work,
                                         .bytes = static_cast<double>(result.work->bytes),
                                         .seconds = figures->seconds,
                                         .gb_per_s = figures->gb_per_s.value_or(0)});
  }
  for (Series& series : all) {
    std::ranges::sort(series.points, {}, &Point::bytes);
  }
  return all;
}

std::optional<SweepShape> shape_of(const Series& series) {
  const std::vector<Point>& points = series.points;
  if (points.size() < fewest_sizes_to_fit || points.front().gb_per_s == 0 ||
      points.front().work->benchmark == Benchmark::reread) {
    return std::nullopt;
  }
  SweepShape shape{
      .plateau_gb_per_s = points.back().gb_per_s,
      .is_level = is_level(points),
      .is_in_cache = fits_in_cache(*points.back().work, series.device->cache_bytes) == true};
  const double half = shape.plateau_gb_per_s / 2;
  const auto reached =
      std::ranges::find_if(points, [&](const Point& point) { return point.gb_per_s >= half; });
  if (reached != points.begin()) {
    shape.half_bytes = bytes_at_rate(*(reached - 1), *reached, half);
    // The smallest size's time, less what its bytes take at the slope up to the largest.
    const Point& first = points.front();
    const Point& last = points.back();
    const double slope = (last.seconds - first.seconds) / (last.bytes - first.bytes);
    shape.fixed_seconds = first.seconds - (std::max(slope, 0.0) * first.bytes);
  }
  return shape;
}

}  // namespace gpubench
