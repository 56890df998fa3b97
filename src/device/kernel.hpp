#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "kernels/common/patterns.hpp"
#include "model/case.hpp"

// The kernels that every back end has. Buffers start on a multiple of 16 bytes.
namespace gpubench {

class DeviceBuffer;

// A place in a device buffer; owns nothing.
struct DeviceAddress {
  DeviceBuffer* buffer = nullptr;
  std::size_t offset = 0;

  [[nodiscard]] DeviceAddress plus(std::size_t bytes) const { return {buffer, offset + bytes}; }
};

// out[i] = in[i] * in[i]. Both offsets are multiples of 16.
struct SquareKernel {
  DeviceAddress out;
  DeviceAddress in;
  std::size_t elements = 0;
  ElementType type = ElementType::f32;
  Method method = Method::tuned;
};

// At any size and alignment.
struct CopyKernel {
  DeviceAddress to;
  DeviceAddress from;
  std::size_t bytes = 0;
  // One end is the host or a peer. A few threads fill a link, and must leave room on the device for
  // a kernel that copies the other way.
  bool crosses_link = false;
  // Only on a device that has the bulk copy engine. Both offsets are then multiples of 16.
  bool is_bulk = false;
  // Across a link, CUDA starts no more blocks of threads than this, unless it is 0.
  unsigned most_blocks = 0;
};

// Adds the buffer's 32-bit words, the last padded with zeros, to the 32-bit word in `sum`.
struct ReadKernel {
  DeviceBuffer* sum = nullptr;
  DeviceBuffer* from = nullptr;
  std::size_t bytes = 0;
  // More only for `reread`, whose size is a multiple of 16. The threads then go round the buffer as
  // kernels/common/passes.hpp has it.
  std::size_t passes = 1;
};

// The 32-bit word i becomes first + i * step, modulo 2^32; the last may be cut short.
// The offset is a multiple of 16.
struct WriteKernel {
  DeviceAddress to;
  std::size_t bytes = 0;
  std::uint32_t first = 0;
  std::uint32_t step = 0;
};

struct EmptyKernel {};

// With 64-bit words: `steps` times, state[0] = links[state[0]] and state[1] += 1.
struct ChaseKernel {
  DeviceBuffer* state = nullptr;
  DeviceBuffer* links = nullptr;
  std::size_t steps = 0;
  // A GPU must fetch every link anew. A CPU cannot.
  bool bypasses_caches = false;
};

using Kernel =
    std::variant<SquareKernel, CopyKernel, ReadKernel, WriteKernel, EmptyKernel, ChaseKernel>;

// So many bytes, at least one, from an offset that is a multiple of 8, and the pattern for them.
struct PatternRange {
  DeviceAddress start;
  std::size_t bytes = 0;
  patterns::Recipe recipe;
};

// Calls `action` with a zero of the element type. APIs differ in their complex type.
template <class Complex, class Action>
void with_element_type(ElementType type, const Action& action) {
  switch (type) {
    case ElementType::f32:
      action(float{});
      break;
    case ElementType::f64:
      action(double{});
      break;
    case ElementType::c64:
      action(Complex{});
      break;
  }
}

}  // namespace gpubench
