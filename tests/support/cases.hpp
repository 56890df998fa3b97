#pragma once

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "machine/system_files.hpp"
#include "model/case.hpp"
#include "model/discovery.hpp"

namespace gpubench::test {

inline Case transfer(Benchmark benchmark, std::uint64_t bytes, Memory memory = Memory::pinned,
                     Method method = Method::api) {
  return {.benchmark = benchmark, .memory = memory, .method = method, .bytes = bytes};
}

inline Case d2d(std::uint64_t bytes) {
  return {.benchmark = Benchmark::d2d, .method = Method::api, .bytes = bytes};
}

inline Case square(std::uint64_t bytes, ElementType type = ElementType::f32,
                   Method method = Method::tuned) {
  return {.benchmark = Benchmark::square, .method = method, .type = type, .bytes = bytes};
}

inline Case round_trip(std::uint64_t bytes, Method method) {
  Case work = transfer(Benchmark::round_trip, bytes, Memory::pinned, method);
  work.type = ElementType::f32;
  return work;
}

inline Case chase(std::uint64_t bytes, Memory memory) {
  return {.benchmark = Benchmark::chase, .memory = memory, .bytes = bytes};
}

inline auto is_refused_with(const std::string& text) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
}

// GPUBENCH_TEST_REQUIRE lists the devices, like "opencl:cpu,cuda:gpu", whose absence fails a test
// that would otherwise be skipped.
inline bool is_required(const std::string& device) {
  return contains(split(environment_variable("GPUBENCH_TEST_REQUIRE").value_or(""), ','), device);
}

}  // namespace gpubench::test
