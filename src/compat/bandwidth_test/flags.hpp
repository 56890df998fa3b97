#pragma once

#include <filesystem>

#include "spec/spec.hpp"

// The command line of NVIDIA's bandwidthTest.
namespace gpubench {

enum class BandwidthTestMode : std::uint8_t { quick, range, shmoo };
constexpr auto enum_names(BandwidthTestMode /*tag*/) {
  return names("quick", "range", "shmoo");
}

struct BandwidthTestRequest {
  std::string backend = "cuda";
  // Null for all.
  std::optional<std::uint64_t> device = 0;
  BandwidthTestMode mode{};
  Sizes sizes;
  // Of h2d, d2h and d2d, in that order.
  std::vector<Benchmark> directions;
  bool is_pageable = false;
  bool is_write_combined = false;
  bool is_csv = false;
  std::optional<std::filesystem::path> output;
  // About arguments that NVIDIA's bandwidthTest ignores without a word.
  std::vector<std::string> warnings;
};

bool asks_for_help(std::span<const std::string> arguments);
std::string_view bandwidth_test_help();

// Throws InputError.
BandwidthTestRequest parse_bandwidth_test_flags(std::span<const std::string> arguments);

Spec spec_of(const BandwidthTestRequest& request);

}  // namespace gpubench
