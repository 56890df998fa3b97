#include "model/case.hpp"

#include <fmt/format.h>

#include "base/size.hpp"
#include "model/axes.hpp"
#include "model/benchmarks.hpp"

namespace gpubench {

std::string case_name(const Case& work) {
  std::string name{name_of(work.benchmark)};
  std::string after_size;
  for (const Axis& axis : axes()) {
    const auto value = axis.get(work);
    if (value && axis.always_in_case_name) {
      name.append("/").append(*value);
    } else if (value && *value != axis.choices(work.benchmark).front()) {
      after_size += fmt::format("/{}={}", axis.name, *value);
    }
  }
  if (work.hosts > 1) {
    after_size += fmt::format("/hosts={}", work.hosts);
  }
  if (work.step > 1) {
    after_size += fmt::format("/step={}", work.step);
  }
  return name + (work.bytes == 0 ? "" : "/" + exact_size(work.bytes)) + after_size;
}

std::string series_name(Case work) {
  work.bytes = 0;
  return case_name(work);
}

Benchmark parse_benchmark(std::string_view text) {
  return parse_name<Benchmark>("benchmark", text);
}

std::uint64_t default_bytes(const Case& work) {
  if (work.benchmark == Benchmark::chase && crosses_a_link(work)) {
    return 2 * mib;
  }
  if (work.piece > 0) {
    const std::uint64_t pieces =
        std::min({64 * mib / work.piece, gib / share_unit(work), most_pieces});
    return std::max(pieces, work.queues) * work.piece;
  }
  return traits_of(work.benchmark).default_bytes;
}

std::uint64_t size_unit(const Case& work) {
  if (work.benchmark == Benchmark::chase) {
    return chase_stride;
  }
  if (work.benchmark == Benchmark::reread) {
    return 16;
  }
  if (work.piece > 0) {
    return work.piece;
  }
  if (work.benchmark == Benchmark::all_reduce) {
    return element_bytes(ElementType::f32);
  }
  return work.type ? element_bytes(*work.type) : 1;
}

std::uint64_t traffic_bytes(const Case& work) {
  return work.bytes * traits_of(work.benchmark).traffic_factor * passes_of(work);
}

std::uint64_t buffer_bytes(const Case& work) {
  return work.pitch > 0 && work.piece > 0 ? work.bytes / work.piece * work.pitch : work.bytes;
}

// An even number of passes would shift an error in the top bits out of the checksum.
std::uint64_t passes_of(const Case& work) {
  return work.benchmark == Benchmark::reread && work.bytes > 0 ? (gib / work.bytes) | 1U : 1;
}

std::uint64_t share_unit(const Case& work) {
  constexpr std::uint64_t aligned_block = 256;
  return work.piece > 0 ? std::max(work.piece, work.pitch) : aligned_block;
}

bool has_host_buffer(const Case& work) {
  return work.memory && work.memory != Memory::device && work.memory != Memory::peer;
}

bool has_peer(const Case& work) {
  return work.benchmark == Benchmark::p2p || work.benchmark == Benchmark::p2p_duplex ||
         work.memory == Memory::peer;
}

bool is_collective(const Case& work) {
  using enum Benchmark;
  return contains(std::array{all_reduce, all_gather, all_to_all, send_recv}, work.benchmark);
}

double bus_factor(Benchmark collective, std::size_t ranks) {
  // The share of the buffer that belongs to the other ranks.
  const double remote = 1 - (1 / static_cast<double>(ranks));
  if (collective == Benchmark::send_recv) {
    return 1;
  }
  return collective == Benchmark::all_reduce ? 2 * remote : remote;
}

bool is_duplex(const Case& work) {
  return work.benchmark == Benchmark::duplex || work.benchmark == Benchmark::p2p_duplex;
}

bool runs_beside_others(const Case& work) {
  return work.together || work.pattern != PeerPattern::pair;
}

bool needs_several_devices(const Case& work) {
  return has_peer(work) || work.together || (is_collective(work) && work.hosts == 1);
}

bool crosses_a_link(const Case& work) {
  return has_host_buffer(work) || has_peer(work) || is_collective(work);
}

bool uses_copy_call(const Case& work) {
  return work.method == Method::api || work.method == Method::api_read;
}

bool uses_bulk_copy(const Case& work) {
  return work.method == Method::tma || work.method == Method::tma_read;
}

bool is_done_by_destination(const Case& work) {
  return work.method == Method::api_read || work.method == Method::kernel ||
         work.method == Method::tma_read;
}

bool kernel_touches_host(const Case& work) {
  return has_host_buffer(work) &&
         (work.method == Method::kernel || work.method == Method::zero_copy ||
          work.benchmark == Benchmark::chase);
}

bool overlaps_transfers(const Case& work) {
  return work.benchmark == Benchmark::duplex || work.method == Method::pipelined;
}

Footprint footprint(const Case& work) {
  const BenchmarkTraits& traits = traits_of(work.benchmark);
  const bool is_all_on_host = work.method == Method::zero_copy ||
                              (work.benchmark == Benchmark::chase && has_host_buffer(work));
  const std::uint64_t bytes = buffer_bytes(work);
  return {.host_bytes = has_host_buffer(work) ? (bytes + work.offset) * traits.host_buffers : 0,
          .device_bytes = is_all_on_host ? 0 : bytes * traits.device_buffers};
}

Footprint working_set(Case work) {
  work.pitch = 0;
  return footprint(work);
}

std::optional<bool> fits_in_cache(const Case& work, std::optional<std::uint64_t> cache_bytes) {
  if (!cache_bytes || work.bytes == 0 || crosses_a_link(work)) {
    return std::nullopt;
  }
  return working_set(work).device_bytes <= *cache_bytes;
}

}  // namespace gpubench
