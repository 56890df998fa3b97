// The kernels that device/kernel.hpp describes, but for square. READ_LOADS is defined by the build.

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

kernel void sum_words(global uint* sum, global const uchar* from, ulong bytes) {
  local uint group_sum;
  if (get_local_id(0) == 0) {
    group_sum = 0;
  }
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
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&group_sum, sums.x + sums.y + sums.z + sums.w);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    atomic_add(sum, group_sum);
  }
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
