#include "measure/benchmarks.hpp"
#include "measure/pieces.hpp"

namespace gpubench::build {
namespace {

void expect_a_copy(WorkloadBuilder& builder, const Operand& to, const Operand& from) {
  const Pattern pattern = builder.new_pattern();
  builder.add_source(from, pattern);
  builder.add_destination(to, pattern);
}

// A staged download that is dropped or cut short would find its chunk still holding the right data,
// from the operation before. So both ends of each chunk are compared, and then poisoned.
void prove_chunk(const Pattern& pattern, std::span<std::byte> chunk, std::size_t position) {
  const std::size_t bytes = std::min(Pattern::word_bytes, chunk.size());
  const std::array starts{std::size_t{0}, chunk.size() - bytes};
  for (const std::size_t start : starts) {
    if (const auto mismatch = pattern.compare(chunk.subspan(start, bytes), position + start)) {
      throw WrongData(mismatch->text() + " (at an end of a staged chunk)");
    }
  }
  for (const std::size_t start : starts) {
    pattern.inverted().write(chunk.subspan(start, bytes), position + start);
  }
}

using Shifted = std::function<void(std::size_t shift)>;

// From or to the host, by a Queue or by Staging.
template <class Mover>
Shifted transfer_by(Mover* mover, const Operand& to, const Operand& from,
                    const auto&... for_download) {
  if (from.region.is_on_host()) {
    return [mover, to = to.address, from = from.region.host_bytes()](std::size_t shift) {
      mover->upload(to.plus(shift), from);
    };
  }
  const auto room = to.region.host_room();
  return [=, bytes = to.region.bytes, from = from.address](std::size_t shift) {
    mover->download(room.subspan(shift, bytes), from, for_download...);
  };
}

// By the API's own call or by a kernel.
Shifted copy_on(Queue* queue, const Case& work, const Operand& to, const Operand& from) {
  const std::size_t bytes = from.region.bytes;
  const Method method = work.method.value();
  if (method == Method::kernel || method == Method::kernel_write || uses_bulk_copy(work)) {
    return [=, crosses_link = crosses_a_link(work),
            is_bulk = uses_bulk_copy(work)](std::size_t shift) {
      queue->launch(CopyKernel{.to = to.address.plus(shift),
                               .from = from.address,
                               .bytes = bytes,
                               .crosses_link = crosses_link,
                               .is_bulk = is_bulk});
    };
  }
  if (!uses_copy_call(work)) {
    throw Unsupported(std::string{name_of(method)} + " is no way to copy");
  }
  if (from.region.is_on_host() || to.region.is_on_host()) {
    return transfer_by(queue, to, from);
  }
  return [=](std::size_t shift) { queue->copy(to.address.plus(shift), from.address, bytes); };
}

Share share_of(WorkloadBuilder& builder, Queue* queue, const Operand& to, const Operand& from) {
  if (builder.work.piece > 0) {
    return (builder.work.pitch > 0 ? rows : shuffled_pieces)(builder, queue, to, from);
  }
  expect_a_copy(builder, to, from);
  return {.enqueue = [whole = copy_on(queue, builder.work, to, from)](
                         std::size_t shift, std::size_t /*turn*/) { whole(shift); }};
}

Shifted in_turns(const std::vector<Share>& shares, const std::vector<Queue*>& queues) {
  const std::size_t turns = std::ranges::max(shares, {}, &Share::turns).turns;
  return [=](std::size_t shift) {
    for (std::size_t turn = 0; turn < turns; ++turn) {
      for (const Share& share : shares) {
        if (turn < share.turns) {
          share.enqueue(shift, turn);
        }
      }
    }
    if (queues.size() > 1) {
      std::ranges::for_each(queues, &Queue::flush);
    }
  };
}

// Queues do not wait for each other, so each share is a destination with slots of its own.
std::size_t destination_bytes(const WorkloadBuilder& builder) {
  return buffer_bytes(builder.work) + ((builder.work.queues - 1) * builder.context.room());
}

// On queues of that device.
Operation copy(WorkloadBuilder& builder, const Operand& to, const Operand& from,
               const DeviceAccess& access) {
  const std::size_t queues = builder.work.queues;
  const std::size_t unit = share_unit(builder.work);
  const auto start_of = [&, bytes = from.region.bytes](std::size_t share) {
    return share == queues ? bytes : bytes / unit * share / queues * unit;
  };
  Operation operation;
  std::vector<Share> shares;
  for (std::size_t share = 0; share < queues; ++share) {
    const std::size_t start = start_of(share);
    const std::size_t bytes = start_of(share + 1) - start;
    shares.push_back(share_of(builder, operation.queues.emplace_back(builder.queue(access)),
                              to.part(start + (share * builder.context.room()), bytes),
                              from.part(start, bytes)));
    operation.destinations.push_back(builder.workload.operation.destinations.back());
  }
  operation.enqueue = repeated(in_turns(shares, operation.queues), builder.context.slot_stride);
  return operation;
}

Enqueue staged_copy(WorkloadBuilder& builder, const Operand& to, const Operand& from) {
  expect_a_copy(builder, to, from);
  builder.workload.staging =
      std::make_unique<Staging>(*builder.context.own.device, builder.context.cpus);
  const Staging::ChunkWork prove =
      std::bind_front(prove_chunk, builder.workload.sources.back().pattern);
  return repeated(transfer_by(builder.workload.staging.get(), to, from, prove));
}

void one_way(WorkloadBuilder& builder, const Operand& to, const Operand& from) {
  builder.workload.operation.enqueue = builder.work.method == Method::staged
                                           ? staged_copy(builder, to, from)
                                           : copy(builder, to, from, builder.context.own).enqueue;
}

Operand host_destination(WorkloadBuilder& builder) {
  return builder.host_buffer(destination_bytes(builder));
}

Operand device_destination(WorkloadBuilder& builder) {
  return builder.device_buffer(builder.context.own, destination_bytes(builder));
}

Operation between(WorkloadBuilder& builder, const DeviceAccess& source,
                  const DeviceAccess& destination) {
  const Operand from = builder.device_buffer(source, builder.work.bytes);
  const Operand to = builder.device_buffer(destination, destination_bytes(builder));
  return copy(builder, to, from, is_done_by_destination(builder.work) ? destination : source);
}

void both_ways(WorkloadBuilder& builder, const Operation& forward, const Operation& reverse) {
  builder.workload.directions = {forward, reverse};
  builder.workload.operation.enqueue = [=](const Batch& batch) {
    for (std::size_t i = 0; i < batch.operations; ++i) {
      for (const Operation* direction : {&forward, &reverse}) {
        direction->enqueue(batch.only(i));
        direction->queues.front()->flush();
      }
    }
  };
}

}  // namespace

void h2d(WorkloadBuilder& builder) {
  const Operand from = builder.host_buffer();
  one_way(builder, device_destination(builder), from);
}

void d2h(WorkloadBuilder& builder) {
  const Operand from = builder.device_buffer();
  one_way(builder, host_destination(builder), from);
}

void d2d(WorkloadBuilder& builder) {
  const Operand from = builder.device_buffer();
  one_way(builder, device_destination(builder), from);
}

void duplex(WorkloadBuilder& builder) {
  const DeviceAccess& access = builder.context.own;
  const Operand host_source = builder.host_buffer();
  const Operand device_source = builder.device_buffer();
  const Operation up = copy(builder, device_destination(builder), host_source, access);
  both_ways(builder, up, copy(builder, host_destination(builder), device_source, access));
}

void p2p(WorkloadBuilder& builder) {
  builder.workload.operation.enqueue =
      between(builder, builder.context.own, builder.context.peer).enqueue;
}

void p2p_duplex(WorkloadBuilder& builder) {
  const Operation there = between(builder, builder.context.own, builder.context.peer);
  both_ways(builder, there, between(builder, builder.context.peer, builder.context.own));
}

}  // namespace gpubench::build
