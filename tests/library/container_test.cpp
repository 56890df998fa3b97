#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "gpu.hpp"

namespace gpubench::test {
namespace {

using Words = CudaContainer<Word>;
using Container = OnGpu;

static_assert(!std::is_copy_constructible_v<Words> && !std::is_copy_assignable_v<Words>);
static_assert(std::is_nothrow_move_constructible_v<Words> &&
              std::is_nothrow_move_assignable_v<Words>);
static_assert(!std::is_constructible_v<CudaContainer<float>, float>);
static_assert(!std::is_constructible_v<CudaContainer<float>, float*>);
static_assert(!std::is_constructible_v<CudaContainer<const float>, float>);
static_assert(std::is_constructible_v<CudaContainer<const float>, float*, int>);

struct Point {
  float x;
};
struct Mass : Point {
  float grams;
};
static_assert(!std::is_constructible_v<CudaContainer<Point>, Mass*, int>);

void expect_round_trip(std::size_t count, Word first) {
  auto words = ramp(count, first);
  const auto expected = words;
  Words container(words.data(), count);
  container.send_to_device();
  EXPECT_TRUE(on_device(container.device(), count) == expected) << count;
  std::memset(words.data(), 0, count * sizeof(Word));
  container.get_from_device();
  EXPECT_TRUE(words == expected) << count;
}

TEST(AnyHost, AnEmptyContainerNeedsNoGpu) {
  Words empty(0);
  empty.send_to_device();
  empty.get_from_device();
  EXPECT_EQ(empty.size(), 0);
  EXPECT_EQ(empty.device(), nullptr);
}

TEST(AnyHost, ImpossibleArraysAreRefused) {
  Word word = 0;
  EXPECT_THAT([] { return Words(nullptr, 1); }, fails_with(cudaErrorInvalidValue));
  EXPECT_THAT([] { return Words(-1); }, fails_with(cudaErrorInvalidValue));
  // Its bytes would wrap round to 4.
  EXPECT_THAT([&] { return Words(&word, (std::size_t{1} << 62U) + 1); },
              fails_with(cudaErrorInvalidValue));
}

TEST(NoGpu, TheErrorKeepsCudasCodeAndNamesARemedy) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) {
    GTEST_SKIP() << "there is a GPU here";
  }
  EXPECT_THAT([] { return Words(few); }, fails_with(status));
  EXPECT_THAT(gpubench_message(), testing::ContainsRegex("^no GPU can be used: .+; .+"));
  void* memory = &count;
  EXPECT_EQ(gpubench_allocate(&memory, 1), GPUBENCH_NO_DEVICE);
  EXPECT_EQ(memory, nullptr);
}

TEST_F(Container, CarriesArraysOfEverySize) {
  for (const std::size_t count : {1UL, few, (2 * mib) - 1, 2 * mib, (4 * mib) + 1, many}) {
    expect_round_trip(count, static_cast<Word>(count));
  }
}

TEST_F(Container, TouchesNothingBesideAMisalignedArray) {
  std::vector<char> bytes((many * 4) + 2, 'a');
  CudaContainer<char> container(&bytes[1], bytes.size() - 2);
  ASSERT_EQ(cudaMemset(container.device(), 'b', container.size()), cudaSuccess);
  container.get_from_device();
  std::vector<char> expected(bytes.size(), 'b');
  expected.front() = expected.back() = 'a';
  EXPECT_TRUE(bytes == expected);
}

TEST_F(Container, CarriesOneObject) {
  struct Particle {
    double mass = 0;
    char kind = 0;
  } particle{2.5, 'e'};
  CudaContainer container(particle);
  EXPECT_EQ(container.host(), &particle);
  EXPECT_EQ(container.size(), 1);
  container.send_to_device();
  particle = {};
  container.get_from_device();
  EXPECT_EQ(particle.mass, 2.5);
  EXPECT_EQ(particle.kind, 'e');
}

TEST_F(Container, SendsAConstArray) {
  const auto words = ramp(few, 5);
  CudaContainer container(words.data(), words.size());
  container.send_to_device();
  EXPECT_EQ(on_device(container.device(), few), words);
}

TEST_F(Container, WithACountItOwnsZeroedPinnedMemory) {
  Words container(few);
  cudaPointerAttributes attributes{};
  ASSERT_EQ(cudaPointerGetAttributes(&attributes, container.host()), cudaSuccess);
  EXPECT_EQ(attributes.type, cudaMemoryTypeHost);
  container.send_to_device();
  EXPECT_EQ(on_device(container.device(), few), std::vector<Word>(few));
}

TEST_F(Container, AMoveHandsOverTheMemoryAndFreesTheOld) {
  std::vector<Words> containers;
  containers.emplace_back(few);
  const Word* const kept = containers[0].device();
  containers.emplace_back(many);
  const Word* const replaced = containers[1].device();
  containers[1] = std::move(containers[0]);
  EXPECT_EQ(containers[1].device(), kept);
  EXPECT_EQ(containers[1].size(), few);
  EXPECT_EQ(containers[0].host(), nullptr);
  EXPECT_EQ(containers[0].size(), 0);
  cudaPointerAttributes attributes{};
  ASSERT_EQ(cudaPointerGetAttributes(&attributes, replaced), cudaSuccess);
  EXPECT_EQ(attributes.type, cudaMemoryTypeUnregistered);
}

TEST_F(Container, OnlyLargeCopiesOfOrdinaryMemoryStartThreads) {
  expect_round_trip(few, 1);
  const auto before = thread_count();
  expect_round_trip(mib, 1);
  Words(many).send_to_device();
  EXPECT_EQ(thread_count(), before);
  expect_round_trip(many, 1);
  const auto with_staging = thread_count();
  EXPECT_GT(with_staging, before);
  expect_round_trip(many, 2);
  EXPECT_EQ(thread_count(), with_staging);
}

TEST_F(Container, SeparateContainersWorkFromSeparateThreads) {
  std::vector<std::future<void>> threads;
  for (Word thread = 0; thread < 4; ++thread) {
    threads.push_back(std::async(std::launch::async, [thread] {
      for (const std::size_t count : {few, many, 2 * many, many}) {
        expect_round_trip(count, thread << 28U);
      }
    }));
  }
  for (auto& thread : threads) {
    thread.get();
  }
}

TEST_F(Container, SurvivesAResetOfTheProgramsContext) {
  expect_round_trip(many, 1);
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  const Words may_take_the_old_chunks_address(2 * many);
  expect_round_trip(many, 2);
  EXPECT_EQ(*may_take_the_old_chunks_address.host(), 0);
}

TEST_F(Container, AForkedChildCanExit) {
  expect_round_trip(many, 1);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): the child has one thread.
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

using ContainerErrors = OnGpu;

TEST_F(ContainerErrors, LackOfMemoryKeepsItsCodeAndHarmsNothing) {
  EXPECT_THAT([] { return Words(1024 * gib); }, fails_with(cudaErrorMemoryAllocation));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  expect_round_trip(few, 1);
}

}  // namespace
}  // namespace gpubench::test
