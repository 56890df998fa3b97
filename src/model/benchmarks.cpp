#include "model/benchmarks.hpp"

#include "base/size.hpp"

namespace gpubench {
namespace {

using enum Benchmark;

constexpr std::array transfers{Method::api, Method::kernel, Method::staged, Method::batch};
constexpr std::array copies{Method::api, Method::kernel};
constexpr std::array own_copies{Method::api, Method::kernel, Method::tma, Method::batch};
constexpr std::array peer_copies{Method::api,          Method::api_read, Method::kernel,
                                 Method::kernel_write, Method::tma,      Method::tma_read};
constexpr std::array squares{Method::tuned, Method::scalar, Method::naive};
constexpr std::array trips{Method::serial, Method::pipelined, Method::zero_copy};

constexpr std::array on_host{Memory::pinned, Memory::pageable, Memory::registered,
                             Memory::write_combined, Memory::huge_pages};
constexpr std::array anywhere{Memory::pinned,    Memory::device,     Memory::peer,
                              Memory::pageable,  Memory::registered, Memory::write_combined,
                              Memory::huge_pages};

constexpr std::array types{ElementType::f32, ElementType::f64, ElementType::c64};

constexpr std::array waits{Wait::batch, Wait::each};
constexpr std::array in_batch{Wait::batch};
constexpr std::array wait_each{Wait::each};

constexpr std::uint64_t link = 256 * mib;
constexpr std::uint64_t local = 512 * mib;

// clang-format off
constexpr std::array<BenchmarkTraits, enum_names(Benchmark{}).size()> table{{
  //           size   traffic, host buffers, device buffers
  {h2d,        link,  1, 1, 1, transfers,   on_host,  {},    waits,     "copy from host to device"},
  {d2h,        link,  1, 1, 1, transfers,   on_host,  {},    waits,     "copy from device to host"},
  {duplex,     link,  2, 2, 2, copies,      on_host,  {},    waits,     "both at once"},
  {d2d,        local, 2, 0, 2, own_copies,  {},       {},    waits,     "copy inside one device"},
  {p2p,        link,  1, 0, 1, peer_copies, {},       {},    waits,     "copy between two devices"},
  {p2p_duplex, link,  2, 0, 2, peer_copies, {},       {},    waits,     "that both ways at once"},
  {square,     local, 2, 0, 2, squares,     {},       types, waits,     "out[i] = in[i] * in[i]"},
  {read,       local, 1, 0, 1, {},          {},       {},    waits,     "a kernel that only reads"},
  {write,      local, 1, 0, 1, {},          {},       {},    waits,     "a kernel that only writes"},
  {round_trip, link,  2, 2, 2, trips,       on_host,  types, waits,     "upload, square, download"},
  {launch,     0,     0, 0, 0, {},          {},       {},    wait_each, "an empty kernel and the wait"},
  {chase,      local, 0, 1, 1, {},          anywhere, {},    in_batch,  "one dependent load"},
  {reread,     mib,   1, 0, 1, {},          {},       {},    waits,     "read it over and over, from a cache"},
  {all_reduce, link,  1, 0, 2, {},          {},       {},    in_batch,  "all GPUs get the sum, by NCCL"},
  {all_gather, link,  1, 0, 2, {},          {},       {},    in_batch,  "all get each one's part"},
  {all_to_all, link,  1, 0, 2, {},          {},       {},    in_batch,  "each sends a part to each"},
  {send_recv,  link,  1, 0, 2, {},          {},       {},    in_batch,  "each sends to the next"},
}};
// clang-format on

static_assert(std::ranges::is_sorted(table, {}, &BenchmarkTraits::benchmark),
              "the table has one row for each Benchmark, in their order");

}  // namespace

std::span<const BenchmarkTraits> benchmarks() {
  return table;
}

const BenchmarkTraits& traits_of(Benchmark benchmark) {
  return table.at(static_cast<std::size_t>(benchmark));
}

}  // namespace gpubench
