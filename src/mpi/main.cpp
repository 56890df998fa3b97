#include <fmt/format.h>

#include <set>
#include <span>

#include "mpi/coordinator.hpp"
#include "mpi/shared_cards.hpp"
#include "mpi/worker_process.hpp"
#include "mpi/world.hpp"
#include "pipeline/run_flags.hpp"
#include "shell/exit_code.hpp"
#include "shell/program.hpp"

namespace gpubench::mpi {
namespace {

using Tag = World::Tag;

constexpr const char* description =
    "Measures many hosts at once, under mpirun or srun, and names those that fall behind.";
constexpr const char* examples = R"(--output is a folder, and --format may also be junit. Examples:
  mpirun --map-by ppr:1:node --bind-to none gpubench-mpi accept --output reports
  mpirun --map-by ppr:1:node --bind-to none gpubench-mpi network --output reports
  srun --nodes 64 --ntasks-per-node 1 --gpus-per-node 8 --cpus-per-task 96 --mpi=pmix \
    gpubench-mpi accept)";

// Under another MPI's launcher each process is a job of its own, and all would measure at once.
void require_own_launcher(const World& world) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto size = parse_unsigned(environment_variable(name).value_or(""))) {
      if (*size > 1 && world.size() == 1) {
        throw InputError(fmt::format(
            "{} ranks were started ({}), but MPI sees one; use the mpirun of the MPI that "
            "gpubench-mpi was built with, or srun with --mpi=pmix for Open MPI and --mpi=pmi2 for "
            "MPICH",
            *size, name));
      }
      return;
    }
  }
}

// The ranks of one host, which hold its state one after the other.
class HostRanks {
 public:
  HostRanks(const World& world, std::span<const std::string> hosts, WorkerProcess& worker)
      : world_(&world), worker_(&worker) {
    for (int rank = 0; rank < world.size(); ++rank) {
      if (hosts[static_cast<std::size_t>(rank)] == hosts[static_cast<std::size_t>(world.rank())]) {
        ranks_.push_back(rank);
      }
    }
  }

  [[nodiscard]] bool is_first_here() const { return world_->rank() == ranks_.front(); }

  // The first rank brings the state, and has it back when every rank has done its step.
  void step_each_rank(HostState& state) const {
    const auto own = std::ranges::find(ranks_, world_->rank());
    if (!is_first_here()) {
      state = decode_host_state(world_->receive(*(own - 1), Tag::state));
    }
    worker_->do_next_step(state, *own);
    if (ranks_.size() > 1) {
      world_->send(*own == ranks_.back() ? ranks_.front() : *(own + 1), Tag::state, encode(state));
      if (is_first_here()) {
        state = decode_host_state(world_->receive(ranks_.back(), Tag::state));
      }
    }
  }

 private:
  const World* world_;
  WorkerProcess* worker_;
  std::vector<int> ranks_;
};

// Every rank takes part in each exchange, until no host has more to say. So one whose measuring
// process is lost holds nobody up.
void measure_across_hosts(const World& world, HostState* state, WorkerProcess& worker) {
  const Exchange exchange = [&](const std::string& own) { return world.texts_of_all(own); };
  if (state != nullptr) {
    worker.do_network_steps(*state, world.rank(), exchange);
  }
  while (!std::ranges::all_of(exchange(""), &std::string::empty)) {
  }
}

// `coordinator` is rank 0's alone.
void measure_all(const World& world, HostState state, WorkerProcess& worker,
                 std::optional<Coordinator>& coordinator) {
  state.host = describe_host(SystemFiles{}).name;
  const std::vector<std::string> hosts = world.texts_of_all(state.host);
  const std::size_t host_count = std::set(hosts.begin(), hosts.end()).size();
  state.settings.spans_hosts &= host_count > 1;
  const HostRanks ranks(world, hosts, worker);
  ranks.step_each_rank(state);
  if (ranks.is_first_here()) {
    worker.do_next_step(state, world.rank());
  }
  if (!state.settings.is_dry_run) {
    // This waits for every host, so all start together.
    const auto cards = world.texts_of_all(ranks.is_first_here() ? cards_in_plan(state) : "");
    if (ranks.is_first_here()) {
      halt_if_cards_are_shared(state, hosts,
                               std::span{cards}.first(static_cast<std::size_t>(world.rank())));
    }
    ranks.step_each_rank(state);
    if (state.settings.spans_hosts) {
      measure_across_hosts(world, ranks.is_first_here() ? &state : nullptr, worker);
    }
  }

  if (coordinator) {
    coordinator->add_host(std::move(state));
    for (std::size_t left = host_count; left > 1; --left) {
      coordinator->add_host(decode_host_state(world.receive(World::anyone, Tag::report)));
    }
  } else if (ranks.is_first_here()) {
    world.send(0, Tag::report, encode(state));
  }
  // MPI's own end may spin while it waits.
  world.barrier();
}

// Only rank 0 has an exit code other than 0, so that the launcher passes that one on.
int run_ranks(const World& world, const std::function<RunArguments()>& arguments,
              WorkerProcess& worker, Console& console) {
  std::optional<Coordinator> coordinator;
  int code = exit_code::success;
  if (world.rank() == 0) {
    code = run_reporting_errors(console, [&] {
      require_own_launcher(world);
      coordinator.emplace(arguments(), console);
      return exit_code::success;
    });
  }
  const std::string first_state =
      world.text_of_rank_0(coordinator ? encode({.settings = coordinator->settings()}) : "");
  if (!first_state.empty()) {
    measure_all(world, decode_host_state(first_state), worker, coordinator);
  }
  return coordinator
             ? run_reporting_errors(console, [&] { return std::move(*coordinator).finish(); })
             : code;
}

// Null if the words only asked for the help or the version, which is then printed.
std::optional<RunArguments> parse_arguments(std::vector<std::string> words, Console& console) {
  const Program program{"gpubench-mpi", description, examples};
  CLI::App app;
  introduce(app, program);
  RunArguments arguments;
  add_options(app, arguments);
  if (!words.empty() && words.front() == "run") {
    words.erase(words.begin());
  }
  const bool has_work = parse_flags(app, program, std::move(words), program.name, console);
  return has_work ? std::optional{arguments} : std::nullopt;
}

int run(const std::vector<std::string>& words, Console& console) {
  const auto parse = [&] { return parse_arguments(words, console); };
  // These need no MPI. Anything else is for rank 0 to read, so that an error is told once.
  if (std::ranges::find_first_of(words, names("-h", "--help", "--version")) != words.end() &&
      !parse()) {
    return exit_code::success;
  }
  WorkerProcess worker;
  const World world;
  try {
    return run_ranks(world, [&] { return parse().value(); }, worker, console);
  } catch (const std::exception& error) {
    console.tell(Severity::error, error.what());
    world.abort();
    return exit_code::machine_failed;
  }
}

}  // namespace
}  // namespace gpubench::mpi

int main(int argc, char** argv) {
  using namespace gpubench;
  prepare_process();
  Console console;
  // A launcher may give a rank a terminal, wherever its own output goes.
  console.be_plain();
  return run_reporting_errors(console, [&] {
    const auto words = std::span{argv, static_cast<std::size_t>(argc)}.subspan(1);
    return mpi::run({words.begin(), words.end()}, console);
  });
}
