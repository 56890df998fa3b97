#pragma once

#include <map>
#include <vector>

#include "model/record.hpp"
#include "output/formats/document.hpp"

namespace gpubench {

// One case between the devices of one back end. It points into the record.
struct PeerMatrix {
  std::string title;
  std::vector<std::string> ids;
  std::map<std::pair<std::string, std::string>, const Result*> cells;

  // Null if there is no such row.
  [[nodiscard]] const Result* at(const std::string& from, const std::string& to) const;
};

// Those that have a figure.
std::vector<PeerMatrix> peer_matrices(const Record& record);

// Sources down, destinations across.
Section section_of(const PeerMatrix& matrix);

}  // namespace gpubench
