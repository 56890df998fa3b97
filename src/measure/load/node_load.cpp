#include "measure/load/node_load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "measure/load/sizes.hpp"
#include "measure/starvation.hpp"

namespace gpubench {
namespace {

constexpr double tick_seconds = 0.05;

LapFailure failure_from(const std::exception_ptr& thrown, Load load) {
  using enum LapFailure::Kind;
  try {
    std::rethrow_exception(thrown);
  } catch (const WrongData& wrong) {
    return {.kind = wrong_data, .load = load, .reason = wrong.what()};
  } catch (const DeviceError& fault) {
    return {.kind = error, .load = load, .reason = fault.what()};
  } catch (const std::exception& lack) {
    // Of a feature, of memory or of threads.
    return {.kind = refused, .load = load, .reason = lack.what()};
  }
}

}  // namespace

void NodeLoad::open_devices(const LapJob& job, const ForGpus& for_gpus) {
  for_gpus(
      [&](std::size_t place) { group_.devices.push_back(backend_->open(job.devices[place])); });
  if (!job.pairs.empty()) {
    Job with_peers{.devices = job.devices};
    for (const auto& [from, to] : job.pairs) {
      with_peers.flows.push_back({.device = from, .peer = to});
    }
    group_ = backend_->open_group(with_peers);
  }
  for_gpus([&](std::size_t place) {
    Device& device = *group_.devices[place];
    gpus_.push_back({.place = place,
                     .device = &device,
                     .checker = &checkers_.emplace_back(device, host_->cpus().count())});
  });
}

// Its first step may compile kernels and claim memory, so it is taken while no other lane runs.
void NodeLoad::add_task(std::size_t place, Load load, std::unique_ptr<LoadLane> lane,
                        std::span<const LoadedGpu> peers) {
  Task& task = tasks_.emplace_back();
  task.place = place;
  task.load = load;
  task.lane = std::move(lane);
  std::ranges::transform(peers, std::back_inserter(task.peers), &LoadedGpu::place);
  try {
    task.lane->step();
    task.lane->finish();
  } catch (const std::exception&) {
    task.error = std::current_exception();
    throw;
  }
}

void NodeLoad::add_tasks(const LapJob& job, const ForGpus& for_gpus) {
  auto host_bytes = host_->free_memory_bytes();
  if (host_bytes) {
    *host_bytes /= gpus_.size();
  }
  // All before any is allocated, since a GPU holds buffers of its peers too.
  std::vector<LoadSizes> sizes;
  for_gpus([&](std::size_t place) {
    sizes.push_back(size_the_load(*gpus_[place].device, job.bytes, !job.pairs.empty(), host_bytes));
  });
  for_gpus([&](std::size_t place) {
    auto lane = std::make_unique<MemoryLane>(gpus_[place], sizes[place].walked_bytes);
    MemoryLane& memory = *lane;
    add_task(place, Load::memory, std::move(lane));
    memory.prove_verifier();
    walked_bytes_.push_back(memory.bytes());
    add_task(place, Load::host, std::make_unique<LinkLane>(gpus_[place], sizes[place].host_bytes));
  });
  // The smallest GPU must have room for what the others send it.
  const std::uint64_t peer_bytes = std::ranges::min(sizes, {}, &LoadSizes::peer_bytes).peer_bytes;
  for_gpus([&](std::size_t place) {
    // Each begins with its next neighbour, so that they do not all send to the same one at once.
    std::vector<LoadedGpu> peers;
    for (std::size_t ahead = 1; ahead < gpus_.size(); ++ahead) {
      if (const std::size_t peer = (place + ahead) % gpus_.size();
          job.pairs.contains({place, peer})) {
        peers.push_back(gpus_[peer]);
      }
    }
    if (!peers.empty()) {
      add_task(place, Load::peers,
               std::make_unique<LinkLane>(gpus_[place], peer_bytes, peers, job.are_pairs_on_nvlink),
               peers);
    }
  });
}

void NodeLoad::set_up(const LapJob& job, Lap& lap) {
  // The GPU on which an error is laid; none while all are worked on.
  std::optional<std::size_t> current;
  const ForGpus for_gpus = [&](const std::function<void(std::size_t)>& step) {
    for (std::size_t place = 0; place < job.devices.size(); ++place) {
      current = place;
      // For its host buffers, and those that the runtime makes for it.
      host_->bind("near", job.devices[place], true);
      step(place);
    }
    current.reset();
  };
  try {
    open_devices(job, for_gpus);
    add_tasks(job, for_gpus);
    host_->bind("any", job.devices.front(), true);
    threads_.emplace(static_cast<unsigned>(tasks_.size() + 1));
  } catch (const std::exception&) {
    const bool is_of_a_lane = !tasks_.empty() && tasks_.back().error;
    lap.gpus.at(current.value_or(0))
        .failures.push_back(is_of_a_lane ? failure_of(tasks_.back(), true)
                                         : failure_from(std::current_exception(),
                                                        current ? Load::memory : Load::peers));
  }
}

void NodeLoad::drive(Task& task, std::size_t device, double seconds) {
  try {
    host_->bind("near", device, true);
    CpuWatch watch(*host_);
    const double start = host_->now();
    double now = start;
    std::uint64_t bytes = 0;
    task.rate = {};
    for (bool goes_on = true; goes_on; goes_on = now - start < seconds || is_reading_) {
      bytes += task.lane->step();
      const double before = std::exchange(now, host_->now());
      task.rate.longest_wait_seconds = std::max(task.rate.longest_wait_seconds, now - before);
    }
    bytes += task.lane->finish();
    const TimeSpent spent = watch.lap();
    task.seconds = spent.wall;
    task.rate.gb_per_s = task.rate.own_gb_per_s = static_cast<double>(bytes) / spent.wall / 1e9;
    task.is_starved = spent
                          .starvation(is_a_cpu(*gpus_[task.place].device) ? CpuUse::is_the_device
                                                                          : CpuUse::one_thread)
                          .has_value();
  } catch (const std::exception&) {
    task.error = std::current_exception();
  }
  task.has_ended = true;
}

// It counts its ticks, so that the time for which the job was suspended is no hang.
bool NodeLoad::await_lanes(double seconds) {
  const auto ticks = static_cast<unsigned>((seconds + hang_seconds_) / tick_seconds);
  for (unsigned tick = 0; tick < ticks; ++tick) {
    if (lanes_.wait_for(std::chrono::duration<double>(tick_seconds)) == std::future_status::ready) {
      return true;
    }
  }
  return false;
}

LapFailure NodeLoad::failure_of(const Task& task, bool is_at_rest) {
  LapFailure failure = failure_from(task.error, task.load);
  if (failure.kind == LapFailure::Kind::wrong_data && is_at_rest) {
    try {
      task.lane->explain();
      failure.reason += ", but not when it was read again";
    } catch (const WrongData& precisely) {
      failure.reason = precisely.what();
    } catch (const ApiError& error) {
      failure.reason += fmt::format("; reading it again failed: {}", error.what());
    }
    failure.peer = task.lane->suspected_peer();
  }
  return failure;
}

// Of the lanes that have ended well.
void NodeLoad::note_rates(Lap& lap) const {
  std::vector<double> link_traffic(gpus_.size());
  std::vector<bool> is_whole(gpus_.size(), true);
  for (const Task& task : tasks_) {
    const bool has_rate = task.has_ended && !task.error && !task.is_starved;
    if (has_rate) {
      lap.gpus[task.place].rates[task.load] = task.rate;
    }
    // A byte that crosses a link is written and read once at this end, and one or the other at the
    // far end.
    const double rate = has_rate && task.load != Load::memory ? task.rate.gb_per_s : 0;
    link_traffic[task.place] += 2 * rate;
    for (const std::size_t peer : task.peers) {
      link_traffic[peer] += rate / static_cast<double>(task.peers.size());
      is_whole[peer] = is_whole[peer] && has_rate;
    }
    is_whole[task.place] = is_whole[task.place] && has_rate;
  }
  for (std::size_t place = 0; place < gpus_.size(); ++place) {
    if (auto& memory = lap.gpus[place].rates[Load::memory]; memory && is_whole[place]) {
      memory->gb_per_s += link_traffic[place];
    } else {
      memory.reset();
    }
  }
}

Lap NodeLoad::run(const LapJob& job) {
  Lap lap{.gpus = std::vector<GpuLap>(job.devices.size())};
  if (!threads_) {
    set_up(job, lap);
  }
  if (!threads_) {
    return lap;
  }
  for (Task& task : tasks_) {
    task.has_ended = false;
  }
  // A lap without any time has just one step.
  is_reading_ = job.seconds > 0;
  lanes_ = std::async(std::launch::async, [this, job] {
    threads_.value().run(tasks_.size() + 1, [&](std::size_t thread) {
      if (thread > 0) {
        Task& task = tasks_[thread - 1];
        drive(task, job.devices[task.place], job.seconds);
      }
    });
  });
  // The lanes go on until this is done, which may be slow with many NVLinks.
  host_->sleep(job.seconds / 4);
  for (std::size_t place = 0; place < gpus_.size(); ++place) {
    if (const std::size_t device = job.devices[place]; host_->can_read(device)) {
      lap.gpus[place].reading = host_->read_under_load(device, true);
    }
  }
  for (std::size_t place = 0; place < gpus_.size(); ++place) {
    lap.gpus[place].bytes = walked_bytes_[place];
    lap.gpus[place].reading.absorb(read_errors_(job.devices[place]));
  }
  is_reading_ = false;
  const bool is_at_rest = await_lanes(job.seconds);
  if (is_at_rest) {
    lanes_.get();
  }
  note_rates(lap);
  lap.seconds = job.seconds;
  for (const Task& task : tasks_) {
    std::vector<LapFailure>& failures = lap.gpus[task.place].failures;
    if (!task.has_ended) {
      failures.push_back(
          {.kind = LapFailure::Kind::hang,
           .load = task.load,
           .reason = fmt::format("had not ended {:g} s after it was due", hang_seconds_)});
    } else if (task.error) {
      failures.push_back(failure_of(task, is_at_rest));
    } else if (task.load == Load::memory && !task.is_starved) {
      lap.seconds = std::max(lap.seconds, task.seconds);
    }
  }
  return lap;
}

}  // namespace gpubench
