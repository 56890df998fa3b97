#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/names.hpp"

namespace gpubench {

enum class Benchmark : std::uint8_t { h2d, d2h, d2d, square };
constexpr auto enum_names(Benchmark /*tag*/) {
  return names("h2d", "d2h", "d2d", "square");
}

enum class Method : std::uint8_t { api, tuned, scalar, naive };
constexpr auto enum_names(Method /*tag*/) {
  return names("api", "tuned", "scalar", "naive");
}

enum class Memory : std::uint8_t { pinned, pageable };
constexpr auto enum_names(Memory /*tag*/) {
  return names("pinned", "pageable");
}

enum class ElementType : std::uint8_t { f32, f64, c64 };
constexpr auto enum_names(ElementType /*tag*/) {
  return names("f32", "f64", "c64");
}

enum class Wait : std::uint8_t { batch, each };
constexpr auto enum_names(Wait /*tag*/) {
  return names("batch", "each");
}

enum class Clock : std::uint8_t { host, device };
constexpr auto enum_names(Clock /*tag*/) {
  return names("host", "device");
}

constexpr std::size_t element_bytes(ElementType type) {
  return type == ElementType::f32 ? 4 : 8;
}

// One piece of work, whatever the device. An axis that does not apply to the benchmark is null.
struct Case {
  Benchmark benchmark{};
  std::optional<Memory> memory;
  std::optional<Method> method;
  std::optional<ElementType> type;
  std::uint64_t bytes = 0;
  Wait wait = Wait::batch;
  Clock clock = Clock::host;

  bool operator==(const Case&) const = default;
};

// "h2d/pinned/api/256MiB"
std::string case_name(const Case& work);

// Throws InputError.
Benchmark parse_benchmark(std::string_view text);

std::uint64_t traffic_bytes(const Case& work);

// The memory that the case's buffers take.
struct Footprint {
  std::uint64_t host_bytes = 0;
  std::uint64_t device_bytes = 0;
};
Footprint footprint(const Case& work);

// Null for a transfer, and where the size of the cache is not known.
std::optional<bool> fits_in_cache(const Case& work, std::optional<std::uint64_t> cache_bytes);

}  // namespace gpubench
