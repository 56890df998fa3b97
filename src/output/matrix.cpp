#include "output/matrix.hpp"

#include <fmt/format.h>

#include <map>

#include "output/numbers.hpp"

namespace gpubench {
namespace {

struct Matrix {
  std::string title;
  std::map<std::pair<std::string, std::string>, const Result*> cells;
  bool has_a_figure = false;
};

std::vector<Matrix> collect(const Record& record) {
  std::vector<Matrix> matrices;
  std::map<std::string, std::size_t> index_by_title;
  for (const Result& result : record.results) {
    if (!result.peer) {
      continue;
    }
    const std::string title =
        fmt::format("{}  {}", record.device(result.device).backend, result.name());
    const auto [known, is_new] = index_by_title.emplace(title, matrices.size());
    Matrix& matrix =
        is_new ? matrices.emplace_back(Matrix{.title = title}) : matrices[known->second];
    matrix.cells[{result.device, *result.peer}] = &result;
    matrix.has_a_figure |= result.status == Status::ok;
  }
  return matrices;
}

Section section_of(const Matrix& matrix, const Record& record) {
  std::vector<std::string> ids;
  for (const DeviceInfo& device : record.devices) {
    if (std::ranges::any_of(matrix.cells, [id = device.id()](const auto& cell) {
          return cell.first.first == id;
        })) {
      ids.push_back(device.id());
    }
  }
  Section section{.title = matrix.title + ", GB/s", .grid = {.columns = {{.title = "from, to"}}}};
  for (const std::string& from : ids) {
    section.grid.columns.push_back({.title = from, .is_number = true});
    Grid::Row& row = section.grid.rows.emplace_back(Grid::Row{.cells = {from}});
    for (const std::string& to : ids) {
      const auto cell = matrix.cells.find({from, to});
      if (cell == matrix.cells.end()) {
        row.cells.emplace_back("-");
      } else if (const auto figures = figures_of(*cell->second)) {
        const bool is_direct = figures->extras.direct_peer_access == true;
        row.cells.push_back((is_direct ? "" : "*") + figure_text(figures->gb_per_s.value_or(0)));
        if (!is_direct) {
          section.notes = {"A star marks a copy without direct peer access."};
        }
      } else {
        row.cells.emplace_back(name_of(cell->second->status));
        row.is_alarming |= cell->second->status == Status::failed;
      }
    }
  }
  return section;
}

}  // namespace

std::vector<Section> peer_matrices(const Record& record) {
  std::vector<Section> sections;
  for (const Matrix& matrix : collect(record)) {
    if (matrix.has_a_figure) {
      sections.push_back(section_of(matrix, record));
    }
  }
  return sections;
}

}  // namespace gpubench
