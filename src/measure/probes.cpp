#include <fmt/format.h>

#include <atomic>

#include "measure/benchmarks.hpp"

namespace gpubench::build {
namespace {

// Beyond this no cache holds the chain, and walking all of it would take seconds.
constexpr std::size_t most_links_to_prime = 1 << 19;

// A small value on the device, which starts as zero.
template <class Value>
class DeviceValue {
 public:
  DeviceValue(WorkloadBuilder& builder, Queue* queue)
      : queue_(queue), address_(builder.device_buffer(builder.context.own, sizeof(Value)).address) {
    const Value zero{};
    queue_->upload(address_, std::as_bytes(std::span{&zero, 1}));
    queue_->wait();
  }

  [[nodiscard]] DeviceBuffer* buffer() const { return address_.buffer; }

  [[nodiscard]] Value get() const {
    Value value{};
    queue_->download(std::as_writable_bytes(std::span{&value, 1}), address_);
    queue_->wait();
    return value;
  }

 private:
  Queue* queue_;
  DeviceAddress address_;
};

std::uint32_t checksum_of(const Pattern& pattern, std::size_t bytes, unsigned cpus) {
  std::atomic<std::uint32_t> sum = 0;
  ThreadPool(cpus).for_slices(
      bytes, [&](std::size_t begin, std::size_t end) { sum += pattern.sum_of_words(begin, end); });
  return sum;
}

}  // namespace

// For `reread` too. Every operation adds to one sum, which thus also proves how many took place.
void read(WorkloadBuilder& builder) {
  const Operand from = builder.device_buffer();
  const Pattern pattern = builder.new_pattern();
  builder.add_source(from, pattern);
  Queue* const queue = builder.queue();
  const DeviceValue<std::uint32_t> sum(builder, queue);
  const ReadKernel kernel{.sum = sum.buffer(),
                          .from = from.address.buffer,
                          .bytes = builder.work.bytes,
                          .passes = passes_of(builder.work)};
  const auto count = std::make_shared<std::uint32_t>(0);
  const Enqueue enqueue = repeated([=](std::size_t /*shift*/) {
    queue->launch(kernel);
    ++*count;
  });
  builder.workload.operation.enqueue = enqueue;
  builder.workload.check_value = [=, cpus = builder.context.cpus] {
    // An even count would shift an error in the top bits out of the sum.
    enqueue({.operations = 1 - (*count % 2)});
    const std::uint32_t expected = *count * static_cast<std::uint32_t>(kernel.passes) *
                                   checksum_of(pattern, kernel.bytes, cpus);
    if (const std::uint32_t actual = sum.get(); actual != expected) {
      throw WrongData(
          fmt::format("in the checksum: expected {:#010x}, got {:#010x}", expected, actual));
    }
  };
}

void write(WorkloadBuilder& builder) {
  const Operand to = builder.device_buffer();
  const Pattern pattern = builder.new_pattern().ramp();
  builder.add_destination(to, pattern);
  builder.workload.operation.enqueue = repeated([=, queue = builder.queue()](std::size_t shift) {
    queue->launch(WriteKernel{.to = to.address.plus(shift),
                              .bytes = to.region.bytes,
                              .first = pattern.ramp_start(),
                              .step = patterns::ramp_step});
  });
}

void launch(WorkloadBuilder& builder) {
  builder.workload.operation.enqueue =
      repeated([queue = builder.queue()](std::size_t /*shift*/) { queue->launch(EmptyKernel{}); });
}

// A batch is one kernel. It goes on where the last one stopped, or it would find its links cached.
void chase(WorkloadBuilder& builder) {
  const bool is_remote = crosses_a_link(builder.work);
  const std::size_t length = builder.work.bytes / chase_stride;
  const Chain chain(length, !is_remote);
  const DeviceAccess& holder = has_peer(builder.work) ? builder.context.peer : builder.context.own;
  const Operand links = has_host_buffer(builder.work)
                            ? builder.host_buffer()
                            : builder.device_buffer(holder, builder.work.bytes);
  builder.add_source(links, Pattern::links_of(chain));
  Queue* const queue = builder.queue();
  const DeviceValue<std::array<std::uint64_t, 2>> state(builder, queue);
  const auto steps_taken = std::make_shared<std::uint64_t>(0);

  builder.workload.priming_operations = !is_remote && length <= most_links_to_prime ? length : 0;
  builder.workload.operation.enqueue = [=](const Batch& batch) {
    queue->launch(ChaseKernel{.state = state.buffer(),
                              .links = links.address.buffer,
                              .steps = batch.operations,
                              .bypasses_caches = is_remote});
    *steps_taken += batch.operations;
  };
  builder.workload.check_value = [=] {
    std::uint64_t link = 0;
    for (std::uint64_t step = 0; step < *steps_taken % length; ++step) {
      link = chain.after(link);
    }
    const auto [word, steps] = state.get();
    if (word * sizeof word != link * chase_stride || steps != *steps_taken) {
      throw WrongData(
          fmt::format("at the end of the walk: expected offset {} after {} loads, got {} after {}",
                      link * chase_stride, *steps_taken, word * sizeof word, steps));
    }
  };
}

}  // namespace gpubench::build
