#pragma once

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "machine/system_files.hpp"
#include "model/case.hpp"
#include "model/discovery.hpp"
#include "model/job.hpp"

namespace gpubench::test {

inline Case transfer(Benchmark benchmark, std::uint64_t bytes, Memory memory = Memory::pinned,
                     Method method = Method::api) {
  return {.benchmark = benchmark, .memory = memory, .method = method, .bytes = bytes};
}

inline Case d2d(std::uint64_t bytes) {
  return {.benchmark = Benchmark::d2d, .method = Method::api, .bytes = bytes};
}

// Of h2d, d2h or d2d: so many pieces, or rows if there is a pitch.
inline Case in_pieces(Benchmark benchmark, Method method, std::uint64_t count, std::uint64_t piece,
                      std::uint64_t pitch = 0) {
  return {.benchmark = benchmark,
          .memory = benchmark == Benchmark::d2d ? std::nullopt : std::optional{Memory::pinned},
          .method = method,
          .bytes = count * piece,
          .piece = piece,
          .pitch = pitch};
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

// Every benchmark that moves data, by every method that has a way of its own to do it.
inline std::vector<Case> cases_that_move(std::uint64_t bytes) {
  using enum Benchmark;
  std::vector<Case> cases{gpubench::test::square(bytes),
                          {.benchmark = read, .bytes = bytes},
                          {.benchmark = write, .bytes = bytes}};
  for (const Method method : {Method::api, Method::kernel}) {
    for (const Benchmark benchmark : {h2d, d2h, duplex}) {
      cases.push_back(transfer(benchmark, bytes, Memory::pinned, method));
    }
    for (const Benchmark benchmark : {d2d, p2p, p2p_duplex}) {
      cases.push_back({.benchmark = benchmark, .method = method, .bytes = bytes});
    }
  }
  for (const Benchmark benchmark : {h2d, d2h}) {
    cases.push_back(transfer(benchmark, bytes, Memory::pageable));
    cases.push_back(transfer(benchmark, bytes, Memory::pageable, Method::staged));
  }
  for (const Method method : {Method::serial, Method::pipelined, Method::zero_copy}) {
    cases.push_back(gpubench::test::round_trip(bytes, method));
  }
  return cases;
}

// One device; or a source and its peer; or, with `together`, a flow on each.
inline Job job_of(const Case& work, const std::vector<std::size_t>& devices = {0}) {
  Job job{.devices = devices};
  if (has_peer(work)) {
    job.flows = {{.device = 0, .peer = 1, .work = work}};
  }
  for (std::size_t place = 0; !has_peer(work) && place < devices.size(); ++place) {
    job.flows.push_back({.device = place, .work = work});
  }
  return job;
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
