#include "measure/benchmarks.hpp"

namespace gpubench::build {
namespace {

// One uploads while one downloads, and the third covers the gap in which they square. More lanes
// only get in each other's way on the link.
constexpr std::size_t pipeline_lanes = 3;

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
void in_one_kernel(WorkloadBuilder& builder, const Operand& out, const Operand& in) {
  const Pattern pattern = builder.new_pattern();
  builder.add_source(in, pattern);
  builder.add_destination(out, pattern.squared());
  builder.workload.operation.enqueue =
      repeated([kernel = square_kernel(builder.work, out.address, in.address, builder.work.bytes),
                queue = builder.queue()](std::size_t shift) {
        SquareKernel shifted = kernel;
        shifted.out = kernel.out.plus(shift);
        queue->launch(shifted);
      });
}

// Lanes take the pieces in turn. Each has its own queue and buffers, so none waits for another.
// Every piece comes back to a destination with slots of its own, and so is proven by itself.
void in_pieces(WorkloadBuilder& builder, std::size_t piece_bytes) {
  struct Lane {
    Queue* queue;
    Operand in;
    Operand out;
  };
  const Case work = builder.work;
  const std::size_t pieces = round_up(work.bytes, piece_bytes) / piece_bytes;
  const std::size_t room = builder.context.room();
  const Operand in = builder.host_buffer();
  const Operand out = builder.host_buffer(work.bytes + ((pieces - 1) * room));
  const Pattern pattern = builder.new_pattern();
  builder.add_source(in, pattern);

  std::vector<Lane> lanes;
  while (lanes.size() < std::min(pipeline_lanes, pieces)) {
    lanes.push_back({.queue = builder.queue(),
                     .in = builder.device_buffer(builder.context.own, piece_bytes),
                     .out = builder.device_buffer(builder.context.own, piece_bytes)});
    builder.add_waypoint(lanes.back().in, pattern);
    builder.add_waypoint(lanes.back().out, pattern.squared());
  }
  std::vector<Region> results;
  for (std::size_t position = 0; position < work.bytes; position += piece_bytes) {
    const Operand result =
        out.part(position + (results.size() * room), std::min(piece_bytes, work.bytes - position));
    builder.add_destination(result, pattern.squared().after(position));
    results.push_back(result.region);
  }
  builder.workload.operation.enqueue = repeated([=](std::size_t shift) {
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      const Lane& lane = lanes[piece % lanes.size()];
      const std::size_t bytes = results[piece].bytes;
      const DeviceAddress uploaded = lane.in.address.plus(shift);
      const DeviceAddress squared = lane.out.address.plus(shift);
      lane.queue->upload(uploaded, in.region.part(piece * piece_bytes, bytes).host_bytes());
      lane.queue->launch(square_kernel(work, squared, uploaded, bytes));
      lane.queue->download(results[piece].part(shift, bytes).host_bytes(), squared);
      lane.queue->flush();
    }
  });
}

}  // namespace

// The first upload and the last download have the link to themselves, so pieces must be many; but
// each costs a pause on it.
std::size_t piece_bytes_of(const Case& work) {
  constexpr std::size_t usual_pieces = 32;
  constexpr std::size_t smallest = 512 * kib;
  constexpr std::size_t largest = 16 * mib;
  const std::size_t usual = round_up(work.bytes / usual_pieces, 4 * kib);
  return work.method == Method::pipelined
             ? std::min(work.bytes, std::clamp(usual, smallest, largest))
             : work.bytes;
}

void square(WorkloadBuilder& builder) {
  const Operand in = builder.device_buffer();
  in_one_kernel(builder, builder.device_buffer(), in);
}

void round_trip(WorkloadBuilder& builder) {
  const Case& work = builder.work;
  if (work.method == Method::zero_copy && work.offset % 16 != 0) {
    throw Unsupported("the square kernel needs an offset that is a multiple of 16");
  }
  if (work.method == Method::zero_copy) {
    const Operand in = builder.host_buffer();
    in_one_kernel(builder, builder.host_buffer(), in);
  } else {
    in_pieces(builder, piece_bytes_of(work));
  }
}

}  // namespace gpubench::build
