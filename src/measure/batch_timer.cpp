#include "measure/batch_timer.hpp"

#include <fmt/format.h>

namespace gpubench {
namespace {

// A strip proves an operation's end, and not its middle, so a batch may be only so much faster than
// a single operation whose every byte is checked. That is for each queue, since queues overlap.
constexpr double most_gain_over_single = 1.5;
// Starting and waiting cost a single operation this much, and twice a round trip to the device.
constexpr double start_and_wait_seconds = 100e-6;
// A single operation is often delayed by chance, but not so many times in a row.
constexpr int most_doubts = 20;

// A batch hides what it costs to hand over each piece.
double start_seconds_of(const Case& work) {
  constexpr double piece_seconds = 10e-6;
  const std::uint64_t pieces = hands_over_each_piece(work) ? work.bytes / work.piece : 0;
  return start_and_wait_seconds + (static_cast<double>(pieces) * piece_seconds);
}

}  // namespace

BatchTimer::BatchTimer(const Case& work, const Operation& operation, std::size_t slot_count,
                       Host& host, CpuUse cpu_use)
    : wait_(work.wait),
      clock_(work.clock),
      operation_(&operation),
      host_(&host),
      cpu_use_(cpu_use),
      start_seconds_(start_seconds_of(work)),
      proof_(operation, slot_count, work) {}

BatchTime BatchTimer::run_unproven(std::size_t operations) {
  return run(proof_.next_unproven(operations));
}

BatchTime BatchTimer::sample(std::size_t operations) {
  // One slot is left for a single operation.
  const std::size_t most = proof_.most_operations() - 1;
  BatchTime total;
  TimeSpent spent;
  for (std::size_t left = operations; left > 0; left -= std::min(left, most)) {
    const BatchTime part = run_proven(std::min(left, most), spent);
    total = {.measured = total.measured + part.measured,
             .wall = total.wall + part.wall,
             .starvation = total.starvation ? total.starvation : part.starvation};
  }
  total.starvation = total.starvation ? total.starvation : starvation_in(spent);
  return total;
}

BatchTime BatchTimer::run(const Batch& batch) {
  const auto run_and_wait = [&](const Batch& part) {
    if (clock_ == Clock::device) {
      return operation_->queues.front()->time_on_device([&] { operation_->enqueue(part); });
    }
    operation_->enqueue(part);
    for (Queue* queue : operation_->queues) {
      queue->wait();
    }
    return 0.0;
  };
  double device_seconds = 0;
  const double start = common_start();
  if (wait_ == Wait::each) {
    for (std::size_t i = 0; i < batch.operations; ++i) {
      device_seconds += run_and_wait(batch.only(i));
    }
  } else {
    device_seconds = run_and_wait(batch);
  }
  const double wall = seconds_since(start);
  return {.measured = clock_ == Clock::device ? device_seconds : wall, .wall = wall};
}

void BatchTimer::hold_against_singles(double wall_per_operation) {
  std::optional<Starvation> starvation;
  for (int doubts = 0; !is_plausible(wall_per_operation); ++doubts) {
    if (doubts == most_doubts && starvation) {
      throw Starved(*starvation);
    }
    if (doubts == most_doubts) {
      refuse(wall_per_operation);
    }
    proof_.poison_for(2);
    // So that it finds the caches and the device as an operation in a batch does.
    run(proof_.next(1));
    starvation = starvation_in(time_a_single());
  }
}

// A batch that is too fast for the best single operation so far is followed at once by another
// such, and is run again if that does not clear it.
BatchTime BatchTimer::run_proven(std::size_t operations, TimeSpent& spent) {
  for (int doubts = 1;; ++doubts) {
    proof_.poison_for(operations + 1);
    CpuWatch watch(*host_);
    BatchTime time = run(proof_.next(operations));
    const TimeSpent lap = watch.lap();
    const double each = time.wall / static_cast<double>(operations);
    if (operations == 1 || is_plausible(each)) {
      proof_.check_quickly("after a timed batch");
    } else if (const TimeSpent single = time_a_single(); !is_plausible(each)) {
      time.starvation = starvation_in(single);
      if (!time.starvation && doubts == most_doubts) {
        refuse(each);
      }
      if (!time.starvation) {
        continue;
      }
    }
    spent.add(lap);
    return time;
  }
}

// On a CPU a single operation's time proves nothing: its threads queue behind any other program's,
// and find their data in another core's cache.
bool BatchTimer::is_plausible(double wall_per_operation) const {
  const auto queues = static_cast<double>(std::max<std::size_t>(1, operation_->queues.size()));
  return cpu_use_ == CpuUse::is_the_device || operation_->destinations.empty() ||
         single_seconds_ <= most_gain_over_single * queues * wall_per_operation;
}

TimeSpent BatchTimer::time_a_single() {
  CpuWatch watch(*host_);
  const double wall = run(proof_.next(1)).wall;
  const TimeSpent spent = watch.lap();
  proof_.check_fully("after a timed batch");

  const auto time_a_round_trip = [&] {
    const double start = common_start();
    operation_->destinations.front().checker->make_a_round_trip();
    if (operation_->agreement != nullptr) {
      operation_->agreement->wait_for_all();
    }
    return seconds_since(start);
  };
  const double round_trip = std::min({time_a_round_trip(), time_a_round_trip()});
  single_seconds_ = std::min(single_seconds_, wall - start_seconds_ - (2 * round_trip));
  return spent;
}

double BatchTimer::common_start() const {
  if (operation_->agreement != nullptr) {
    operation_->agreement->wait_for_all();
  }
  return host_->now();
}

double BatchTimer::seconds_since(double start) const {
  const double own = host_->now() - start;
  return operation_->agreement != nullptr ? operation_->agreement->largest(own) : own;
}

std::optional<Starvation> BatchTimer::starvation_in(const TimeSpent& spent) const {
  const auto own = spent.starvation(cpu_use_);
  return operation_->agreement != nullptr ? operation_->agreement->any(own) : own;
}

void BatchTimer::refuse(double wall_per_operation) const {
  throw CutShort(fmt::format(
      "between the ends of its repetitions: in a batch each took {:.3g} ms, but one that was "
      "checked in full takes {:.3g} ms, so most were cut short; check the driver, and whatever "
      "stands between it and gpubench (LD_PRELOAD, a virtual GPU)",
      wall_per_operation * 1e3, single_seconds_ * 1e3));
}

}  // namespace gpubench
