#pragma once

#include "measure/workload_builder.hpp"

// One function for each benchmark, which serves every API.
namespace gpubench::build {

// copies.cpp
void h2d(WorkloadBuilder& builder);
void d2h(WorkloadBuilder& builder);
void duplex(WorkloadBuilder& builder);
void d2d(WorkloadBuilder& builder);
void p2p(WorkloadBuilder& builder);
void p2p_duplex(WorkloadBuilder& builder);

// squares.cpp
void square(WorkloadBuilder& builder);
void round_trip(WorkloadBuilder& builder);
// The case's size, unless it moves its buffers in pieces.
std::size_t piece_bytes_of(const Case& work);

// probes.cpp
void read(WorkloadBuilder& builder);
void write(WorkloadBuilder& builder);
void launch(WorkloadBuilder& builder);
void chase(WorkloadBuilder& builder);

}  // namespace gpubench::build
