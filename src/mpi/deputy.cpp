#include "mpi/deputy.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "mpi/turn.hpp"

namespace gpubench::mpi {
namespace {

// The two sides take turns, so nothing follows a line. Null at the end of the input.
std::optional<std::string> read_line(int socket) {
  std::string line;
  while (!line.ends_with('\n')) {
    if (!read_some(socket, line)) {
      return std::nullopt;
    }
  }
  return line;
}

// A request is the rank, a blank and the baton.
[[noreturn]] void serve(int socket, pid_t parent) {
  try {
    checked(prctl(PR_SET_PDEATHSIG, SIGTERM), "following the rank");
    for (auto line = read_line(socket); line && getppid() == parent; line = read_line(socket)) {
      const auto blank = line->find(' ');
      Baton baton = decode_baton(line->substr(blank));
      take_turn(baton, std::stoi(line->substr(0, blank)));
      write_all(socket, encode(baton) + '\n');
    }
    _exit(EXIT_SUCCESS);
  } catch (const std::exception&) {
    // The rank finds the socket closed, and tells.
    _exit(EXIT_FAILURE);
  }
}

}  // namespace

Deputy::Deputy() {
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

Deputy::~Deputy() {
  // Not just closed: a process that MPI has started may hold the socket too.
  shutdown(socket_.number(), SHUT_RDWR);
  waitpid(process_, nullptr, 0);
}

void Deputy::take_turn(Baton& baton, int rank) {
  std::string why = "ended";
  try {
    write_all(socket_.number(), fmt::format("{} {}\n", rank, encode(baton)));
    if (const auto line = read_line(socket_.number())) {
      baton = decode_baton(*line);
      return;
    }
  } catch (const std::system_error& error) {
    why = error.what();
  }
  baton.failures.push_back(fmt::format(
      "the measuring process of rank {} is lost ({}); look in dmesg for a lack of memory", rank,
      why));
  if (!contains(baton.surveys, rank, &Survey::rank)) {
    baton.surveys.push_back({.rank = rank});
  }
  // What it has saved must not be replaced by less.
  baton.saved_as.clear();
}

}  // namespace gpubench::mpi
