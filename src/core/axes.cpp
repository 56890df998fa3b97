#include "core/axes.hpp"

#include <iterator>

#include "core/benchmarks.hpp"

namespace gpubench {
namespace {

// `Allowed` is the member of BenchmarkTraits that lists the values; without it all apply.
template <class Enum, auto Field, auto Allowed = nullptr>
constexpr Axis make_axis(std::string_view name, std::string_view help) {
  constexpr bool per_benchmark = !std::is_null_pointer_v<decltype(Allowed)>;
  return {
      .name = name,
      .help = help,
      .always_in_case_name = per_benchmark,
      .parse = [](const Axis& axis,
                  std::string_view text) { return name_of(parse_name<Enum>(axis.name, text)); },
      .choices =
          []([[maybe_unused]] Benchmark benchmark) {
            std::vector<std::string_view> choices;
            if constexpr (per_benchmark) {
              for (const Enum value : traits_of(benchmark).*Allowed) {
                choices.push_back(name_of(value));
              }
            } else {
              std::ranges::copy(enum_names(Enum{}), std::back_inserter(choices));
            }
            return choices;
          },
      .get = [](const Case& work) -> std::optional<std::string_view> {
        const std::optional<Enum> value = work.*Field;
        return value ? std::optional{name_of(*value)} : std::nullopt;
      },
      .set = [](const Axis& axis, Case& work,
                std::string_view value) { work.*Field = parse_name<Enum>(axis.name, value); },
  };
}

constexpr std::array table{
    make_axis<Memory, &Case::memory, &BenchmarkTraits::memories>(
        "memory", "Host memory of a transfer: pinned, pageable"),
    make_axis<Method, &Case::method, &BenchmarkTraits::methods>(
        "method", "api for copies; tuned, scalar, naive for square"),
    make_axis<ElementType, &Case::type, &BenchmarkTraits::types>(
        "type", "Element type of square: f32, f64, c64"),
    make_axis<Wait, &Case::wait>("wait", "batch (throughput) or each (latency)"),
    make_axis<Clock, &Case::clock>("clock", "host or device (the API's events)"),
};

}  // namespace

std::span<const Axis> axes() {
  return table;
}

}  // namespace gpubench
