#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/discovery.hpp"

namespace gpubench {

// One --map: both sides are back ends ("cuda"), or both devices ("cuda:0").
struct Mapping {
  std::string from;
  std::string to;
};

// From flags like "cuda:0=opencl:0,cuda:1=opencl:1". Throws InputError.
std::vector<Mapping> parse_mappings(std::span<const std::string> flags);

bool is_named_by(const DeviceInfo& device, const std::string& side);

struct MatchRules {
  // If there are any, the other devices take no part.
  std::span<const Mapping> mappings;
  bool same_model_only = false;
};

// For each of the baseline's devices that takes part, by id, its counterpart; null if it has none.
std::map<std::string, const DeviceInfo*> match_devices(std::span<const DeviceInfo> baseline,
                                                       std::span<const DeviceInfo> fresh,
                                                       const MatchRules& rules);

}  // namespace gpubench
