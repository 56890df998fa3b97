#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "model/discovery.hpp"

// Turns what CUDA answered into a cause and a remedy. Versions are as CUDA gives them: 13000 is
// 13.0, and a driver of 0 is none.
namespace gpubench::cuda {

std::string version_text(int version);

bool has_driver(cudaError_t status, int driver_version);

// Why counting the devices gave none.
Problem diagnose_start(cudaError_t status, int driver_version, int runtime_version);

// Architectures are compute capabilities: 75 is 7.5.
std::optional<Problem> diagnose_architecture(int architecture, int oldest_built);

// Why a context could not be made.
Problem diagnose_context(cudaError_t status, int compute_mode);

}  // namespace gpubench::cuda
