#include "output/sweeps.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/tolerance.hpp"
#include "base/statistics.hpp"
#include "model/limits.hpp"
#include "output/html/chart.hpp"
#include "output/html/parts.hpp"

namespace gpubench::html {
namespace {

constexpr std::size_t most_lines_with_names = 6;
constexpr std::size_t most_slow_lines_named = 6;
constexpr std::size_t most_points_with_dots = 40;

enum class Role : std::uint8_t { by_itself, in_a_group, behind };

struct Curve {
  std::string label;
  Series series;
  // Its entry in the legend, which other lines of its model may share.
  std::string legend;
  Role role{};
};

std::string kind_of(const Curve& curve) {
  return fmt::format("{}, {}", curve.series.device->name, curve.series.device->backend);
}

// With many lines, those of one model and API share a colour, and the slow ones share another.
void group_by_model(std::vector<Curve>& curves) {
  const auto seconds_per_byte = [](const Curve& curve) {
    return curve.series.points.back().seconds / curve.series.points.back().bytes;
  };
  std::map<std::string, std::vector<double>> paces;
  for (const Curve& curve : curves) {
    paces[kind_of(curve)].push_back(seconds_per_byte(curve));
  }
  std::map<std::string, double> usual;
  for (const auto& [kind, values] : paces) {
    usual[kind] = low_median(values);
  }
  std::vector<std::string> slow_labels;
  for (Curve& curve : curves) {
    const double tolerance =
        default_tolerance(*curve.series.points.back().work, curve.series.device->kind);
    const double lag = seconds_per_byte(curve) / usual.at(kind_of(curve));
    curve.role = std::log(lag) > log_slowdown(2 * tolerance) ? Role::behind : Role::in_a_group;
    if (curve.role == Role::behind) {
      slow_labels.push_back(curve.label);
    }
  }
  const std::string behind =
      "Slower than others of their model: " + listed(slow_labels, most_slow_lines_named);
  for (Curve& curve : curves) {
    curve.legend = curve.role == Role::behind ? behind : kind_of(curve);
  }
  std::ranges::stable_sort(curves, {}, &Curve::role);
}

// That of all the lines, if they have the same.
std::optional<double> common_limit(std::span<const Curve> curves) {
  std::set<double> limits;
  for (const Curve& curve : curves) {
    limits.insert(
        limit_gb_per_s(*curve.series.points.back().work, *curve.series.device).value_or(0));
  }
  return limits.size() == 1 && *limits.begin() > 0 ? std::optional{*limits.begin()} : std::nullopt;
}

std::string card(const std::string& name, std::vector<Curve>& curves, Palette& palette) {
  Grid shapes = sweep_grid("device");
  for (const Curve& curve : curves) {
    add_sweep(shapes, curve.label, curve.series);
  }
  if (curves.size() > most_lines_with_names) {
    group_by_model(curves);
  }
  Chart rates{.title = "Bandwidth, GB/s", .limit = common_limit(curves)};
  const bool is_queued = curves.front().series.points.front().work->wait == Wait::batch;
  Chart times{.title = is_queued ? "Latency per operation, in a queue" : "Latency, with the wait",
              .quantity = Chart::Quantity::seconds};
  std::string legend;
  std::set<std::string> in_legend;
  for (const Curve& curve : curves) {
    const std::string style =
        curve.role == Role::behind ? "behind" : palette.style_of(curve.legend);
    const Chart::Line blank{.label = curve.label,
                            .style = style + (curve.role == Role::in_a_group ? " crowd" : ""),
                            .has_dots = curve.role == Role::by_itself &&
                                        curve.series.points.size() <= most_points_with_dots};
    rates.lines.push_back(blank);
    times.lines.push_back(blank);
    for (const Series::Point& point : curve.series.points) {
      rates.lines.back().points.emplace_back(point.bytes, point.gb_per_s);
      times.lines.back().points.emplace_back(point.bytes, point.seconds);
    }
    if (in_legend.insert(curve.legend).second) {
      legend += legend_entry(style, curve.legend);
    }
  }
  const bool has_rates = std::ranges::all_of(
      curves, [](const Curve& curve) { return curve.series.points.front().gb_per_s > 0; });
  return fmt::format(
      "<div class=\"card\"><h3>{}</h3><div class=\"legend\">{}</div>\n"
      "<div class=\"charts\">{}{}</div>\n{}</div>\n",
      xml_text(name), legend, has_rates ? to_svg(rates) : "", to_svg(times),
      shapes.rows.size() > most_lines_with_names
          ? folded("Fixed cost, plateau and half size of each", table(shapes))
          : table(shapes));
}

// Cases that differ only in their kind of memory share a chart, as far as its lines can be named.
Groups<Curve> with_memories_overlaid(Groups<Curve>& groups) {
  const auto family_of = [](const std::vector<Curve>& curves) {
    Case work = *curves.front().series.points.front().work;
    work.memory.reset();
    return series_name(work);
  };
  std::map<std::string, std::size_t> lines_by_family;
  for (const auto& [name, curves] : groups) {
    lines_by_family[family_of(curves)] += curves.size();
  }
  Groups<Curve> overlaid;
  for (auto& [name, curves] : groups) {
    const std::string family = family_of(curves);
    const std::size_t lines = lines_by_family.at(family);
    const bool is_shared = lines > curves.size() && lines <= most_lines_with_names;
    for (Curve& curve : curves) {
      if (const auto memory = curve.series.points.front().work->memory; memory && is_shared) {
        curve.legend = curve.label = fmt::format("{} {}", curve.label, name_of(*memory));
      }
      overlaid.add(is_shared ? family + ", by kind of memory" : name, std::move(curve));
    }
  }
  return overlaid;
}

}  // namespace

std::string sweeps(std::span<const Source> sources) {
  Groups<Curve> groups;
  for (const Source& source : sources) {
    for (const Series& series : series_of(source.report->record)) {
      const std::string label = with_peer(source.label(*series.device), series.peer);
      if (series.points.front().bytes > 0 &&
          series.points.front().bytes < series.points.back().bytes) {
        groups.add(series.name, {.label = label, .series = series, .legend = label});
      }
    }
  }
  Palette palette;
  std::string cards;
  for (auto& [name, curves] : with_memories_overlaid(groups)) {
    cards += card(name, curves, palette);
  }
  return section("By size",
                 "Both axes are logarithmic. Buffers are reused, so small sizes are served by the "
                 "caches.",
                 cards);
}

}  // namespace gpubench::html
