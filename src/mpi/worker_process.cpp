#include "mpi/worker_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <limits>

#include "base/signal_watch.hpp"
#include "base/stopwatch.hpp"
#include "base/text_file.hpp"
#include "mpi/rank_steps.hpp"
#include "report/read.hpp"

namespace gpubench::mpi {
namespace {

constexpr double seconds_between_signs_of_life = 0.5;
// Beyond the time-out, within which a worker deals with a runner by itself.
constexpr double seconds_of_grace = 10;

// The two sides take turns, so nothing follows a line. Throws at the end of the input, or after
// that long a silence. Time for which the job is suspended does not count.
std::string read_line(int socket, double most_silent_seconds) {
  std::string line;
  for (double silent = 0; !line.ends_with('\n');) {
    pollfd readable{.fd = socket, .events = POLLIN};
    if (poll(&readable, 1, 1000) <= 0) {
      if (++silent > most_silent_seconds) {
        throw std::runtime_error(fmt::format("it has stalled for {:.0f} s", silent));
      }
    } else if (read_some(socket, line)) {
      silent = 0;
    } else {
      throw std::runtime_error("it has ended");
    }
  }
  return line;
}

// A request is the rank, a blank and the state. Blanks before the reply are signs of life.
[[noreturn]] void serve(int socket, pid_t parent) {
  try {
    // A signal between two turns waits for the next.
    const SignalWatch signals;
    checked(prctl(PR_SET_PDEATHSIG, SIGTERM), "following the rank");
    const auto show_life = [socket, since_last = std::make_shared<Stopwatch>()] {
      if (since_last->seconds() >= seconds_between_signs_of_life) {
        *since_last = {};
        // If the rank has gone, its signal ends the turn in good order.
        std::ignore = send(socket, " ", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
      }
    };
    while (getppid() == parent) {
      const std::string line = read_line(socket, std::numeric_limits<double>::infinity());
      const auto blank = line.find(' ');
      HostState state = decode_host_state(line.substr(blank));
      do_next_step(state, std::stoi(line.substr(0, blank)), show_life);
      write_all(socket, encode(state) + '\n');
    }
  } catch (const std::exception&) {
    // The rank has gone, or finds the socket closed and tells.
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

// What a lost worker has saved is more than the state has.
void recover_report(HostState& state) {
  try {
    if (!state.saved_as.empty()) {
      std::string text = read_text_file(state.saved_as);
      parse_report(text, state.saved_as);
      state.report = std::move(text);
    }
  } catch (const InputError& error) {
    state.failures.emplace_back(error.what());
  }
}

}  // namespace

WorkerProcess::WorkerProcess() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "making a socket");
  socket_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);
  const pid_t parent = getpid();
  // NOLINTNEXTLINE(cppcoreguidelines-prefer-member-initializer): needs the ends made above
  process_ = checked(fork(), "starting a process");
  if (process_ == 0) {
    socket_ = Descriptor{};
    serve(other_end.number(), parent);
  }
}

WorkerProcess::~WorkerProcess() {
  // Not just closed: a process that MPI has started may hold the socket too.
  shutdown(socket_.number(), SHUT_RDWR);
  // One that is stuck in a driver cannot even be killed.
  waitpid(process_, nullptr, is_lost_ ? WNOHANG : 0);
}

void WorkerProcess::do_next_step(HostState& state, int rank) {
  if (is_lost_) {
    return;
  }
  try {
    write_all(socket_.number(), fmt::format("{} {}\n", rank, encode(state)));
    state = decode_host_state(
        read_line(socket_.number(), state.order.timeout_seconds + seconds_of_grace));
  } catch (const std::runtime_error& error) {
    is_lost_ = true;
    kill(process_, SIGKILL);
    state.failures.push_back(fmt::format(
        "the measuring process of rank {} is lost: {}; look in dmesg, and at the file system", rank,
        error.what()));
    recover_report(state);
  }
}

}  // namespace gpubench::mpi
