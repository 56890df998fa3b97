#pragma once

#include "report/report.hpp"
#include "support/cases.hpp"

namespace gpubench::test {

inline constexpr std::uint64_t large = 256ULL << 20U;
inline constexpr double pinned_seconds = 0.005;
inline constexpr double d2d_seconds = 0.0002;

// A healthy H100.
DeviceInfo gpu(const std::string& host, std::size_t index, const std::string& backend = "cuda");

// In three rounds that differ by 0.1%.
Result measured(const std::string& device, const Case& work, double seconds);

// A complete report in which each GPU has a pinned h2d and a d2d, in that order.
Report healthy_report(const std::string& host, std::size_t gpus = 1);

// With a p2p row for every ordered pair.
Report with_peer_copies(Report report);

void slow_down(Result& result, double factor);
void fail(Result& result, Status status = Status::failed);
// Takes its rows too, and renumbers the later ones as an API would.
void remove_gpu(Report& report, std::size_t index);

// A file of tests/data, cut into reports of three consecutive rounds.
std::vector<Report> recorded_reports(const std::string& file);

}  // namespace gpubench::test
