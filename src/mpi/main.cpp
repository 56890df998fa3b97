#include <fmt/format.h>

#include <set>
#include <span>

#include "cli/command_line.hpp"
#include "cli/exit_code.hpp"
#include "cli/program.hpp"
#include "mpi/deputy.hpp"
#include "mpi/harvest.hpp"
#include "mpi/shared_cards.hpp"
#include "mpi/world.hpp"

namespace gpubench::mpi {
namespace {

using Tag = World::Tag;

constexpr const char* description =
    "Measures many hosts at once, under mpirun or srun, and names those that fall behind.";
constexpr const char* examples = R"(--output is a folder, and --format may also be junit. Examples:
  mpirun --map-by ppr:1:node --bind-to none gpubench-mpi accept --output reports
  srun --nodes 64 --ntasks-per-node 1 --exclusive gpubench-mpi --device gpu)";

// Under another MPI's launcher each process is a job of its own, and all would measure at once.
void require_own_launcher(const World& world) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto size = parse_unsigned(environment_variable(name).value_or(""))) {
      if (*size > 1 && world.size() == 1) {
        throw InputError(fmt::format(
            "{} ranks were started ({}), but MPI sees one; use the mpirun of the MPI that "
            "gpubench-mpi was built with, or srun --mpi=pmix",
            *size, name));
      }
      return;
    }
  }
}

// The ranks of one host, which pass its baton round.
class Ring {
 public:
  Ring(const World& world, std::span<const std::string> hosts, Deputy& deputy)
      : world_(&world), deputy_(&deputy) {
    for (int rank = 0; rank < world.size(); ++rank) {
      if (hosts[static_cast<std::size_t>(rank)] == hosts[static_cast<std::size_t>(world.rank())]) {
        ranks_.push_back(rank);
      }
    }
  }

  [[nodiscard]] bool starts_here() const { return world_->rank() == ranks_.front(); }

  // The first rank brings the baton, and has it back when every rank has had its turn.
  void go_round(Baton& baton) const {
    const auto own = std::ranges::find(ranks_, world_->rank());
    if (!starts_here()) {
      baton = decode_baton(world_->receive(*(own - 1), Tag::baton));
    }
    deputy_->take_turn(baton, *own);
    if (ranks_.size() > 1) {
      world_->send(*own == ranks_.back() ? ranks_.front() : *(own + 1), Tag::baton, encode(baton));
      if (starts_here()) {
        baton = decode_baton(world_->receive(ranks_.back(), Tag::baton));
      }
    }
  }

 private:
  const World* world_;
  Deputy* deputy_;
  std::vector<int> ranks_;
};

// `harvest` is rank 0's alone.
void measure_all(const World& world, Baton baton, Deputy& deputy, std::optional<Harvest>& harvest) {
  baton.host = describe_host(SystemFiles{}).name;
  const std::vector<std::string> hosts = world.texts_of_all(baton.host);
  const Ring ring(world, hosts, deputy);
  ring.go_round(baton);
  if (ring.starts_here()) {
    deputy.take_turn(baton, world.rank());
  }
  if (!baton.order.is_dry_run) {
    // This waits for every host, so all start together.
    const auto cards = world.texts_of_all(ring.starts_here() ? cards_in_plan(baton) : "");
    if (ring.starts_here()) {
      halt_if_cards_are_shared(baton, hosts,
                               std::span{cards}.first(static_cast<std::size_t>(world.rank())));
    }
    ring.go_round(baton);
  }

  if (harvest) {
    harvest->take(baton);
    for (auto left = std::set(hosts.begin(), hosts.end()).size(); left > 1; --left) {
      harvest->take(decode_baton(world.receive(World::anyone, Tag::report)));
    }
  } else if (ring.starts_here()) {
    world.send(0, Tag::report, encode(baton));
  }
  // MPI's own end may spin while it waits.
  world.barrier();
}

// Only rank 0 has an exit code other than 0, so that the launcher passes that one on.
int run_ranks(const World& world, const std::function<RunArguments()>& arguments, Deputy& deputy,
              Console& console) {
  std::optional<Harvest> harvest;
  int code = exit_code::success;
  if (world.rank() == 0) {
    code = telling_errors(console, [&] {
      require_own_launcher(world);
      harvest.emplace(arguments(), console);
      return exit_code::success;
    });
  }
  const std::string order =
      world.text_of_rank_0(harvest ? encode({.order = harvest->order()}) : "");
  if (!order.empty()) {
    measure_all(world, decode_baton(order), deputy, harvest);
  }
  return harvest ? telling_errors(console, [&] { return std::move(*harvest).finish(); }) : code;
}

int run(const std::vector<std::string>& words, Console& console) {
  const auto parse = [&] {
    return parse_run_arguments(words, {"gpubench-mpi", description, examples}, console);
  };
  // These need no MPI. Anything else is for rank 0 to read, so that an error is told once.
  if (std::ranges::find_first_of(words, names("-h", "--help", "--version")) != words.end() &&
      !parse()) {
    return exit_code::success;
  }
  Deputy deputy;
  const World world;
  try {
    return run_ranks(world, [&] { return parse().value(); }, deputy, console);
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
  settle_process();
  Console console;
  // A launcher may give a rank a terminal, wherever its own output goes.
  console.be_plain();
  return telling_errors(console, [&] {
    const auto words = std::span{argv, static_cast<std::size_t>(argc)}.subspan(1);
    return mpi::run({words.begin(), words.end()}, console);
  });
}
