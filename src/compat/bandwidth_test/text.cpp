#include "compat/bandwidth_test/text.hpp"

#include <fmt/format.h>

namespace gpubench {
namespace {

// GB/s by size, added up over the devices.
using Rates = std::map<std::uint64_t, double>;

std::string heading_of(const BandwidthTestRequest& request, const Record& record) {
  std::string text =
      request.device ? ""
                     : "\n!!!!!Cumulative Bandwidth to be computed from all the devices !!!!!!\n\n";
  text += "Running on...\n\n";
  for (const DeviceInfo& device : record.devices) {
    text += fmt::format(" Device {}: {}\n", device.index, printable(device.name));
  }
  constexpr auto modes = names("Quick", "Range", "Shmoo");
  return text + fmt::format(" {} Mode\n\n", modes.at(static_cast<std::size_t>(request.mode)));
}

std::string table_of(const BandwidthTestRequest& request, const BandwidthTestDirection& direction,
                     const Rates& rates, std::size_t devices) {
  // The original ends its line about write-combining without a newline.
  std::string text = fmt::format(
      " {} Bandwidth, {} Device(s)\n {} Memory Transfers\n{}"
      "   Transfer Size (Bytes)\tBandwidth(GB/s)\n",
      direction.heading, devices, request.is_pageable ? "PAGEABLE" : "PINNED",
      request.is_write_combined ? " Write-Combined Memory Writes are Enabled" : "");
  for (const auto& [bytes, rate] : rates) {
    text += fmt::format("   {}\t\t\t{}{:.1f}\n", bytes, bytes < 10'000 ? "\t" : "", rate);
  }
  return text + "\n";
}

std::string csv_of(const BandwidthTestRequest& request, const BandwidthTestDirection& direction,
                   const Rates& rates, std::size_t devices) {
  std::string name{direction.code};
  if (direction.benchmark != Benchmark::d2d) {
    name += request.is_pageable ? "-Paged" : "-Pinned";
    name += request.is_write_combined && !request.is_pageable ? "-WriteCombined" : "";
  }
  std::string text;
  for (const auto& [bytes, rate] : rates) {
    // The original prints the size divided by the rate. A copy on the device counts its bytes
    // twice, so that is half its real time.
    text += fmt::format(
        "bandwidthTest-{}, Bandwidth = {:.1f} GB/s, Time = {:.5f} s, Size = {} bytes, "
        "NumDevsUsed = {}\n",
        name, rate, static_cast<double>(bytes) / (rate * 1e9), bytes, devices);
  }
  return text;
}

}  // namespace

std::string bandwidth_test_text(const BandwidthTestRequest& request, const Record& record) {
  if (record.devices.empty()) {
    return "";
  }
  const bool has_dots = request.mode == BandwidthTestMode::shmoo;
  const std::size_t devices = record.devices.size();
  std::string text = heading_of(request, record);
  for (const BandwidthTestDirection& direction : bandwidth_test_directions) {
    if (!contains(request.directions, direction.benchmark)) {
      continue;
    }
    Rates rates;
    std::size_t measured = 0;
    for (const Result& result : record.results) {
      if (result.work.value().benchmark != direction.benchmark) {
        continue;
      }
      if (const auto figures = figures_of(result)) {
        rates[result.work.value().bytes] += figures->gb_per_s.value_or(0);
        ++measured;
      }
    }
    text.append(has_dots ? measured : 0, '.');
    if (measured < devices * request.sizes.size()) {
      break;
    }
    text += has_dots ? "\n" : "";
    text += (request.is_csv ? csv_of : table_of)(request, direction, rates, devices);
  }
  return text;
}

std::string bandwidth_test_closing(bool has_passed) {
  return fmt::format(
      "Result = {}\n\nNOTE: Measured by gpubench, which verifies the data that it copies.\n",
      has_passed ? "PASS" : "FAIL");
}

}  // namespace gpubench
