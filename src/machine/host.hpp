#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "machine/system_files.hpp"

namespace gpubench {

struct HostInfo {
  std::string name;
  std::optional<std::string> cpu;
  std::string os;
};

HostInfo describe_host(const SystemFiles& files);

// All last-level caches together.
std::optional<std::uint64_t> cpu_cache_bytes(const SystemFiles& files);

// "580.178.04", if NVIDIA's kernel module is loaded.
std::optional<std::string> nvidia_driver_version(const SystemFiles& files);

}  // namespace gpubench
