// The kernels that device/kernel.hpp describes, but for square. The build defines READ_LOADS and
// ON_A_CPU.

#define DEFINE_COPY(Word)                                                              \
  kernel void copy_##Word(global uchar* to, ulong to_offset, global const uchar* from, \
                          ulong from_offset, ulong bytes) {                            \
    to += to_offset;                                                                   \
    from += from_offset;                                                               \
    const ulong index = work_item_index();                                             \
    if (index < bytes / sizeof(Word)) {                                                \
      ((global Word*)to)[index] = ((global const Word*)from)[index];                   \
    } else {                                                                           \
      for (ulong i = index * sizeof(Word); i < bytes; ++i) {                           \
        to[i] = from[i];                                                               \
      }                                                                                \
    }                                                                                  \
  }

DEFINE_COPY(uint4)
DEFINE_COPY(uint)
DEFINE_COPY(uchar)

#define DEFINE_GATHER(Word)                                                              \
  kernel void gather_##Word(global uchar* to, ulong to_offset, global const uchar* from, \
                            ulong from_offset, ulong bytes, global const uint* places,   \
                            ulong piece_bytes) {                                         \
    const ulong index = work_item_index();                                               \
    const ulong piece_words = piece_bytes / sizeof(Word);                                \
    if (index < bytes / sizeof(Word)) {                                                  \
      const ulong piece = index / piece_words;                                           \
      const ulong source = index + (places[piece] - piece) * piece_words;                \
      ((global Word*)(to + to_offset))[index] =                                          \
          ((global const Word*)(from + from_offset))[source];                            \
    }                                                                                    \
  }

DEFINE_GATHER(uint4)
DEFINE_GATHER(uint)
DEFINE_GATHER(uchar)

void add_up_group(global uint* sum, local uint* group_sum, uint4 own) {
  if (get_local_id(0) == 0) {
    *group_sum = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(group_sum, own.x + own.y + own.z + own.w);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    atomic_add(sum, *group_sum);
  }
}

kernel void sum_words(global uint* sum, global const uchar* from, ulong bytes) {
  local uint group_sum;
  const ulong packets = bytes / sizeof(uint4);
  const ulong first = (ulong)get_group_id(0) * READ_LOADS * get_local_size(0) + get_local_id(0);
  const ulong last = first + (READ_LOADS - 1) * get_local_size(0);
  uint4 sums = 0;
  // Without a test for each load, all are under way before the first is needed.
  if (last < packets) {
#pragma unroll
    for (uint i = 0; i < READ_LOADS; ++i) {
      sums += ((global const uint4*)from)[first + i * get_local_size(0)];
    }
  } else {
    for (ulong i = first; i < packets; i += get_local_size(0)) {
      sums += ((global const uint4*)from)[i];
    }
  }
  if (first == 0) {
    for (ulong i = packets * sizeof(uint4); i < bytes; ++i) {
      sums.x += (uint)from[i] << (i % 4 * 8);
    }
  }
  add_up_group(sum, &group_sum, sums);
}

// Work-groups are the readers of kernels/common/passes.hpp, which gives the reasons.
ulong slice_start(ulong slice, ulong packets) {
  const ulong readers = get_num_groups(0);
  return slice / readers * packets + slice % readers * packets / readers / 32 * 32;
}

kernel void sum_passes(global uint* sum, global const uint4* from, ulong packets, ulong passes) {
  local uint group_sum;
  const uint width = get_local_size(0);
  uint4 sums = 0;
  uint begin = slice_start(get_group_id(0), packets);
  for (long left = slice_start(get_group_id(0) + passes, packets); left > 0; left -= packets) {
    const uint end = min((ulong)left, packets);
    uint index = begin + get_local_id(0);
#ifdef ON_A_CPU
    // Its one work-item needs wide loads, and sums that do not wait for each other.
    uint16 even = 0;
    uint16 odd = 0;
    for (; index + 8 <= end; index += 8) {
      even += vload16(0, (global const uint*)(from + index));
      odd += vload16(1, (global const uint*)(from + index));
    }
    even += odd;
    sums += even.lo.lo + even.lo.hi + even.hi.lo + even.hi.hi;
#endif
    for (; index + (READ_LOADS - 1) * width < end; index += READ_LOADS * width) {
#pragma unroll
      for (uint i = 0; i < READ_LOADS; ++i) {
        sums += from[index + i * width];
      }
    }
    for (; index < end; index += width) {
      sums += from[index];
    }
    begin = 0;
  }
  add_up_group(sum, &group_sum, sums);
}

kernel void write_ramp(global uchar* to, ulong offset, ulong bytes, uint first, uint step) {
  to += offset;
  const ulong index = work_item_index();
  const uint word = first + (uint)(index * 4) * step;
  if (index < bytes / sizeof(uint4)) {
    ((global uint4*)to)[index] = word + (uint4)(0, 1, 2, 3) * step;
  } else {
    for (uint i = 0; index * sizeof(uint4) + i < bytes; ++i) {
      to[index * sizeof(uint4) + i] = (word + i / 4 * step) >> (i % 4 * 8);
    }
  }
}

kernel void follow_links(global ulong* state, global const ulong* links, ulong steps) {
  ulong word = state[0];
  for (ulong i = 0; i < steps; ++i) {
    word = links[word];
  }
  state[0] = word;
  state[1] += steps;
}

kernel void do_nothing(void) {}
