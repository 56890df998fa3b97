#include "model/axes.hpp"

#include <fmt/format.h>

#include <iterator>

#include "base/size.hpp"
#include "model/benchmarks.hpp"

namespace gpubench {
namespace {

using Choices = std::vector<std::string_view>;
using Value = std::optional<std::string>;

// `Allowed` is the member of BenchmarkTraits that lists the values; without it all apply.
template <class Enum, auto Field, auto Allowed = nullptr>
constexpr Axis named_axis(std::string_view name, std::string_view help, bool always_in_case_name) {
  return {
      .name = name,
      .help = help,
      .always_in_case_name = always_in_case_name,
      .parse =
          [](const Axis& axis, std::string_view text) {
            return std::string{name_of(parse_name<Enum>(axis.name, text))};
          },
      .choices =
          []([[maybe_unused]] Benchmark benchmark) {
            Choices choices;
            choices.reserve(enum_names(Enum{}).size());
            if constexpr (std::is_null_pointer_v<decltype(Allowed)>) {
              std::ranges::copy(enum_names(Enum{}), std::back_inserter(choices));
            } else {
              std::ranges::transform(traits_of(benchmark).*Allowed, std::back_inserter(choices),
                                     name_of<Enum>);
            }
            return choices;
          },
      .get =
          [](const Case& work) {
            const std::optional<Enum> value = work.*Field;
            return value ? Value{name_of(*value)} : std::nullopt;
          },
      .set = [](const Axis& axis, Case& work,
                std::string_view value) { work.*Field = parse_name<Enum>(axis.name, value); },
  };
}

std::string parse_word(const Axis& axis, std::string_view text) {
  const Choices words = axis.choices(Benchmark::h2d);
  if (const auto number = parse_count(text); number && axis.takes_numbers) {
    return std::to_string(*number);
  }
  if (!contains(words, normalized(text))) {
    throw InputError(unknown_name_message(axis.name, text, words) +
                     (axis.takes_numbers ? "; or give a number" : ""));
  }
  return normalized(text);
}

constexpr Axis numa_axis{
    .name = "numa",
    .help = "Where threads and host buffers sit: near, any, a node's number, or each",
    .takes_numbers = true,
    .parse = parse_word,
    .choices = [](Benchmark /*benchmark*/) { return Choices{"near", "any", "each"}; },
    .get = [](const Case& work) { return Value{work.numa}; },
    .set = [](const Axis& /*axis*/, Case& work, std::string_view value) { work.numa = value; },
};

// The links of `chase` must be aligned.
bool takes_offset(Benchmark benchmark) {
  return traits_of(benchmark).host_buffers > 0 && benchmark != Benchmark::chase;
}

constexpr Axis offset_axis{
    .name = "offset",
    .help = "Bytes by which the host buffer is misaligned",
    .takes_numbers = true,
    .parse = [](const Axis& /*axis*/,
                std::string_view text) { return std::to_string(parse_size(text, 0)); },
    .choices =
        [](Benchmark benchmark) { return takes_offset(benchmark) ? Choices{"0"} : Choices{}; },
    .get =
        [](const Case& work) {
          return takes_offset(work.benchmark) ? Value{std::to_string(work.offset)} : std::nullopt;
        },
    .set = [](const Axis& /*axis*/, Case& work,
              std::string_view value) { work.offset = parse_size(value, 0); },
};

constexpr Axis together_axis{
    .name = "together",
    .help = "false, or true: all chosen devices of a back end at once",
    .parse = parse_word,
    .choices =
        [](Benchmark benchmark) {
          const Case work{.benchmark = benchmark};
          const bool has_a_sum =
              traits_of(benchmark).traffic_factor > 0 && !has_peer(work) && !is_collective(work);
          return has_a_sum ? Choices{"false", "true"} : Choices{"false"};
        },
    .get = [](const Case& work) { return Value{fmt::to_string(work.together)}; },
    .set = [](const Axis& /*axis*/, Case& work,
              std::string_view value) { work.together = value == "true"; },
};

constexpr Axis pattern_axis = [] {
  Axis axis = named_axis<PeerPattern, &Case::pattern>(
      "pattern", "The copies of p2p that run at once: pair, to_one, from_one, ring, all", false);
  axis.choices = [](Benchmark benchmark) {
    constexpr auto all = enum_names(PeerPattern{});
    return benchmark == Benchmark::p2p ? Choices(all.begin(), all.end()) : Choices{};
  };
  axis.get = [](const Case& work) {
    return work.benchmark == Benchmark::p2p ? Value{name_of(work.pattern)} : std::nullopt;
  };
  return axis;
}();

bool takes_pieces(Benchmark benchmark) {
  return contains(traits_of(benchmark).methods, Method::batch);
}

// 0 stands for none, and has no value in a case.
template <auto Field>
constexpr Axis piece_axis(std::string_view name, std::string_view help) {
  return {
      .name = name,
      .help = help,
      .takes_numbers = true,
      .takes_sizes = true,
      .parse = [](const Axis& /*axis*/,
                  std::string_view text) { return exact_size(parse_size(text, 0)); },
      .choices =
          [](Benchmark benchmark) { return takes_pieces(benchmark) ? Choices{"0"} : Choices{}; },
      .get =
          [](const Case& work) {
            return work.*Field > 0 ? Value{exact_size(work.*Field)} : std::nullopt;
          },
      .set = [](const Axis& /*axis*/, Case& work,
                std::string_view value) { work.*Field = parse_size(value, 0); },
  };
}

bool takes_queues(Benchmark benchmark) {
  return contains(traits_of(benchmark).methods, Method::api);
}

std::uint64_t parse_queues(std::string_view text) {
  // CUDA has no more in hardware.
  constexpr std::uint64_t most_queues = 32;
  const std::uint64_t queues = parse_count(text).value_or(0);
  if (queues < 1 || queues > most_queues) {
    throw InputError(fmt::format("{} is not a whole number of queues from 1 to {}", in_quotes(text),
                                 most_queues));
  }
  return queues;
}

constexpr Axis queues_axis{
    .name = "queues",
    .help = "How many queues (streams) a copy is spread over",
    .takes_numbers = true,
    .parse = [](const Axis& /*axis*/,
                std::string_view text) { return std::to_string(parse_queues(text)); },
    .choices =
        [](Benchmark benchmark) { return takes_queues(benchmark) ? Choices{"1"} : Choices{}; },
    .get =
        [](const Case& work) {
          return takes_queues(work.benchmark) ? Value{std::to_string(work.queues)} : std::nullopt;
        },
    .set = [](const Axis& /*axis*/, Case& work,
              std::string_view value) { work.queues = parse_queues(value); },
};

constexpr std::array axis_table{
    named_axis<Memory, &Case::memory, &BenchmarkTraits::memories>(
        "memory",
        "pinned, pageable, registered, write_combined, huge_pages; for chase also device, peer",
        true),
    named_axis<Method, &Case::method, &BenchmarkTraits::methods>(
        "method", "How it is done; gpubench list benchmarks names each one's", true),
    named_axis<ElementType, &Case::type, &BenchmarkTraits::types>(
        "type", "Element type of square and round_trip: f32, f64, c64", true),
    named_axis<Wait, &Case::wait, &BenchmarkTraits::waits>(
        "wait", "batch (throughput) or each (latency)", false),
    named_axis<Clock, &Case::clock>("clock", "host or device (the API's events)", false),
    numa_axis,
    offset_axis,
    together_axis,
    pattern_axis,
    piece_axis<&Case::piece>(
        "piece", "The buffer moves in shuffled pieces of this size: 4KiB, or 512..1MiB"),
    piece_axis<&Case::pitch>("pitch", "The pieces are rows this far apart, moved by a 2D copy"),
    queues_axis,
};

}  // namespace

bool Axis::fits(Benchmark benchmark, std::string_view value) const {
  const Choices all = choices(benchmark);
  return takes_numbers ? !all.empty() : contains(all, value);
}

std::span<const Axis> axes() {
  return axis_table;
}

}  // namespace gpubench
