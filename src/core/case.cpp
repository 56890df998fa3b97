#include "core/case.hpp"

#include <fmt/format.h>

#include "core/axes.hpp"
#include "core/benchmarks.hpp"
#include "core/size.hpp"

namespace gpubench {

std::string case_name(const Case& work) {
  std::string name{name_of(work.benchmark)};
  std::string after_size;
  for (const Axis& axis : axes()) {
    const auto value = axis.get(work);
    if (value && axis.always_in_case_name) {
      name += fmt::format("/{}", *value);
    } else if (value && *value != axis.choices(work.benchmark).front()) {
      after_size += fmt::format("/{}={}", axis.name, *value);
    }
  }
  return fmt::format("{}/{}{}", name, exact_size(work.bytes), after_size);
}

Benchmark parse_benchmark(std::string_view text) {
  return parse_name<Benchmark>("benchmark", text);
}

std::uint64_t traffic_bytes(const Case& work) {
  return work.bytes * traits_of(work.benchmark).traffic_factor;
}

Footprint footprint(const Case& work) {
  const BenchmarkTraits& traits = traits_of(work.benchmark);
  return {.host_bytes = work.bytes * traits.host_buffers,
          .device_bytes = work.bytes * traits.device_buffers};
}

std::optional<bool> fits_in_cache(const Case& work, std::optional<std::uint64_t> cache_bytes) {
  if (!cache_bytes || !traits_of(work.benchmark).stays_on_device()) {
    return std::nullopt;
  }
  return footprint(work).device_bytes <= *cache_bytes;
}

}  // namespace gpubench
