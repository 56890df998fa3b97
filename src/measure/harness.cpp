#include "measure/harness.hpp"

#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "measure/memory_check.hpp"
#include "measure/sampling.hpp"
#include "measure/workloads.hpp"

namespace gpubench {
namespace {

constexpr double warm_up_seconds = 0.01;
// An idle GPU has lowered its clocks and slowed its link, and needs load to raise them.
constexpr double wake_up_seconds = 0.1;

BatchTime time_batch(const Case& work, const Workload& workload, Queue& queue,
                     std::size_t operations) {
  const bool by_device = work.clock == Clock::device;
  const std::size_t operations_per_wait = work.wait == Wait::each ? 1 : operations;
  double device_seconds = 0;
  const Stopwatch host_clock;
  for (std::size_t done = 0; done < operations; done += operations_per_wait) {
    if (by_device) {
      device_seconds += queue.time_on_device(operations_per_wait, [&] { workload.enqueue(queue); });
      continue;
    }
    for (std::size_t i = 0; i < operations_per_wait; ++i) {
      workload.enqueue(queue);
    }
    queue.wait();
  }
  const double wall = host_clock.seconds();
  return {.measured = by_device ? device_seconds : wall, .wall = wall};
}

// Before every sample, since work that stops happening midway leaves the right data behind, with
// times that are too good. Read back, since the same goes for poison that does not land.
void poison_tail(Checker& checker, const Workload& workload) {
  const Region tail = workload.destination.tail();
  checker.fill(tail, workload.expected.inverted());
  checker.expect(tail, workload.expected.inverted(), "reading back the poison");
}

}  // namespace

Outcome Harness::measure(const Case& work, std::optional<std::uint64_t> free_host_bytes) {
  try {
    Samples samples = verified_samples(work, free_host_bytes);
    return {.status = Status::ok, .verified = true, .samples = std::move(samples)};
  } catch (const Unsupported& error) {
    return {.status = Status::unsupported, .reason = error.what()};
  } catch (const OutOfMemory& error) {
    return {.status = Status::skipped,
            .reason = fmt::format("too little memory: {}", error.what())};
  } catch (const WrongData& error) {
    return {.status = Status::failed,
            .reason = fmt::format("wrong data in {} {}", case_name(work), error.what()),
            .verified = false};
  } catch (const std::exception& error) {
    return {.status = Status::failed, .reason = error.what()};
  }
}

Samples Harness::verified_samples(const Case& work, std::optional<std::uint64_t> free_host_bytes) {
  if (!device_) {
    device_ = open_();
  }
  device_->require_support(work);
  require_memory(work, device_->memory_limits(), free_host_bytes);
  if (!checker_) {
    checker_ = std::make_unique<Checker>(*device_, *threads_);
  }
  const Pattern source = Pattern::source_of(work);
  const Workload workload = make_workload(*device_, work, source);
  // Made after the buffers, so that on an error it drains before they are freed.
  const auto queue = device_->make_queue(work.clock);
  const TimeBatch timer = [&](std::size_t operations) {
    return time_batch(work, workload, *queue, operations);
  };

  checker_->fill(workload.source, source);
  if (std::holds_alternative<HostBuffer*>(workload.destination.buffer)) {
    // Many threads fault the pages in far sooner than the first copy would.
    checker_->fill(workload.destination, workload.expected.inverted());
  }
  const std::size_t batch = warm_up(timer, device_is_awake_ ? warm_up_seconds : wake_up_seconds);
  device_is_awake_ = true;

  checker_->fill(workload.destination, workload.expected.inverted());
  Samples samples = take_samples(
      [&](std::size_t operations) {
        poison_tail(*checker_, workload);
        return timer(operations);
      },
      batch);
  checker_->expect(workload.destination, workload.expected, "after the timed samples");
  return samples;
}

}  // namespace gpubench
