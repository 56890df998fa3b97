#include "device/capabilities.hpp"

#include <fmt/format.h>

#include "device/errors.hpp"

namespace gpubench {
namespace {

struct Need {
  Feature feature;
  bool is_needed;
  const char* reason_if_lacking;
};

void require_features(const std::set<Feature>& features, const Case& work) {
  using enum Feature;
  const bool is_pageable = work.memory == Memory::pageable;
  const bool uses_device_clock = work.clock == Clock::device;
  const auto needs = std::to_array<Need>({
      {device_clock, uses_device_clock,
       "this device has no clock that the API reads; use --clock host"},
      {device_clock_for_pageable_memory, uses_device_clock && is_pageable,
       "the API's events miss part of a pageable copy; use --clock host"},
      {kernel_on_host_memory, kernel_touches_host(work),
       "this back end cannot give a kernel the host's own memory"},
      {kernel_on_pageable_memory, kernel_touches_host(work) && is_pageable,
       "a kernel on this device cannot reach pageable memory where it lies"},
      {bulk_copy_engine, uses_bulk_copy(work),
       "the bulk copy engine needs CUDA and a GPU of compute capability 9.0 (Hopper) or later"},
      {kernel_on_peer_memory, has_peer(work) && !uses_copy_call(work),
       "a kernel needs direct peer access, which these GPUs do not have"},
      {overlap, overlaps_transfers(work),
       "this back end copies within the call, so two copies cannot overlap"},
      {overlap, work.queues > 1, "this back end copies within the call, and so has no queues"},
      {overlap_of_pageable_memory, overlaps_transfers(work) && is_pageable,
       "pageable memory is copied within the call, so two copies cannot overlap"},
      {uncached_loads, work.benchmark == Benchmark::chase && crosses_a_link(work),
       "this back end has no load that is sure to pass the GPU's caches"},
  });
  for (const Need& need : needs) {
    if (need.is_needed && !features.contains(need.feature)) {
      throw Unsupported(need.reason_if_lacking);
    }
  }
}

}  // namespace

Capabilities basic_capabilities() {
  using enum Benchmark;
  using enum Method;
  return {.benchmarks = {h2d, d2h, duplex, d2d, square, read, write, round_trip, launch, chase},
          .methods = {api, kernel, tuned, naive, serial, pipelined, zero_copy},
          .memories = {Memory::pageable, Memory::device},
          .types = {ElementType::f32, ElementType::c64}};
}

void require_support(const Capabilities& capabilities, const Case& work) {
  if (!capabilities.benchmarks.contains(work.benchmark)) {
    throw Unsupported(fmt::format("this back end cannot run {}", name_of(work.benchmark)));
  }
  // Before the kind of memory, whose remedy would be of no use without them.
  require_features(capabilities.features, work);
  if (work.memory && !capabilities.memories.contains(*work.memory)) {
    throw Unsupported(fmt::format(
        "this back end has no {} memory for this device; use --memory {}", name_of(*work.memory),
        capabilities.memories.contains(Memory::pinned) ? "pinned" : "pageable"));
  }
  if (work.method && !capabilities.methods.contains(*work.method)) {
    throw Unsupported(fmt::format("this back end has no method {}", name_of(*work.method)));
  }
  if (work.type && !capabilities.types.contains(*work.type)) {
    throw Unsupported(fmt::format("the device cannot compute in {}", name_of(*work.type)));
  }
}

}  // namespace gpubench
