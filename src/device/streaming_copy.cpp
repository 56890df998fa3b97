#include "device/streaming_copy.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdint>

namespace gpubench {

void streaming_copy(std::span<std::byte> to, std::span<const std::byte> from) {
  std::size_t done = 0;
#ifdef __x86_64__
  // Whole cache lines only: a line that is streamed in part is read and merged after all.
  constexpr std::size_t line = 64;
  done = std::min(from.size(), (line - (std::bit_cast<std::uintptr_t>(to.data()) % line)) % line);
  std::ranges::copy(from.first(done), to.begin());
  for (; done + line <= from.size(); done += line) {
    for (std::size_t part = done; part < done + line; part += sizeof(__m128i)) {
      _mm_stream_si128(std::bit_cast<__m128i*>(&to[part]),
                       _mm_loadu_si128(std::bit_cast<const __m128i*>(&from[part])));
    }
  }
  _mm_sfence();
#endif
  std::ranges::copy(from.subspan(done), to.subspan(done).begin());
}

}  // namespace gpubench
