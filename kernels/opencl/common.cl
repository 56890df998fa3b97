// Comes first in every program.

// Widened first, since some drivers compute get_global_id in 32 bits.
ulong work_item_index(void) {
  const ulong row = (ulong)get_group_id(0) * get_local_size(1) + get_local_id(1);
  return row * get_local_size(0) + get_local_id(0);
}
