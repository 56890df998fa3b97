#include "output/sweeps.hpp"

#include "base/size.hpp"
#include "output/numbers.hpp"

namespace gpubench {

Grid sweep_grid(std::string first_title) {
  return {.columns = {{.title = std::move(first_title)},
                      {.title = "fixed cost", .is_number = true},
                      {.title = "plateau", .is_number = true},
                      {.title = "half of it at", .is_number = true}}};
}

void add_sweep(Grid& grid, std::string name, const Series& series) {
  const auto shape = shape_of(series);
  if (!shape) {
    return;
  }
  const auto size_text = [](double bytes) {
    return rounded_size(static_cast<std::uint64_t>(bytes));
  };
  const std::string bound = shape->is_level || shape->is_in_cache ? "" : "over ";
  std::string half = shape->is_level ? "under " + size_text(series.points.front().bytes) : "-";
  if (shape->half_bytes) {
    half = bound + size_text(*shape->half_bytes);
  }
  grid.rows.push_back(
      {.cells = {std::move(name), shape->fixed_seconds ? duration_text(*shape->fixed_seconds) : "-",
                 bound + figure_text(shape->plateau_gb_per_s) + " GB/s" +
                     (shape->is_in_cache ? " in the cache" : ""),
                 half}});
}

}  // namespace gpubench
