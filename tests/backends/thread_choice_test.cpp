#include "backends/host/thread_choice.hpp"

#include <gtest/gtest.h>

namespace gpubench::test {
namespace {

// Each further thread takes 5 us to wake.
std::size_t choice_for(double work_seconds, std::size_t most) {
  return fastest_thread_count(most, [=](std::size_t count) {
    const auto threads = static_cast<double>(count);
    return (work_seconds / threads) + (5e-6 * (threads - 1));
  });
}

TEST(ThreadChoice, IsTheCountAtWhichWakingOutweighsSharing) {
  EXPECT_EQ(choice_for(2e-6, 16), 1);
  EXPECT_EQ(choice_for(320e-6, 16), 8);
  EXPECT_EQ(choice_for(0.1, 16), 16);
  EXPECT_EQ(choice_for(0.1, 6), 6);
  EXPECT_EQ(choice_for(0.1, 1), 1);
}

}  // namespace
}  // namespace gpubench::test
