#include "device/thread_pool.hpp"

#include <gtest/gtest.h>

#include <map>

#include "base/size.hpp"

namespace gpubench::test {
namespace {

TEST(ThreadPool, SlicesCoverTheRangeOnceAndStartOnPages) {
  ThreadPool pool(7);
  for (const auto& [bytes, expected_slices] :
       std::map<std::size_t, std::size_t>{{1, 1}, {(2 * mib) + 1, 2}, {(5 * gib) + 3, 7}}) {
    std::mutex guard;
    std::map<std::size_t, std::size_t> slices;
    pool.for_slices(bytes, [&](std::size_t begin, std::size_t end) {
      const std::scoped_lock lock(guard);
      slices[begin] = end;
    });
    std::size_t covered = 0;
    for (const auto& [begin, end] : slices) {
      EXPECT_EQ(begin, covered);
      EXPECT_EQ(begin % 4096, 0);
      covered = end;
    }
    EXPECT_EQ(covered, bytes);
    EXPECT_EQ(slices.size(), expected_slices);
  }
}

}  // namespace
}  // namespace gpubench::test
