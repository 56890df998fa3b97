#pragma once

#include <span>

#include "model/case.hpp"

namespace gpubench {

struct BenchmarkTraits {
  Benchmark benchmark;
  // 0 if it has no size.
  std::uint64_t default_bytes;
  unsigned traffic_factor;
  unsigned host_buffers;
  // On each device.
  unsigned device_buffers;
  // The default comes first; an empty list means that the axis does not apply.
  std::span<const Method> methods;
  std::span<const Memory> memories;
  std::span<const ElementType> types;
  std::span<const Wait> waits;
  std::string_view summary;
};

std::span<const BenchmarkTraits> benchmarks();
const BenchmarkTraits& traits_of(Benchmark benchmark);

}  // namespace gpubench
