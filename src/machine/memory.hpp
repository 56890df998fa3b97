#pragma once

#include <cstdint>
#include <optional>

#include "machine/system_files.hpp"

namespace gpubench {

std::optional<std::uint64_t> total_memory_bytes(const SystemFiles& files);

// What this process can still take without swapping or being killed: the least that the machine,
// its cgroups (v1 or v2, parents included) and its address-space limit leave.
std::optional<std::uint64_t> free_memory_bytes(const SystemFiles& files);

}  // namespace gpubench
