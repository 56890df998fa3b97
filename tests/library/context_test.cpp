// Every call must wait for a long kernel, whichever context has the kernel and the memory.
#include <functional>
#include <thread>

#include "driver.hpp"
#include "late_fill.hpp"

namespace gpubench::test {
namespace {

// The parameter is the count of floats.
class Contexts : public OnGpu, public testing::WithParamInterface<std::size_t> {
 protected:
  using Call = std::function<gpubench_status()>;
  using Caller = std::function<void(const Call&)>;

  static void call_here(const Call& call) {
    CUcontext before = current_context();
    EXPECT_EQ(call(), GPUBENCH_SUCCESS) << gpubench_message();
    EXPECT_EQ(current_context(), before);
  }

  static void call_on_a_new_thread(const Call& call) { std::thread(call_here, call).join(); }

  // The kernels run in the current context.
  static void expect_right_values(float* device, const Caller& caller = call_here) {
    const std::size_t count = GetParam();
    const std::size_t bytes = count * sizeof(float);
    std::vector<float> host(count);
    const auto behind_a_kernel = [&](const Call& call) {
      std::ranges::fill(host, 5.0F);
      ASSERT_EQ(queue_late_fill(device, count, 3, nullptr), cudaSuccess);
      caller(call);
    };
    const auto expect_on_device = [&](float value) {
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      EXPECT_TRUE(on_device(device, count) == std::vector(count, value)) << value;
    };
    // Twice: the first calls load the kernel and pin the chunks, which waits for the GPU.
    for (int pass = 0; pass < 2; ++pass) {
      behind_a_kernel([&] { return gpubench_square_f32(device, device, count); });
      expect_on_device(9);
      behind_a_kernel([&] { return gpubench_upload(device, host.data(), bytes); });
      expect_on_device(5);
      behind_a_kernel([&] { return gpubench_download(host.data(), device, bytes); });
      EXPECT_TRUE(host == std::vector(count, 3.0F));
      behind_a_kernel([&] { return gpubench_upload_async(device, host.data(), bytes, nullptr); });
      expect_on_device(5);
      behind_a_kernel([&] { return gpubench_download_async(host.data(), device, bytes, nullptr); });
      EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      EXPECT_TRUE(host == std::vector(count, 3.0F));
    }
  }
};

TEST_P(Contexts, ThePrimaryOne) {
  CudaContainer<float> memory(GetParam());
  expect_right_values(memory.device());
}

TEST_P(Contexts, TheCallersOwn) {
  const OwnContext context;
  CudaContainer<float> memory(GetParam());
  expect_right_values(memory.device());
}

TEST_P(Contexts, TheCallersOwnFromAThreadThatHasNone) {
  const OwnContext context;
  CudaContainer<float> memory(GetParam());
  expect_right_values(memory.device(), call_on_a_new_thread);
}

TEST_P(Contexts, TheCallersOwnWithMemoryOfThePrimaryOne) {
  CudaContainer<float> memory(GetParam());
  const OwnContext context;
  expect_right_values(memory.device());
}

TEST_P(Contexts, TheCallersOwnWithMemoryThatBelongsToNone) {
  const OwnContext context;
  void* pooled = nullptr;
  ASSERT_EQ(cudaMallocAsync(&pooled, GetParam() * sizeof(float), nullptr), cudaSuccess);
  expect_right_values(static_cast<float*>(pooled));
  EXPECT_EQ(cudaFree(pooled), cudaSuccess);
  Reservation mapped(64 * mib);
  mapped.map(0, 64 * mib);
  expect_right_values(mapped.data());
}

INSTANTIATE_TEST_SUITE_P(PlainAndStaged, Contexts, testing::Values(few, many));

using ContextsThatAreReset = OnGpu;

TEST_F(ContextsThatAreReset, LeaveNoThreadsBehind) {
  const auto threads_in_a_new_context = [](Word first) {
    const OwnContext context;
    const auto words = ramp(many, first);
    CudaContainer container(words.data(), words.size());
    container.send_to_device();
    EXPECT_TRUE(on_device(container.device(), many) == words);
    return thread_count();
  };
  const auto at_first = threads_in_a_new_context(0);
  for (Word turn = 1; turn < 4; ++turn) {
    EXPECT_LE(threads_in_a_new_context(turn), at_first);
  }
}

}  // namespace
}  // namespace gpubench::test
