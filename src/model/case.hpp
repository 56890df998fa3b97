#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/names.hpp"

namespace gpubench {

// clang-format off
enum class Benchmark : std::uint8_t {
  h2d, d2h, duplex, d2d, p2p, p2p_duplex, square, read, write, round_trip, launch, chase, reread,
  all_reduce, all_gather, all_to_all, send_recv
};
constexpr auto enum_names(Benchmark /*tag*/) {
  return names("h2d", "d2h", "duplex", "d2d", "p2p", "p2p_duplex", "square", "read", "write",
               "round_trip", "launch", "chase", "reread",
               "all_reduce", "all_gather", "all_to_all", "send_recv");
}

enum class Method : std::uint8_t {
  api, kernel, staged, kernel_write, api_read, tma, tma_read, batch,
  tuned, scalar, naive, serial, pipelined, zero_copy
};
constexpr auto enum_names(Method /*tag*/) {
  return names("api", "kernel", "staged", "kernel_write", "api_read", "tma", "tma_read", "batch",
               "tuned", "scalar", "naive", "serial", "pipelined", "zero_copy");
}

enum class Memory : std::uint8_t {
  pinned, pageable, registered, write_combined, huge_pages, device, peer
};
constexpr auto enum_names(Memory /*tag*/) {
  return names("pinned", "pageable", "registered", "write_combined", "huge_pages", "device",
               "peer");
}
// clang-format on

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

// Which copies between devices run at the same time.
enum class PeerPattern : std::uint8_t { pair, to_one, from_one, ring, all };
constexpr auto enum_names(PeerPattern /*tag*/) {
  return names("pair", "to_one", "from_one", "ring", "all");
}

constexpr std::size_t element_bytes(ElementType type) {
  return type == ElementType::f32 ? 4 : 8;
}

// From one link of `chase` to the next place that can hold one: a GPU's cache line.
inline constexpr std::size_t chase_stride = 128;

// One piece of work, whatever the device. An axis that does not apply to the benchmark is null.
struct Case {
  Benchmark benchmark{};
  std::optional<Memory> memory;
  std::optional<Method> method;
  std::optional<ElementType> type;
  // 0 for work without a buffer.
  std::uint64_t bytes = 0;
  Wait wait = Wait::batch;
  Clock clock = Clock::host;
  // "near", "any" or a node's number; in a spec also "each".
  std::string numa = "near";
  std::uint64_t offset = 0;
  bool together = false;
  PeerPattern pattern = PeerPattern::pair;
  // The buffer moves in pieces of so many bytes, or whole if that is 0.
  std::uint64_t piece = 0;
  // The pieces are rows that start so far apart. If that is 0, they come from shuffled places.
  std::uint64_t pitch = 0;
  std::uint64_t queues = 1;
  // The hosts that a collective spans, and the step of the run across them: 1 has all hosts, later
  // ones have pairs, and 0 is no such run. They are no axes, since no spec chooses them.
  std::uint64_t hosts = 1;
  unsigned step = 0;

  bool operator==(const Case&) const = default;
};

// "h2d/pinned/api/256MiB"
std::string case_name(const Case& work);
// The same without the size: "h2d/pinned/api".
std::string series_name(Case work);

// Throws InputError.
Benchmark parse_benchmark(std::string_view text);

std::uint64_t default_bytes(const Case& work);
// What `bytes` must be a multiple of.
std::uint64_t size_unit(const Case& work);
std::uint64_t traffic_bytes(const Case& work);
// What one buffer spans: the case's size, and the gap after each row.
std::uint64_t buffer_bytes(const Case& work);
// How often one operation of `reread` goes over its buffer; 1 for other work.
std::uint64_t passes_of(const Case& work);

// So many pieces are enough to time, and a call for each takes seconds.
inline constexpr std::uint64_t most_pieces = 1 << 20;
// Queues get whole units of a buffer: pieces, rows, or blocks that keep a copy well aligned.
std::uint64_t share_unit(const Case& work);
// Whether a copy goes in pieces or on several queues. Its figure then tells of that way to copy,
// and not of the hardware's health.
inline bool is_divided(const Case& work) {
  return work.piece > 0 || work.queues > 1;
}
// Whether the driver is handed each piece by itself, so that the CPU may set the pace.
inline bool hands_over_each_piece(const Case& work) {
  return work.piece > 0 && work.pitch == 0 && work.method != Method::kernel;
}

bool has_host_buffer(const Case& work);
bool has_peer(const Case& work);
// One operation of NCCL's, in which all its GPUs take part.
bool is_collective(const Case& work);
// What turns a collective's GB/s into its bus bandwidth, as nccl-tests defines that.
double bus_factor(Benchmark collective, std::size_t ranks);
// Whether it has two directions, which are also timed each by itself.
bool is_duplex(const Case& work);
// Whether it is timed beside the same case on other devices: with `together`, or in a pattern.
bool runs_beside_others(const Case& work);
// Either of the two: flows then share links, and may do so unevenly.
inline bool runs_at_once(const Case& work) {
  return is_duplex(work) || runs_beside_others(work);
}
// Work with a peer or with `together`, and a collective within one host.
bool needs_several_devices(const Case& work);
bool crosses_a_link(const Case& work);
// Whether the API's copy call does the work.
bool uses_copy_call(const Case& work);
// Whether a kernel has the GPU's bulk copy engine do it.
bool uses_bulk_copy(const Case& work);
// Of a copy between devices: whether the destination does the work, and not the source.
bool is_done_by_destination(const Case& work);
// Whether a kernel reads or writes host memory itself.
bool kernel_touches_host(const Case& work);

// Whether the case stands or falls by uploads and downloads running at once.
bool overlaps_transfers(const Case& work);

// The most memory that the case's buffers take; `device_bytes` is for each device.
struct Footprint {
  std::uint64_t host_bytes = 0;
  std::uint64_t device_bytes = 0;
};
Footprint footprint(const Case& work);
// The same without the gaps between rows, which take no room in a cache.
Footprint working_set(Case work);

// Null unless the work stays in one device's memory, and the size of its cache is known.
std::optional<bool> fits_in_cache(const Case& work, std::optional<std::uint64_t> cache_bytes);

}  // namespace gpubench
