#include "measure/trial.hpp"

#include "base/stopwatch.hpp"

namespace gpubench {
namespace {

// `run_and_wait` does so many operations, and returns the device's time if that clock is in use.
template <class RunAndWait>
BatchTime time_operations(const Case& work, std::size_t operations, RunAndWait run_and_wait) {
  const std::size_t per_wait = work.wait == Wait::each ? 1 : operations;
  double device_seconds = 0;
  const Stopwatch host_clock;
  for (std::size_t done = 0; done < operations; done += per_wait) {
    device_seconds += run_and_wait(per_wait);
  }
  const double wall = host_clock.seconds();
  return {.measured = work.clock == Clock::device ? device_seconds : wall, .wall = wall};
}

void poison_part(const Contents& contents, const Region& region) {
  contents.checker->fill(region, contents.pattern.inverted());
}

}  // namespace

void Trial::start() {
  for (const Contents& source : workload_.sources) {
    source.checker->fill(source.region, source.pattern);
  }
  for (const Contents& destination : workload_.destinations) {
    // Many threads fault fresh pages in far sooner than the first copy would.
    if (destination.region.is_on_host() && work_.memory == Memory::pageable) {
      poison_part(destination, destination.region);
    }
  }
  time_batch(std::max<std::size_t>(1, workload_.priming_operations));
}

void Trial::warm_up(double min_seconds, Pace pace) {
  batch_operations_ =
      warmed_up_batch([&](std::size_t count) { return time_batch(count); }, min_seconds, pace);
}

void Trial::poison() const {
  for (const auto* written : {&workload_.waypoints, &workload_.destinations}) {
    for (const Contents& contents : *written) {
      poison_part(contents, contents.region);
    }
  }
}

Lane Trial::lane(const std::function<void()>& enter) {
  return {.enter = enter,
          .time_batch =
              [this](std::size_t operations) {
                poison_tails();
                return time_batch(operations);
              },
          .operations = batch_operations_};
}

// Their poison is not read back: that copy would wait behind those of the other direction.
std::vector<Lane> Trial::direction_lanes(const std::function<void()>& enter) const {
  std::vector<Lane> lanes;
  lanes.reserve(workload_.directions.size());
  for (const Workload::Direction& direction : workload_.directions) {
    const Contents& destination = workload_.destinations.at(lanes.size());
    const auto time_direction = [this, &direction, &destination](std::size_t operations) {
      poison_part(destination, destination.region.tail());
      return time_operations(work_, operations, [&](std::size_t count) {
        direction.enqueue(count);
        direction.queue->wait();
        return 0.0;
      });
    };
    lanes.push_back(
        {.enter = enter, .time_batch = time_direction, .operations = batch_operations_});
  }
  return lanes;
}

void Trial::verify_tails() const {
  for (const Contents& contents : workload_.destinations) {
    contents.checker->expect(contents.region.tail(), contents.pattern,
                             "after timing each direction");
  }
}

void Trial::verify() const {
  for (const Contents& contents : workload_.destinations) {
    contents.checker->expect(contents.region, contents.pattern, "after the timed samples");
  }
  if (workload_.check_value) {
    workload_.check_value();
  }
}

BatchTime Trial::time_batch(std::size_t operations) {
  return time_operations(work_, operations, [&](std::size_t count) {
    if (work_.clock == Clock::device) {
      return workload_.queues.front()->time_on_device([&] { workload_.enqueue(count); });
    }
    workload_.enqueue(count);
    for (const auto& queue : workload_.queues) {
      queue->wait();
    }
    return 0.0;
  });
}

// Poison is data that differs from the expected. It is written before every sample, because work
// that stopped midway would leave the right data behind, with times that are too good. It is read
// back, because the same would happen if the poison never arrived.
void Trial::poison_tails() const {
  for (const auto* written : {&workload_.waypoints, &workload_.destinations}) {
    for (const Contents& contents : *written) {
      const Region tail = contents.region.tail();
      poison_part(contents, tail);
      contents.checker->expect(tail, contents.pattern.inverted(), "reading back the poison");
    }
  }
}

}  // namespace gpubench
