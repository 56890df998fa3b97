#pragma once

#include <span>

#include "core/case.hpp"

namespace gpubench {

struct BenchmarkTraits {
  Benchmark benchmark;
  std::string_view summary;
  std::uint64_t default_bytes;
  unsigned traffic_factor;
  unsigned host_buffers;
  unsigned device_buffers;
  // The default comes first; an empty list means that the axis does not apply.
  std::span<const Method> methods;
  std::span<const Memory> memories;
  std::span<const ElementType> types;

  [[nodiscard]] bool stays_on_device() const { return host_buffers == 0; }
};

std::span<const BenchmarkTraits> benchmarks();
const BenchmarkTraits& traits_of(Benchmark benchmark);

}  // namespace gpubench
