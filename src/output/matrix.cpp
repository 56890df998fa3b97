#include "output/matrix.hpp"

#include <fmt/format.h>

#include "output/numbers.hpp"

namespace gpubench {

const Result* PeerMatrix::at(const std::string& from, const std::string& to) const {
  const auto cell = cells.find({from, to});
  return cell == cells.end() ? nullptr : cell->second;
}

std::vector<PeerMatrix> peer_matrices(const Record& record) {
  std::vector<PeerMatrix> matrices;
  std::map<std::string, std::size_t> index_by_title;
  for (const Result& result : record.results) {
    if (!result.peer) {
      continue;
    }
    const std::string title =
        fmt::format("{}  {}", record.device(result.device).backend, result.name());
    const auto [known, is_new] = index_by_title.emplace(title, matrices.size());
    if (is_new) {
      matrices.push_back({.title = title});
    }
    matrices[known->second].cells[{result.device, *result.peer}] = &result;
  }
  std::erase_if(matrices, [](const PeerMatrix& matrix) {
    return std::ranges::none_of(matrix.cells,
                                [](const auto& cell) { return cell.second->status == Status::ok; });
  });
  for (PeerMatrix& matrix : matrices) {
    for (const DeviceInfo& device : record.devices) {
      if (std::ranges::any_of(matrix.cells, [id = device.id()](const auto& cell) {
            return cell.first.first == id || cell.first.second == id;
          })) {
        matrix.ids.push_back(device.id());
      }
    }
  }
  return matrices;
}

Section section_of(const PeerMatrix& matrix) {
  Section section{.title = matrix.title + ", GB/s", .grid = {.columns = {{.title = "from, to"}}}};
  for (const std::string& from : matrix.ids) {
    section.grid.columns.push_back({.title = from, .is_number = true});
    Grid::Row& row = section.grid.rows.emplace_back(Grid::Row{.cells = {from}});
    for (const std::string& to : matrix.ids) {
      const Result* const result = matrix.at(from, to);
      if (result == nullptr) {
        row.cells.emplace_back("-");
      } else if (const auto figures = figures_of(*result)) {
        const bool is_direct = figures->extras.direct_peer_access == true;
        row.cells.push_back((is_direct ? "" : "*") + figure_text(figures->gb_per_s.value_or(0)));
        if (!is_direct) {
          section.notes = {"A star marks a copy without direct peer access."};
        }
      } else {
        row.cells.emplace_back(name_of(result->status));
        row.is_alarming |= result->status == Status::failed;
      }
    }
  }
  return section;
}

}  // namespace gpubench
