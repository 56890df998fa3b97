#pragma once

#include "kernels/common/launches.hpp"

// What one thread of a kernel does, in any model. All of it is inlined, so that no model needs to
// be told that it runs on the device.
namespace gpubench::launches {

// What a thread moves with one load and one store. GCC's NVIDIA target has no vector of floats, and
// would move those one by one.
using Word = unsigned long long;
using Packet [[gnu::vector_size(16), gnu::may_alias]] = Word;

template <class T>
inline constexpr std::size_t per_packet = sizeof(Packet) / sizeof(T);

[[gnu::always_inline]] inline float half_of(Word word, int half) {
  return __builtin_bit_cast(float, static_cast<std::uint32_t>(word >> (32 * half)));
}

[[gnu::always_inline]] inline Word word_of(float low, float high) {
  return __builtin_bit_cast(std::uint32_t, low) |
         (Word{__builtin_bit_cast(std::uint32_t, high)} << 32U);
}

// An operation is applied to one element, or to a word of them.
template <class T>
struct Squaring {
  using Element = T;

  [[gnu::always_inline]] static T of_element(T value) {
    if constexpr (std::is_same_v<T, Complex>) {
      return {(value.real * value.real) - (value.imaginary * value.imaginary),
              2 * value.real * value.imaginary};
    } else {
      return value * value;
    }
  }

  [[gnu::always_inline]] static Word of_word(Word word) {
    if constexpr (std::is_same_v<T, Complex>) {
      const Complex square = of_element({half_of(word, 0), half_of(word, 1)});
      return word_of(square.real, square.imaginary);
    } else if constexpr (std::is_same_v<T, float>) {
      return word_of(of_element(half_of(word, 0)), of_element(half_of(word, 1)));
    } else {
      return __builtin_bit_cast(Word, of_element(__builtin_bit_cast(double, word)));
    }
  }
};

struct Copying {
  using Element = unsigned char;

  [[gnu::always_inline]] static Element of_element(Element value) { return value; }
  [[gnu::always_inline]] static Word of_word(Word word) { return word; }
};

inline bool moves_in_packets(const Copy& launch) {
  return (reinterpret_cast<std::uintptr_t>(launch.out) |
          reinterpret_cast<std::uintptr_t>(launch.in)) %
             sizeof(Packet) ==
         0;
}

[[gnu::always_inline]] inline Packet load_packet(const void* buffer, std::size_t index) {
#ifdef __clang__
  return static_cast<const Packet*>(buffer)[index];
#else
  // GCC would split the load into one for each element. Its NVIDIA target gives a volatile load
  // the ordinary instruction.
  return static_cast<const volatile Packet*>(buffer)[index];
#endif
}

template <class Operation>
[[gnu::always_inline]] inline Packet applied_to(Packet packet) {
  return Packet{Operation::of_word(packet[0]), Operation::of_word(packet[1])};
}

// Loads `Count` packets, `Stride` apart, before it stores the first, so that all are in flight.
template <class Operation, std::size_t Count, std::size_t Stride>
[[gnu::always_inline]] inline void move_packets(void* out, const void* in, std::size_t index) {
  const Packet packet = load_packet(in, index);
  if constexpr (Count > 1) {
    move_packets<Operation, Count - 1, Stride>(out, in, index + Stride);
  }
  static_cast<Packet*>(out)[index] = applied_to<Operation>(packet);
}

// Cuts a buffer into tiles, in each of which `Lanes` threads move `Loads` packets each. What is
// left makes further tiles of one element a thread: a loop for it would cost registers, and so
// threads.
template <class Operation, std::size_t Lanes = 1, std::size_t Loads = 1>
struct Tiling {
  using Element = Operation::Element;
  static constexpr std::size_t per_tile = Lanes * Loads * per_packet<Element>;

  static constexpr std::size_t tiles(std::size_t count) {
    return (count / per_tile) + (((count % per_tile) + Lanes - 1) / Lanes);
  }

  // Does nothing past the last tile.
  [[gnu::always_inline]] static void step(Element* out, const Element* in, std::size_t count,
                                          std::size_t tile, std::size_t lane = 0) {
    const std::size_t whole = count / per_tile;
    if (tile < whole) {
      move_packets<Operation, Loads, Lanes>(out, in, (tile * Lanes * Loads) + lane);
    } else if (const std::size_t i = (whole * per_tile) + ((tile - whole) * Lanes) + lane;
               i < count) {
      out[i] = Operation::of_element(in[i]);
    }
  }
};

constexpr std::size_t words_in(std::size_t bytes) {
  return (bytes + 3) / 4;
}

// The last word may be cut short.
[[gnu::always_inline]] inline std::uint32_t read_word(const std::uint32_t* words, std::size_t bytes,
                                                      std::size_t index) {
  if (index < bytes / 4) {
    return words[index];
  }
  std::uint32_t word = 0;
  for (std::size_t i = 4 * index; i < bytes; ++i) {
    word |= std::uint32_t{reinterpret_cast<const unsigned char*>(words)[i]} << (8 * (i % 4));
  }
  return word;
}

[[gnu::always_inline]] inline void write_word(std::uint32_t* words, std::size_t bytes,
                                              std::size_t index, std::uint32_t word) {
  if (index < bytes / 4) {
    words[index] = word;
    return;
  }
  for (std::size_t i = 4 * index; i < bytes; ++i) {
    reinterpret_cast<unsigned char*>(words)[i] = static_cast<unsigned char>(word >> (8 * (i % 4)));
  }
}

[[gnu::always_inline]] inline void follow_links(std::uint64_t* state, const std::uint64_t* links,
                                                std::size_t steps) {
  std::uint64_t link = state[0];
  for (std::size_t step = 0; step < steps; ++step) {
    link = links[link];
  }
  state[0] = link;
  state[1] += steps;
}

}  // namespace gpubench::launches
