#pragma once

#include <filesystem>
#include <gpubench/cuda_container.hpp>
#include <numeric>

#include "base/size.hpp"
#include "support/cases.hpp"

namespace gpubench::test {

using Word = std::uint32_t;
// Counts of words that go the plain way, and the staged way.
inline constexpr std::size_t few = 1001;
inline constexpr std::size_t many = (48 * mib / sizeof(Word)) + 3;

inline bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) {
      ASSERT_FALSE(is_required("cuda:gpu"));
      GTEST_SKIP() << "cuda has no gpu here";
    }
  }

  void TearDown() override { EXPECT_EQ(gpubench_release(), GPUBENCH_SUCCESS); }
};

inline std::vector<Word> ramp(std::size_t count, Word first) {
  std::vector<Word> words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

// By CUDA's own copy, so that a mistake made both ways cannot cancel itself.
template <class T>
std::vector<T> on_device(const T* device, std::size_t count) {
  std::vector<T> values(count);
  EXPECT_EQ(cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost),
            cudaSuccess);
  return values;
}

inline std::ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

inline auto fails_with(cudaError_t code) {
  return testing::Throws<CudaError>(testing::Property(&CudaError::code, code));
}

}  // namespace gpubench::test
