// A count that is too large must be refused before anything is written.
#include <map>

#include "driver.hpp"

namespace gpubench::test {
namespace {

constexpr std::size_t block_bytes = 64 * mib;
constexpr std::size_t block = block_bytes / sizeof(float);

class RangeErrors : public OnGpu {
 protected:
  static void fill(float* device, std::size_t count) {
    ASSERT_EQ(cudaMemcpy(device, std::vector(count, 3.0F).data(), count * sizeof(float),
                         cudaMemcpyHostToDevice),
              cudaSuccess);
  }

  static bool is_untouched(const float* device, std::size_t count) {
    return on_device(device, count) == std::vector(count, 3.0F);
  }

  static void expect_every_write_refused(float* device, std::size_t count) {
    const std::vector host(count, 5.0F);
    const std::size_t bytes = count * sizeof(float);
    auto* const doubles = std::bit_cast<double*>(device);
    for (const gpubench_status status :
         {gpubench_upload(device, host.data(), bytes),
          gpubench_upload_async(device, host.data(), bytes, cudaStreamPerThread),
          gpubench_square_f32(device, device, count),
          gpubench_square_f64(doubles, doubles, count / 2),
          gpubench_square_c64(device, device, count / 2)}) {
      EXPECT_EQ(status, GPUBENCH_INVALID_ARGUMENT) << count;
    }
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }

  static void expect_every_call_refused(float* device, std::size_t count) {
    expect_every_write_refused(device, count);
    std::vector host(count, 5.0F);
    const std::size_t bytes = count * sizeof(float);
    CudaContainer<float> out(host.data(), count);
    for (const gpubench_status status :
         {gpubench_download(host.data(), device, bytes),
          gpubench_download_async(host.data(), device, bytes, cudaStreamPerThread),
          gpubench_square_f32(out.device(), device, count)}) {
      EXPECT_EQ(status, GPUBENCH_INVALID_ARGUMENT) << count;
    }
    EXPECT_TRUE(host == std::vector(count, 5.0F));
  }

  static void expect_every_call_to_work(float* device, std::size_t count) {
    std::vector host(count, 5.0F);
    EXPECT_EQ(gpubench_upload(device, host.data(), count * sizeof(float)), GPUBENCH_SUCCESS);
    EXPECT_EQ(gpubench_square_f32(device, device, count), GPUBENCH_SUCCESS);
    EXPECT_EQ(gpubench_download(host.data(), device, count * sizeof(float)), GPUBENCH_SUCCESS);
    EXPECT_TRUE(host == std::vector(count, 25.0F)) << gpubench_message();
  }

  // Of several allocations, takes two that lie end to end, and runs from one into the other.
  static void expect_neighbour_spared(std::size_t count, cudaError_t (*allocate)(void**, size_t)) {
    std::map<std::uintptr_t, std::unique_ptr<void, decltype(&cudaFree)>> allocations;
    for (int i = 0; i < 8; ++i) {
      void* memory = nullptr;
      ASSERT_EQ(allocate(&memory, count * sizeof(float)), cudaSuccess);
      allocations.try_emplace(std::bit_cast<std::uintptr_t>(memory), memory, cudaFree);
    }
    const auto lower = std::ranges::adjacent_find(allocations, [&](auto& one, auto& next) {
      return one.first + (count * sizeof(float)) == next.first;
    });
    ASSERT_NE(lower, allocations.end());
    auto* const own = static_cast<float*>(lower->second.get());
    auto* const neighbour = static_cast<float*>(std::next(lower)->second.get());
    fill(own, count);
    fill(neighbour, count);
    expect_every_call_refused(own, count + 2);
    expect_every_call_refused(own, 2 * count);
    EXPECT_TRUE(is_untouched(own, count));
    expect_every_call_to_work(own, count);
    EXPECT_TRUE(is_untouched(neighbour, count));
  }
};

TEST_F(RangeErrors, LeaveTheNextAllocationUntouched) {
  expect_neighbour_spared(1024, cudaMalloc);
  expect_neighbour_spared(block, cudaMalloc);
}

TEST_F(RangeErrors, LeaveTheNextAllocationOfAPoolUntouched) {
  const auto from_pool = [](void** memory, std::size_t bytes) {
    return cudaMallocAsync(memory, bytes, nullptr);
  };
  expect_neighbour_spared(1024, from_pool);
  expect_neighbour_spared(block, from_pool);
}

TEST_F(RangeErrors, AdjoiningMappingsCountAsOneUpToAHole) {
  ASSERT_EQ(cudaFree(nullptr), cudaSuccess);
  Reservation memory(4 * block_bytes);
  for (const std::size_t place : {0U, 1U, 3U}) {
    memory.map(place * block_bytes, block_bytes);
  }
  expect_every_call_to_work(memory.data(), 2 * block);
  fill(memory.data(), 2 * block);
  expect_every_call_refused(memory.data(), 4 * block);
  EXPECT_TRUE(is_untouched(memory.data(), 2 * block));
}

TEST_F(RangeErrors, AMappingThatIsReadOnlyIsOnlyRead) {
  ASSERT_EQ(cudaFree(nullptr), cudaSuccess);
  Reservation memory(2 * block_bytes);
  memory.map(0, block_bytes);
  memory.map(block_bytes, block_bytes, CU_MEM_ACCESS_FLAGS_PROT_READ);
  fill(memory.data(), block);
  expect_every_write_refused(memory.data(), 2 * block);
  std::vector<float> host(2 * block);
  EXPECT_EQ(gpubench_download(host.data(), memory.data(), 2 * block_bytes), GPUBENCH_SUCCESS);
  host.resize(block);
  EXPECT_TRUE(host == std::vector(block, 3.0F));
}

}  // namespace
}  // namespace gpubench::test
