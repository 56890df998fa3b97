#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/record.hpp"

namespace gpubench {

// One device's results for one copy in pieces, by the way to move them and the size of a piece.
struct PieceStudy {
  struct Way {
    // "batch", "api on 4 queues", "rows"
    std::string name;
    // Rows must lie evenly apart, so they are no choice for pieces that lie anywhere.
    bool is_of_rows = false;
    // Null where the case has no figure.
    std::map<std::uint64_t, std::optional<double>> gb_per_s_by_piece;

    [[nodiscard]] std::optional<double> gb_per_s(std::uint64_t piece) const;
  };

  const DeviceInfo* device = nullptr;
  // "h2d/pinned/64MiB"
  std::string name;
  std::vector<Way> ways;
  std::vector<const Result*> results;
  // Of the same bytes by one plain call.
  std::optional<double> whole_gb_per_s;

  [[nodiscard]] std::set<std::uint64_t> pieces() const;
  // The fastest way to move shuffled pieces of that size, and then those that are level with it.
  // None unless two ways have a figure.
  [[nodiscard]] std::vector<std::string> winners(std::uint64_t piece) const;

  // How plain calls, one for each piece on one queue, stand against one whole copy; or without
  // that, against the fastest way at each size.
  struct PlainCalls {
    // From this size on they reach good_enough_percent of it. Null if not even at the largest.
    std::optional<std::uint64_t> good_from;
    std::uint64_t smallest = 0;
    std::uint64_t largest = 0;
  };
  // Null if there is nothing to hold them against.
  [[nodiscard]] std::optional<PlainCalls> plain_calls() const;
};

inline constexpr double good_enough_percent = 90;

// Those with two figures or more. They point into the record.
std::vector<PieceStudy> piece_studies(const Record& record);

std::set<const Result*> results_in(std::span<const PieceStudy> studies);

}  // namespace gpubench
