// The CUDA runner on the simulated node: the real back end and harness, in virtual time.
#include <fmt/format.h>

#include <bit>
#include <iostream>
#include <numeric>

#include "base/size.hpp"
#include "measure/harness.hpp"
#include "runner/real_host.hpp"
#include "runner/serve.hpp"
#include "simulator/node.hpp"

namespace gpubench::simulator {
namespace {

// Just large enough for kernels to fill and check it.
constexpr std::uint64_t most_bytes = (5 * mib) / 4;
// Each of many ranks reads the data of all.
constexpr std::uint64_t most_bytes_of_many_ranks = 128 * kib;
constexpr double batch_share = 0.1;
constexpr unsigned cpus_per_gpu = 2;

class SimulatedHost final : public RealHost {
 public:
  using RealHost::RealHost;

  double now() override { return this_thread().seconds; }
  void sleep(double seconds) override { this_thread().seconds += seconds; }
  // Virtual time stands still for a thread that has no CPU.
  CpuTimes cpu_times() override { return {}; }

  Cpus cpus() override {
    Cpus all;
    all.numbers.resize(has_one_cpu ? 1 : cpus_per_gpu * node().machine.gpus.size());
    std::iota(all.numbers.begin(), all.numbers.end(), 0);
    return all;
  }

  // hwloc names the nodes, but binds nothing on a machine that is not this one.
  Binding bind(const std::string& numa, std::size_t device, bool this_thread_only) override {
    Binding binding = RealHost::bind(numa, device, this_thread_only);
    this_thread().numa_node = binding.nodes.empty() ? 0 : binding.nodes.front();
    if (!binding.nodes.empty()) {
      binding.shortfall.reset();
    }
    return binding;
  }

  std::vector<unsigned> nodes_of(std::span<const std::byte> bytes) override {
    const std::scoped_lock lock(node().guard);
    const Allocation* const pinned = node().memory.find(std::bit_cast<Address>(bytes.data()));
    return pinned == nullptr ? std::vector<unsigned>{} : std::vector{pinned->numa_node};
  }

  // Each thread has a clock of its own, so one that shares its work out would gain time.
  bool has_one_cpu = false;
};

std::vector<Route> routes_of(const Job& job) {
  const auto gpu_at = [&](std::size_t place) {
    return node().gpu_of(static_cast<int>(job.devices.at(place)));
  };
  std::vector<Route> routes;
  for (const Flow& flow : job.flows) {
    const std::size_t own = gpu_at(flow.device);
    Route route{.from = static_cast<int>(own)};
    if (flow.peer) {
      route.to = static_cast<int>(gpu_at(*flow.peer));
      route.is_direct = node().machine.has_peer_access(own, gpu_at(*flow.peer));
    } else if (!has_host_buffer(flow.work)) {
      continue;
    }
    if (flow.work.benchmark != Benchmark::h2d) {
      routes.push_back(route);
    }
    if (flow.work.benchmark != Benchmark::d2h && flow.work.benchmark != Benchmark::p2p &&
        flow.work.benchmark != Benchmark::chase) {
      std::swap(route.from, route.to);
      routes.push_back(route);
    }
  }
  return routes;
}

// What the harness says of the shrunk work, in terms of the work that was asked for.
void restore(Outcome& outcome, const Case& asked, const Case& shrunk, double scale) {
  Extras& extras = outcome.extras;
  for (auto* rate : {&extras.forward_gb_per_s, &extras.reverse_gb_per_s, &extras.together_gb_per_s,
                     &extras.bus_gb_per_s}) {
    if (*rate) {
      **rate *= scale;
    }
  }
  if (const auto at = outcome.reason.find(case_name(shrunk)); at != std::string::npos) {
    outcome.reason.replace(at, case_name(shrunk).size(), case_name(asked));
  }
}

// With small buffers, each of whose bytes takes as long as those that it stands for. So the front
// end gets the times of the full size, and judges them by its rules for that size.
std::vector<Outcome> measure_shrunk(Harness& harness, SimulatedHost& machine,
                                    const protocol::Request& request,
                                    const OnProgress& on_progress) {
  Job job = request.job;
  double scale = 1;
  for (Flow& flow : job.flows) {
    const bool has_many_ranks =
        job.membership || (is_collective(flow.work) && job.devices.size() > 4);
    const std::uint64_t unit = size_unit(flow.work);
    if (const std::uint64_t most =
            std::max(round_up(has_many_ranks ? most_bytes_of_many_ranks : most_bytes, unit),
                     flow.work.queues * unit);
        flow.work.bytes > most) {
      scale = static_cast<double>(std::exchange(flow.work.bytes, most)) / static_cast<double>(most);
    }
  }
  machine.has_one_cpu = job.flows.size() == 1 && job.flows.front().work.method == Method::staged;
  node().timing.begin_job(routes_of(job), scale);
  Pace pace = pace_of(request);
  pace.batch_seconds *= batch_share;
  auto outcomes = harness.measure(job, pace, on_progress);
  for (std::size_t flow = 0; flow < outcomes.size(); ++flow) {
    restore(outcomes[flow], request.job.flows[flow].work, job.flows[flow].work, scale);
  }
  return outcomes;
}

// Each load takes one step with small buffers, which stands for the whole lap.
Lap run_shrunk_lap(NodeLoad& load, const LapJob& asked, double seconds_before) {
  constexpr std::uint64_t bytes = 256 * kib;
  constexpr double scale = 4096;
  Machine& machine = node().machine;
  std::erase_if(machine.late_faults, [&](const LateFault& fault) {
    const bool is_due = fault.seconds <= seconds_before;
    if (is_due) {
      fault.begin(machine, machine.gpus.at(fault.gpu));
    }
    return is_due;
  });
  Job host_links{.devices = asked.devices};
  for (std::size_t place = 0; place < asked.devices.size(); ++place) {
    host_links.flows.push_back(
        {.device = place, .work = {.benchmark = Benchmark::duplex, .memory = Memory::pinned}});
  }
  // The links' traffic takes the rest.
  const double memory_share = asked.pairs.empty() ? 0.9 : 0.6;
  node().timing.begin_job(routes_of(host_links), scale, memory_share);
  Lap lap = load.run({.devices = asked.devices,
                      .pairs = asked.pairs,
                      .are_pairs_on_nvlink = asked.are_pairs_on_nvlink,
                      .bytes = bytes});
  for (GpuLap& gpu : lap.gpus) {
    lap.seconds = gpu.bytes > 0 ? asked.seconds : 0;
    gpu.bytes *= static_cast<std::uint64_t>(scale);
    for (auto& rate : gpu.rates.values) {
      if (rate) {
        rate->gb_per_s *= scale;
        rate->own_gb_per_s *= scale;
      }
    }
  }
  return lap;
}

void serve_simulated() {
  const std::unique_ptr<Backend> backend = make_backend();
  Discovery discovery = backend->discover();
  discovery.problems.push_back(
      {.code = Code::simulated,
       .cause = fmt::format("this machine is simulated ({})",
                            environment_variable(machine_variable).value_or("")),
       .remedy = "its figures come from a model, and say nothing of any hardware"});
  SimulatedHost machine(discovery.devices, load_topology());
  Harness harness(*backend, machine);
  answer_requests(
      protocol::descriptor, *backend, std::move(discovery), machine,
      [&](const protocol::Request& request, const OnProgress& on_progress) {
        return measure_shrunk(harness, machine, request, on_progress);
      },
      [seconds = 0.0](NodeLoad& load, const LapJob& job) mutable {
        return run_shrunk_lap(load, job, std::exchange(seconds, seconds + job.seconds));
      });
}

}  // namespace
}  // namespace gpubench::simulator

int main() {
  try {
    gpubench::simulator::serve_simulated();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
