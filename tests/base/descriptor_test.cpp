#include "base/descriptor.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <future>

namespace gpubench::test {
namespace {

TEST(Descriptor, WritesEverythingToANonBlockingPipe) {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "making a pipe");
  const Descriptor reading(ends[0]);
  checked(fcntl(ends[1], F_SETFL, O_NONBLOCK), "making it non-blocking");
  const std::string sent(1'000'000, 'x');
  auto writer =
      std::async(std::launch::async, [&] { write_all(Descriptor(ends[1]).number(), sent); });
  std::string received;
  while (read_some(reading.number(), received)) {
  }
  writer.get();
  EXPECT_EQ(received.size(), sent.size());
}

}  // namespace
}  // namespace gpubench::test
