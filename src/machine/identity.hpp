#pragma once

#include "machine/system_files.hpp"
#include "model/discovery.hpp"

// For APIs that do not say what their devices are.
namespace gpubench {

DeviceInfo describe_cpu(const SystemFiles& files);

// Null unless NVIDIA's driver knows the pointer as a card's memory.
std::optional<DeviceInfo> describe_cuda_card_holding(const void* pointer,
                                                     const std::string& driver = "libcuda.so.1");

}  // namespace gpubench
