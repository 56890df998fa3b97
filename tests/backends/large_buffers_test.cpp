// Sizes and offsets past 32 bits on a CPU, where the harness would take minutes over them. Each
// operation runs once, and all share their buffers.

#include <complex>
#include <cstring>
#include <numeric>

#include "conformance.hpp"
#include "device/host_pages.hpp"

namespace gpubench::test {
namespace {

class LargeBuffers : public Conformance {
 protected:
  static constexpr std::size_t size = (4 * gib) + 4104;
  // A buffer repeats a block. Its values' period does not divide 4 GiB, so a wrapped offset shows.
  static constexpr std::size_t period = 251;
  static constexpr std::size_t block_words = period * 4096;
  static constexpr std::size_t block_bytes = block_words * 4;

  template <class T>
  static std::vector<T> block_of(const auto& value_at) {
    std::vector<T> block(block_bytes / sizeof(T));
    for (std::size_t i = 0; i < block.size(); ++i) {
      block[i] = value_at(i);
    }
    return block;
  }

  static void for_blocks(const std::function<void(std::size_t start, std::size_t bytes)>& visit) {
    for (std::size_t start = 0; start < size; start += block_bytes) {
      visit(start, std::min(block_bytes, size - start));
    }
  }

  std::size_t wrong_blocks(DeviceBuffer& buffer, const auto& block) const {
    std::vector<std::byte> found(block_bytes);
    std::size_t wrong = 0;
    for_blocks([&](std::size_t start, std::size_t bytes) {
      queue->download(std::span{found}.first(bytes), {&buffer, start});
      queue->wait();
      wrong += std::memcmp(found.data(), block.data(), bytes) == 0 ? 0U : 1U;
    });
    return wrong;
  }

  void expect_upload_and_download(DeviceBuffer& buffer) const {
    const auto host = allocate_huge_pages(size);
    const auto at = [&](std::size_t start) { return &host->bytes()[start]; };
    for_blocks([&](auto start, auto bytes) { std::memcpy(at(start), values.data(), bytes); });
    queue->upload({&buffer}, host->bytes());
    EXPECT_EQ(wrong_blocks(buffer, values), 0) << "upload";

    std::memset(at(0), 0, size);
    queue->download(host->bytes(), {&buffer});
    queue->wait();
    for_blocks([&](auto start, auto bytes) {
      EXPECT_EQ(std::memcmp(at(start), values.data(), bytes), 0) << "download, at " << start;
    });
  }

  void expect_read(DeviceBuffer& buffer) const {
    const auto words = block_of<std::uint32_t>(
        [&](std::size_t i) { return std::bit_cast<std::uint32_t>(values[i]); });
    const auto rest = std::span{words}.first(size % block_bytes / 4);
    const auto whole = std::accumulate(words.begin(), words.end(), 0U) * (size / block_bytes);
    std::uint32_t sum = 0;
    const auto on_device = device->allocate_device(sizeof sum);
    queue->upload({on_device.get()}, std::as_bytes(std::span{&sum, 1}));
    queue->launch(ReadKernel{.sum = on_device.get(), .from = &buffer, .bytes = size});
    queue->download(std::as_writable_bytes(std::span{&sum, 1}), {on_device.get()});
    queue->wait();
    EXPECT_EQ(sum, std::accumulate(rest.begin(), rest.end(), static_cast<std::uint32_t>(whole)));
  }

  std::vector<float> values =
      block_of<float>([](std::size_t i) { return static_cast<float>((i % period) + 2); });
};

TEST_P(LargeBuffers, EveryOperationReachesPastFourGibibytes) {
  if (!is_required("large") || device->memory_limits().largest_allocation.value_or(size) < size) {
    GTEST_SKIP() << "this needs two buffers of 4 GiB, and \"large\" in GPUBENCH_TEST_REQUIRE";
  }
  const auto in = device->allocate_device(size);
  expect_upload_and_download(*in);
  expect_read(*in);

  // Each step leaves other values than the one before.
  const auto out = device->allocate_device(size);
  queue->copy({out.get()}, {in.get()}, size);
  EXPECT_EQ(wrong_blocks(*out, values), 0) << "copy by call";

  queue->launch(SquareKernel{.out = {out.get()}, .in = {in.get()}, .elements = size / 4});
  const auto squares = block_of<float>([&](std::size_t i) { return values[i] * values[i]; });
  EXPECT_EQ(wrong_blocks(*out, squares), 0) << "square";

  queue->launch(SquareKernel{.out = {out.get()},
                             .in = {in.get()},
                             .elements = size / 8,
                             .type = ElementType::c64,
                             .method = Method::naive});
  const auto complex_squares = block_of<std::complex<float>>([&](std::size_t i) {
    const std::complex value{values[2 * i], values[(2 * i) + 1]};
    return value * value;
  });
  EXPECT_EQ(wrong_blocks(*out, complex_squares), 0) << "naive square of complex numbers";

  constexpr std::uint32_t step = 1U << 24U;
  queue->launch(WriteKernel{.to = {out.get()}, .bytes = size, .first = 7, .step = step});
  const auto written = block_of<std::uint32_t>(
      [](std::size_t i) { return static_cast<std::uint32_t>(7 + (i * step)); });
  EXPECT_EQ(wrong_blocks(*out, written), 0) << "write";

  queue->launch(CopyKernel{.to = {out.get()}, .from = {in.get()}, .bytes = size});
  EXPECT_EQ(wrong_blocks(*out, values), 0) << "copy by kernel";
}

INSTANTIATE_TEST_SUITE_P(On, LargeBuffers, testing::Values("cpu"),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace gpubench::test
