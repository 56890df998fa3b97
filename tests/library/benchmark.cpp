// Times CudaContainer beside cudaMemcpy in alternating turns, from 4 bytes to 4 GiB or to the size
// that is given. Prints a Markdown table, and exits 1 if a bar is missed.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <gpubench/cuda_container.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "base/size.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"

namespace gpubench {
namespace {

using Word = std::uint32_t;
using Copy = std::function<void()>;

constexpr double least_ratio = 1 / 1.1;
constexpr std::size_t headline_bytes = 512 * mib;
constexpr double least_headline_send = 3;
constexpr double least_headline_fetch = 2;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw CudaError(cudaGetErrorString(status), status);
  }
}

// cudaMemcpy may return before the data has arrived.
double seconds_of(const Copy& copy, std::size_t repeats = 1) {
  const Stopwatch watch;
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    copy();
  }
  check(cudaDeviceSynchronize());
  return watch.seconds() / static_cast<double>(repeats);
}

struct Race {
  double our_seconds;
  double their_seconds;
  double ratio;
};

Race race(const Copy& ours, const Copy& theirs) {
  seconds_of(ours);
  const double once = seconds_of(theirs);
  const auto repeats = static_cast<std::size_t>(std::max(1.0, 2e-3 / once));
  const int turns = once > 0.02 ? 5 : 21;
  std::vector<double> our_times;
  std::vector<double> their_times;
  std::vector<double> ratios;
  for (int turn = 0; turn < turns; ++turn) {
    our_times.push_back(seconds_of(ours, repeats));
    their_times.push_back(seconds_of(theirs, repeats));
    ratios.push_back(their_times.back() / our_times.back());
  }
  return {median(our_times), median(their_times), median(ratios)};
}

// Prints the cells of both directions, and returns whether they meet their bars.
bool compare(CudaContainer<Word>& container, bool is_headline) {
  const std::span words{container.host(), container.size()};
  const std::size_t bytes = words.size_bytes();
  std::iota(words.begin(), words.end(), static_cast<Word>(bytes));
  container.send_to_device();
  std::ranges::fill(words, 0);
  container.get_from_device();
  if (!std::ranges::all_of(
          words, [next = static_cast<Word>(bytes)](Word word) mutable { return word == next++; })) {
    throw std::runtime_error("wrong data came back");
  }

  const Race send = race(
      [&] { container.send_to_device(); },
      [&] { check(cudaMemcpy(container.device(), words.data(), bytes, cudaMemcpyHostToDevice)); });
  const Race fetch = race(
      [&] { container.get_from_device(); },
      [&] { check(cudaMemcpy(words.data(), container.device(), bytes, cudaMemcpyDeviceToHost)); });
  const double gigabytes = static_cast<double>(bytes) / 1e9;
  for (const Race& way : {send, fetch}) {
    fmt::print(" {:.3g} | {:.3g} | {:.2f} |", gigabytes / way.our_seconds,
               gigabytes / way.their_seconds, way.ratio);
  }
  return send.ratio >= (is_headline ? least_headline_send : least_ratio) &&
         fetch.ratio >= (is_headline ? least_headline_fetch : least_ratio);
}

void print_first_cost() {
  std::vector<Word> words(32 * mib / sizeof(Word), 1);
  CudaContainer container(words.data(), words.size());
  const Copy send = [&] { container.send_to_device(); };
  std::vector<double> costs;
  for (int turn = 0; turn < 5; ++turn) {
    if (gpubench_release() != GPUBENCH_SUCCESS) {
      throw std::runtime_error(gpubench_message());
    }
    const double first = seconds_of(send);
    costs.push_back(first - seconds_of(send));
  }
  fmt::print("The first staged copy takes {:.0f} ms longer.\n\n", median(costs) * 1e3);
}

bool compare_sizes(std::size_t largest) {
  fmt::print(
      "| size | vector: send, GB/s | cudaMemcpy | ratio | fetch | cudaMemcpy | ratio "
      "| pinned: send | cudaMemcpy | ratio | fetch | cudaMemcpy | ratio | bars |\n"
      "|---|---:|---:|---:|---:|---:|---:|---:|---:|---:|---:|---:|---:|---|\n");
  bool all_met = true;
  for (std::size_t bytes = sizeof(Word); bytes <= largest; bytes *= 2) {
    std::vector<Word> words(bytes / sizeof(Word));
    CudaContainer over_vector(words.data(), words.size());
    CudaContainer<Word> pinned(words.size());
    fmt::print("| {} |", exact_size(bytes));
    const bool vector_met = compare(over_vector, bytes == headline_bytes);
    const bool met = compare(pinned, false) && vector_met;
    fmt::print(" {} |\n", met ? "met" : "MISSED");
    all_met = all_met && met;
  }
  return all_met;
}

}  // namespace
}  // namespace gpubench

// NOLINTNEXTLINE(bugprone-exception-escape): only if stderr fails.
int main(int count, char** values) try {
  const std::span arguments{values, static_cast<std::size_t>(count)};
  const auto largest = gpubench::parse_buffer_size(count > 1 ? arguments[1] : "4GiB");
  gpubench::print_first_cost();
  return gpubench::compare_sizes(largest) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 3;
}
