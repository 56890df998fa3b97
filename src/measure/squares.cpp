#include "measure/benchmarks.hpp"

namespace gpubench::build {
namespace {

// One uploads while one downloads, and the third covers the gap in which they square. More lanes
// only get in each other's way on the link.
constexpr std::size_t pipeline_lanes = 3;
// The first upload and the last download have the link to themselves, so pieces must be many; but
// each costs a pause on it.
constexpr std::size_t pipeline_pieces = 32;
constexpr std::size_t smallest_piece = 512 * kib;
constexpr std::size_t largest_piece = 16 * mib;

SquareKernel square_kernel(const Case& work, DeviceAddress out, DeviceAddress in,
                           std::size_t bytes) {
  const ElementType type = work.type.value();
  return {.out = out,
          .in = in,
          .elements = bytes / element_bytes(type),
          .type = type,
          .method = work.benchmark == Benchmark::square ? work.method.value() : Method::tuned};
}

// Into a second buffer: squaring in place decays to zero or infinity, which proves nothing.
Pattern expect_squares(WorkloadBuilder& builder, const Operand& out, const Operand& in) {
  const Pattern pattern = builder.new_pattern();
  builder.add_source(in, pattern);
  builder.add_destination(out, pattern.squared());
  return pattern;
}

void in_one_kernel(WorkloadBuilder& builder, const Operand& out, const Operand& in) {
  expect_squares(builder, out, in);
  const Kernel kernel = square_kernel(builder.work, out.address, in.address, builder.work.bytes);
  builder.workload.enqueue = repeated([kernel, queue = builder.queue()] { queue->launch(kernel); });
}

// Lanes take the pieces in turn. Each has its own queue and buffers, so none waits for another.
void in_pieces(WorkloadBuilder& builder, const Operand& out, const Operand& in,
               std::size_t piece_bytes) {
  struct Lane {
    Queue* queue;
    Operand in;
    Operand out;
  };
  const Case work = builder.work;
  const Pattern pattern = expect_squares(builder, out, in);
  std::vector<Lane> lanes;
  while (lanes.size() < pipeline_lanes && lanes.size() * piece_bytes < work.bytes) {
    lanes.push_back({.queue = builder.queue(),
                     .in = builder.device_buffer(builder.context.own, piece_bytes),
                     .out = builder.device_buffer(builder.context.own, piece_bytes)});
    builder.add_waypoint(lanes.back().in, pattern);
    builder.add_waypoint(lanes.back().out, pattern.squared());
  }
  builder.workload.enqueue = repeated([=] {
    for (std::size_t position = 0; position < work.bytes; position += piece_bytes) {
      const Lane& lane = lanes[position / piece_bytes % lanes.size()];
      const std::size_t bytes = std::min(piece_bytes, work.bytes - position);
      lane.queue->upload(lane.in.address, in.host_bytes().subspan(position, bytes));
      lane.queue->launch(square_kernel(work, lane.out.address, lane.in.address, bytes));
      lane.queue->download(out.host_bytes().subspan(position, bytes), lane.out.address);
      lane.queue->flush();
    }
  });
}

}  // namespace

void square(WorkloadBuilder& builder) {
  const Operand in = builder.device_buffer();
  in_one_kernel(builder, builder.device_buffer(), in);
}

void round_trip(WorkloadBuilder& builder) {
  const Case& work = builder.work;
  if (work.method == Method::zero_copy && work.offset % 16 != 0) {
    throw Unsupported("the square kernel needs an offset that is a multiple of 16");
  }
  const Operand in = builder.host_buffer();
  const Operand out = builder.host_buffer();
  if (work.method == Method::zero_copy) {
    in_one_kernel(builder, out, in);
  } else if (work.method == Method::serial) {
    in_pieces(builder, out, in, work.bytes);
  } else {
    const std::size_t piece = round_up(work.bytes / pipeline_pieces, 4 * kib);
    in_pieces(builder, out, in,
              std::min(work.bytes, std::clamp(piece, smallest_piece, largest_piece)));
  }
}

}  // namespace gpubench::build
