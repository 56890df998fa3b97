#include "core/benchmarks.hpp"

#include "core/size.hpp"

namespace gpubench {
namespace {

constexpr std::array copy_methods{Method::api};
constexpr std::array square_methods{Method::tuned, Method::scalar, Method::naive};
constexpr std::array host_memories{Memory::pinned, Memory::pageable};
constexpr std::array all_types{ElementType::f32, ElementType::f64, ElementType::c64};

constexpr std::uint64_t link_bytes = 256 * mib;
constexpr std::uint64_t on_device_bytes = 512 * mib;

// clang-format off
constexpr std::array<BenchmarkTraits, enum_names(Benchmark{}).size()> table{{
    // benchmark        summary                     default size  traffic  host, device buffers
    {Benchmark::h2d,    "copy from host to device", link_bytes,      1,    1, 1, copy_methods,   host_memories, {}},
    {Benchmark::d2h,    "copy from device to host", link_bytes,      1,    1, 1, copy_methods,   host_memories, {}},
    {Benchmark::d2d,    "copy inside one device",   on_device_bytes, 2,    0, 2, copy_methods,   {}, {}},
    {Benchmark::square, "out[i] = in[i] * in[i]",   on_device_bytes, 2,    0, 2, square_methods, {}, all_types},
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
