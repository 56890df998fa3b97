#include "compat/bandwidth_test/flags.hpp"

#include <fmt/format.h>

#include <cctype>
#include <iterator>

#include "base/size.hpp"
#include "spec/overrides.hpp"

namespace gpubench {
namespace {

constexpr std::string_view help = R"(Usage: gpubench bandwidthtest [FLAG...]
       bandwidthTest [FLAG...]

Times copies to, from and inside a GPU, with the flags and the output of NVIDIA's bandwidthTest.

  --htod, --dtoh, --dtod    host to device, device to host, inside the device (all three)
  --device=N|all            which GPU (0); all adds up the figures of one after the other
  --memory=pinned|pageable  the host's side of a copy (pinned)
  --wc                      pinned memory is write-combined
  --mode=quick              32,000,000 bytes (the default)
  --mode=shmoo              81 sizes, from 1,000 to 68,000,000 bytes
  --mode=range              the sizes that these three give, in bytes:
      --start=SIZE --end=SIZE --increment=SIZE
  --csv                     one line for each figure
  --cputiming               time with the host's clock, which is what gpubench always does
  --backend=NAME            another API than cuda: opencl, host, openmp, openacc or sycl
  --output=FILE             also save a gpubench report
  --help                    this text

Example: bandwidthTest --dtoh --memory=pageable --mode=range --start=1000000 --end=8000000 \
           --increment=1000000

Ends with "Result = PASS" and exit code 0 if every copy arrived intact, else with FAIL and 1.
)";

constexpr auto switches = names("htod", "dtoh", "dtod", "wc", "cputiming", "csv", "help");
constexpr auto settings =
    names("device", "memory", "mode", "start", "end", "increment", "backend", "output");

constexpr std::uint64_t quick_bytes = 32'000'000;
// A single figure has no rounds to steady it. In a sweep, the original gives a small size a
// fraction of a millisecond.
constexpr double single_batch_seconds = 0.01;
constexpr double sweep_batch_seconds = 0.001;

// Whether an argument that is not understood may be meant to choose the GPU: "-d", "--gpu=1",
// "--dvice=1", an address, or a bare number that is no other flag's value. Ignoring it would pass
// another GPU.
bool may_choose_a_device(std::string_view argument, const std::string& name, bool may_be_a_value) {
  const bool is_bare_number =
      !argument.starts_with('-') && !trim(argument).empty() && (name.empty() || name == "all");
  return (is_bare_number && !may_be_a_value) || contains(argument, ':') ||
         normalized(argument).find("gpu-") != std::string::npos || name.starts_with("dev") ||
         name.starts_with("gpu") || edit_distance(name, "device") <= 2 ||
         contains(names("d", "g", "i", "id", "index", "card", "cuda", "mig", "uuid", "pci", "bus"),
                  name);
}

// As the original reads them: any number of dashes, either case, and the last one counts. A switch
// is on whatever follows its "=". A value follows any one mark, or is the next argument.
class Flags {
 public:
  explicit Flags(std::span<const std::string> arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::string& argument = arguments[i];
      const std::string_view word = trim(std::string_view{argument}.substr(
          std::min(argument.find_first_not_of('-'), argument.size())));
      const auto length = static_cast<std::size_t>(
          std::ranges::find_if(word, [](unsigned char each) { return std::isalpha(each) == 0; }) -
          word.begin());
      const std::string name = argument == "-h" ? "help" : normalized(word.substr(0, length));
      const std::string_view rest = word.substr(length);
      if (contains(switches, name) && (rest.empty() || rest.starts_with('='))) {
        values_[name];
      } else if (!contains(settings, name)) {
        const bool follows_unknown_flag = !unknown_.empty() &&
                                          unknown_.back() == arguments[i - 1] &&
                                          !contains(unknown_.back(), '=');
        if (may_choose_a_device(argument, name, follows_unknown_flag)) {
          unread_device_ = argument;
        }
        unknown_.push_back(argument);
      } else if (!rest.empty()) {
        values_[name] = rest.substr(std::isdigit(static_cast<unsigned char>(rest[0])) == 0 ? 1 : 0);
      } else {
        values_[name] = i + 1 < arguments.size() ? arguments[++i] : "";
      }
    }
  }

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string value(const std::string& name, const char* otherwise = "") const {
    return has(name) ? values_.at(name) : otherwise;
  }
  [[nodiscard]] std::span<const std::string> unknown() const { return unknown_; }
  [[nodiscard]] const std::optional<std::string>& unread_device() const { return unread_device_; }

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> unknown_;
  std::optional<std::string> unread_device_;
};

// The original takes a value's leading digits, and so reads "0000:11:00.0" as GPU 0.
std::optional<std::uint64_t> device_of(const Flags& flags) {
  constexpr std::string_view remedy =
      "give --device=N with one number from 0, or all; gpubench run --device takes a list, a UUID "
      "or a PCI address";
  if (const auto& argument = flags.unread_device()) {
    throw InputError(fmt::format("{} chooses no device; {}", in_quotes(*argument), remedy));
  }
  const std::string text = normalized(flags.value("device", "0"));
  if (text == "all") {
    return std::nullopt;
  }
  const auto number = parse_unsigned(text.substr(text.starts_with('+') ? 1 : 0));
  if (!number) {
    throw InputError(fmt::format("--device: there is no device {}; {}",
                                 in_quotes(flags.value("device")), remedy));
  }
  return number;
}

// A unit counts, where the original read "1M" as one byte.
std::uint64_t size_of(const Flags& flags, const std::string& name) {
  if (!flags.has(name)) {
    throw InputError(fmt::format("--mode=range needs --{}=BYTES", name));
  }
  return for_flag(name, [&] { return parse_buffer_size(flags.value(name)); });
}

Sizes shmoo_sizes() {
  // Up to each limit, sizes grow by that step.
  constexpr std::array<std::pair<std::uint64_t, std::uint64_t>, 7> stretches{
      {{20'000, 1'000},
       {50'000, 2'000},
       {100'000, 10'000},
       {1'000'000, 100'000},
       {16'000'000, 1'000'000},
       {32'000'000, 2'000'000},
       {68'000'000, 4'000'000}}};
  Sizes sizes;
  for (const auto& [limit, step] : stretches) {
    append_sizes(sizes, sizes_by_step((sizes.empty() ? 0 : sizes.back()) + step, limit, step));
  }
  return sizes;
}

Sizes sizes_of(const Flags& flags, BandwidthTestMode mode) {
  if (mode != BandwidthTestMode::range) {
    return mode == BandwidthTestMode::quick ? Sizes{quick_bytes} : shmoo_sizes();
  }
  const std::uint64_t start = size_of(flags, "start");
  const std::uint64_t end = size_of(flags, "end");
  return sizes_by_step(start, end, size_of(flags, "increment"));
}

std::vector<Benchmark> directions_of(const Flags& flags) {
  const bool is_any_named = flags.has("htod") || flags.has("dtoh") || flags.has("dtod");
  std::vector<Benchmark> directions;
  for (const auto& [flag, benchmark] :
       {std::pair{"htod", Benchmark::h2d}, {"dtoh", Benchmark::d2h}, {"dtod", Benchmark::d2d}}) {
    if (flags.has(flag) || !is_any_named) {
      directions.push_back(benchmark);
    }
  }
  return directions;
}

std::string one_of(const Flags& flags, const std::string& name,
                   std::span<const std::string_view> valid) {
  std::string value = flags.has(name) ? normalized(flags.value(name)) : std::string{valid.front()};
  if (!contains(valid, value)) {
    throw InputError(unknown_name_message("--" + name, flags.value(name), valid));
  }
  return value;
}

}  // namespace

bool asks_for_help(std::span<const std::string> arguments) {
  return Flags(arguments).has("help");
}

std::string_view bandwidth_test_help() {
  return help;
}

BandwidthTestRequest parse_bandwidth_test_flags(std::span<const std::string> arguments) {
  const Flags flags(arguments);
  std::vector<std::string_view> backends;
  std::ranges::transform(apis, std::back_inserter(backends), &Api::name);
  BandwidthTestRequest request{
      .backend = one_of(flags, "backend", backends),
      .mode = parse_name<BandwidthTestMode>("--mode", flags.value("mode", "quick")),
      .directions = directions_of(flags),
      .is_pageable = one_of(flags, "memory", names("pinned", "pageable")) == "pageable",
      .is_write_combined = flags.has("wc"),
      .is_csv = flags.has("csv")};
  for (const std::string& argument : flags.unknown()) {
    request.warnings.push_back(fmt::format("{} is ignored; see --help", in_quotes(argument)));
  }
  request.device = device_of(flags);
  request.sizes = sizes_of(flags, request.mode);
  require_few_enough_cases(static_cast<double>(request.sizes.size() * request.directions.size()));
  if (const std::string output = flags.value("output", "none"); normalized(output) != "none") {
    if (output.starts_with('-')) {
      throw InputError(
          fmt::format("--output: {} looks like a flag; give a path", in_quotes(output)));
    }
    request.output = output;
  }
  return request;
}

Spec spec_of(const BandwidthTestRequest& request) {
  Spec spec{
      .name = "bandwidthTest",
      .rounds = 1,
      .batch_seconds = request.sizes.size() == 1 ? single_batch_seconds : sweep_batch_seconds};
  const Selector devices = Selector::parse(
      request.device ? fmt::format("{}:{}", request.backend, *request.device) : request.backend);
  const Memory pinned = request.is_write_combined ? Memory::write_combined : Memory::pinned;
  for (const Benchmark benchmark : request.directions) {
    Entry& entry = spec.entries.emplace_back(
        Entry{.benchmark = benchmark, .sizes = request.sizes, .devices = {devices}});
    if (benchmark != Benchmark::d2d) {
      entry.values_by_axis["memory"] = {
          std::string{name_of(request.is_pageable ? Memory::pageable : pinned)}};
    }
  }
  return spec;
}

}  // namespace gpubench
