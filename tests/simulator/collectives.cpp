#include "simulator/collectives.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/text.hpp"
#include "machine/system_files.hpp"
#include "simulator/work.hpp"

namespace gpubench::simulator {
namespace {

using Port = SharedPorts::Port;

constexpr double card_gb_per_s = 46;
constexpr double sockets_gb_per_s = 2;
constexpr double seconds_within_a_host = 10e-6;
constexpr double seconds_across_hosts = 30e-6;

// The slowest link of a ring sets its rate. A host's network cards each carry a share of it, but
// for a send to one other rank.
double bus_gb_per_s(const Rank& rank, bool has_one_receiver) {
  const std::span<const Port> ports = rank.all.ports;
  const bool is_path_slow = std::ranges::count(ports, true, &Port::has_slow_path) > 1;
  double rate = std::numeric_limits<double>::infinity();
  for (const Port& port : ports) {
    const auto neighbours = static_cast<double>(std::ranges::count(ports, port.host, &Port::host));
    if (neighbours > 1) {
      rate = std::min(rate, port.own_gb_per_s);
    }
    if (rank.spans_hosts()) {
      rate = std::min(rate, port.network_gb_per_s * (is_path_slow ? 0.5 : 1) *
                                (has_one_receiver || port.uses_sockets ? 1 : neighbours));
    }
  }
  return rate;
}

template <class Value, class Combine>
void reduce(std::span<std::byte> to, std::span<const Port> ports, Combine combine) {
  std::memcpy(to.data(), ports.front().data.data(), to.size());
  for (const Port& port : ports.subspan(1)) {
    for (std::size_t at = 0; at + sizeof(Value) <= to.size(); at += sizeof(Value)) {
      Value total{};
      Value part{};
      std::memcpy(&total, &to[at], sizeof total);
      std::memcpy(&part, &port.data[at], sizeof part);
      total = combine(total, part);
      std::memcpy(&to[at], &total, sizeof total);
    }
  }
}

void take(const Rank& rank, const Collective& collective) {
  const std::span<const Port> ports = rank.all.ports;
  if (collective.kind != Benchmark::all_reduce) {
    for (const auto& [peer, bytes] : collective.receives) {
      const Port& sender = ports[peer];
      const std::size_t start =
          collective.kind == Benchmark::all_gather ? 0 : sender.starts.at(rank.number);
      std::memcpy(bytes.data(), &sender.data.at(start), bytes.size());
    }
  } else if (collective.takes_largest) {
    reduce<double>(collective.receives.front().bytes, ports, std::ranges::max);
  } else {
    reduce<float>(collective.receives.front().bytes, ports, std::plus{});
  }
}

// Offers the rank's data once all have taken the last, and takes theirs once all have offered.
cudaError_t advance(const Rank& rank, const Collective& collective, std::uint64_t operation) {
  const auto have_all = [&](const std::atomic<std::uint64_t> Port::* count, std::uint64_t least) {
    return std::ranges::all_of(rank.all.ports,
                               [&](const Port& port) { return port.*count >= least; });
  };
  Port& own = rank.own();
  if (own.has_left) {
    return cudaSuccess;
  }
  if (own.offered < operation && have_all(&Port::taken, operation - 1)) {
    std::size_t start = 0;
    for (const auto& [peer, bytes] : collective.sends) {
      own.starts.at(peer) = start;
      std::memcpy(&own.data.at(start), bytes.data(), bytes.size());
      start += bytes.size();
    }
    own.offered = operation;
  }
  if (!have_all(&Port::offered, operation)) {
    return cudaErrorNotReady;
  }
  take(rank, collective);
  own.taken = operation;
  return cudaSuccess;
}

std::size_t bytes_of(std::span<const Collective::Message> messages) {
  std::size_t bytes = 0;
  for (const Collective::Message& message : messages) {
    bytes += message.bytes.size();
  }
  return bytes;
}

}  // namespace

Rank::Rank(const Node& node, std::size_t place, const std::string& path, std::size_t own_number,
           std::size_t ranks)
    : gpu(place), number(own_number), all(path, ranks) {
  const Machine& machine = node.machine;
  const Gpu& card = machine.gpus.at(gpu);
  const std::size_t next = (gpu + 1) % machine.gpus.size();
  const Route route{.from = static_cast<int>(gpu),
                    .to = static_cast<int>(next),
                    .is_direct = machine.has_peer_access(gpu, next)};
  Port& port = own();
  port.process = getpid();
  port.host = node.host_number;
  port.own_gb_per_s = node.timing.scale() / node.timing.seconds_to_move(route, 1'000'000'000);
  port.uses_sockets = machine.lacks_verbs || environment_variable("NCCL_IB_DISABLE") == "1";
  // A GPU that is alone in its communicator spreads its traffic over the cards of its switch.
  const bool is_helped =
      ranks == 2 && card.pcie_switch && environment_variable("NCCL_NETDEVS_POLICY") != "MAX:1";
  port.network_gb_per_s = (port.uses_sockets ? sockets_gb_per_s : card_gb_per_s) *
                          (card.has_slow_network && !is_helped ? 0.5 : 1);
  port.has_slow_path = card.has_slow_path;
  port.has_joined = true;
}

bool Rank::have_all_joined() const {
  return std::ranges::all_of(all.ports, [](const Port& port) { return port.has_joined.load(); });
}

bool Rank::is_stranded() const {
  return own().taken < operations && std::ranges::any_of(
                                         all.ports,
                                         [&](const Port& port) {
                                           return (port.has_left || kill(port.process, 0) != 0) &&
                                                  port.offered <= own().taken;
                                         });
}

bool Rank::spans_hosts() const {
  return std::ranges::any_of(all.ports, [&](const Port& port) { return port.host != own().host; });
}

void enqueue_collective(Node& node, CUstream_st& stream, const std::shared_ptr<Rank>& rank,
                        Collective collective) {
  const std::size_t bytes = bytes_of(collective.receives);
  require(bytes_of(collective.sends) <= SharedPorts::most_bytes && !collective.receives.empty());
  const Gpu& card = node.machine.gpus.at(rank->gpu);
  if (bytes >= least_faulty_bytes && rank->spans_hosts()) {
    if (card.crashes_across_hosts) {
      kill(getpid(), SIGKILL);
    }
    while (card.hangs_across_hosts) {
      pause();
    }
  }
  const bool has_one_receiver =
      collective.kind == Benchmark::all_to_all && collective.sends.size() == 1;
  const double factor =
      bus_factor(has_one_receiver ? Benchmark::send_recv : collective.kind, rank->all.ports.size());
  const double seconds = (rank->spans_hosts() ? seconds_across_hosts : seconds_within_a_host) +
                         (static_cast<double>(bytes) * node.timing.scale() * factor / 1e9 /
                          bus_gb_per_s(*rank, has_one_receiver));
  // Ranks do not end together, and must still agree on when to stop.
  const double share = rank->own().host == rank->all.ports.front().host ? 1 : 0.6;
  const Route route{.from = static_cast<int>(rank->gpu), .to = static_cast<int>(rank->gpu)};
  const std::span<std::byte> written = collective.receives.front().bytes;
  enqueue(stream, route, share * seconds,
          with_faults(node, route, written,
                      [rank, collective = std::move(collective), operation = ++rank->operations] {
                        return advance(*rank, collective, operation);
                      }));
}

}  // namespace gpubench::simulator
