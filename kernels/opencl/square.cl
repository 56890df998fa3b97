// Built once for each element type, with one of TYPE_f32, TYPE_f64 and TYPE_c64 defined.
// A Packet is the 16 bytes that one work-item moves with one load and one store.

#if defined(TYPE_c64)
typedef float2 Element;
typedef float4 Packet;
Element squared(Element z) {
  return (Element)(z.x * z.x - z.y * z.y, 2 * z.x * z.y);
}
Packet squared_packet(Packet packet) {
  return (Packet)(squared(packet.lo), squared(packet.hi));
}
#else
#if defined(TYPE_f64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Element;
typedef double2 Packet;
#else
typedef float Element;
typedef float4 Packet;
#endif
Element squared(Element value) {
  return value * value;
}
Packet squared_packet(Packet packet) {
  return packet * packet;
}
#endif

kernel void square_packets(global Element* out, ulong out_start, global const Element* in,
                           ulong in_start, ulong count) {
  out += out_start;
  in += in_start;
  const ulong per_packet = sizeof(Packet) / sizeof(Element);
  const ulong index = work_item_index();
  const ulong first = index * per_packet;
  if (first + per_packet <= count) {
    ((global Packet*)out)[index] = squared_packet(((global const Packet*)in)[index]);
  } else {
    for (ulong i = first; i < count; ++i) {
      out[i] = squared(in[i]);
    }
  }
}

kernel void square_elements(global Element* out, ulong out_start, global const Element* in,
                            ulong in_start, ulong count) {
  out += out_start;
  in += in_start;
  const ulong index = work_item_index();
  if (index < count) {
    out[index] = squared(in[index]);
  }
}
