#pragma once

#include "compat/bandwidth_test/flags.hpp"
#include "model/record.hpp"

// The output of NVIDIA's bandwidthTest, which scripts parse to the last tab.
namespace gpubench {

inline constexpr std::string_view bandwidth_test_opening = "[CUDA Bandwidth Test] - Starting...\n";

// A direction, as a table's heading and a CSV line call it.
struct BandwidthTestDirection {
  Benchmark benchmark;
  std::string_view heading;
  std::string_view code;
};
inline constexpr std::array<BandwidthTestDirection, 3> bandwidth_test_directions{
    {{Benchmark::h2d, "Host to Device", "H2D"},
     {Benchmark::d2h, "Device to Host", "D2H"},
     {Benchmark::d2d, "Device to Device", "D2D"}}};

// What lies between the opening and the closing, up to the first table that lacks a figure. So as
// a run goes on, the text only grows at its end.
std::string bandwidth_test_text(const BandwidthTestRequest& request, const Record& record);

std::string bandwidth_test_closing(bool has_passed);

}  // namespace gpubench
