#include "mpi/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "shell/exit_code.hpp"

namespace gpubench::mpi {
namespace {

void check(int status, const char* attempt) {
  if (status != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw std::runtime_error(std::string{"MPI failed in "} + attempt + ": " + text.data());
  }
}

int count_of(const std::string& text) {
  if (!std::in_range<int>(text.size())) {
    throw std::runtime_error("a report is too large for MPI; measure fewer cases or rounds");
  }
  return static_cast<int>(text.size());
}

template <class Condition>
void sleep_until(const Condition& is_done) {
  using std::chrono::microseconds;
  for (microseconds pause{20}; !is_done(); pause = std::min(2 * pause, microseconds{10'000})) {
    std::this_thread::sleep_for(pause);
  }
}

// `start` begins an operation, and is given the request to fill in.
template <class Start>
void complete(const char* attempt, const Start& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(start(&request), attempt);
  sleep_until([&] {
    int is_done = 0;
    check(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), attempt);
    return is_done != 0;
  });
}  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test has ended the request

int start_mpi() {
  check(MPI_Init(nullptr, nullptr), "starting");
  return MPI_Comm_c2f(MPI_COMM_WORLD);
}

}  // namespace

World::World() : communicator_(start_mpi()) {
  check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "starting");
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_), "starting");
  check(MPI_Comm_size(MPI_COMM_WORLD, &size_), "starting");
}

World::~World() {
  MPI_Finalize();
}

void World::abort() const {
  MPI_Abort(MPI_Comm_f2c(communicator_), exit_code::machine_failed);
}

void World::send(int to, Tag tag, const std::string& text) const {
  complete("sending", [&](MPI_Request* request) {
    return MPI_Isend(text.data(), count_of(text), MPI_CHAR, to, static_cast<int>(tag),
                     MPI_Comm_f2c(communicator_), request);
  });
}

std::string World::receive(int from, Tag tag) const {
  MPI_Status status{};
  sleep_until([&] {
    int is_there = 0;
    check(MPI_Iprobe(from == anyone ? MPI_ANY_SOURCE : from, static_cast<int>(tag),
                     MPI_Comm_f2c(communicator_), &is_there, &status),
          "waiting");
    return is_there != 0;
  });
  int count = 0;
  check(MPI_Get_count(&status, MPI_CHAR, &count), "receiving");
  std::string text(static_cast<std::size_t>(count), '\0');
  complete("receiving", [&](MPI_Request* request) {
    return MPI_Irecv(text.data(), count, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG,
                     MPI_Comm_f2c(communicator_), request);
  });
  return text;
}

void World::barrier() const {
  complete("waiting for all", [&](MPI_Request* request) {
    return MPI_Ibarrier(MPI_Comm_f2c(communicator_), request);
  });
}

std::string World::text_of_rank_0(std::string own) const {
  int count = count_of(own);
  complete("broadcasting", [&](MPI_Request* request) {
    return MPI_Ibcast(&count, 1, MPI_INT, 0, MPI_Comm_f2c(communicator_), request);
  });
  own.resize(static_cast<std::size_t>(count));
  complete("broadcasting", [&](MPI_Request* request) {
    return MPI_Ibcast(own.data(), count, MPI_CHAR, 0, MPI_Comm_f2c(communicator_), request);
  });
  return own;
}

std::vector<std::string> World::texts_of_all(const std::string& own) const {
  const int count = count_of(own);
  std::vector<int> counts(static_cast<std::size_t>(size_));
  complete("gathering", [&](MPI_Request* request) {
    return MPI_Iallgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT,
                          MPI_Comm_f2c(communicator_), request);
  });
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  std::string all(static_cast<std::size_t>(starts.back() + counts.back()), '\0');
  complete("gathering", [&](MPI_Request* request) {
    return MPI_Iallgatherv(own.data(), count, MPI_CHAR, all.data(), counts.data(), starts.data(),
                           MPI_CHAR, MPI_Comm_f2c(communicator_), request);
  });
  std::vector<std::string> texts;
  texts.reserve(counts.size());
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    texts.push_back(
        all.substr(static_cast<std::size_t>(starts[rank]), static_cast<std::size_t>(counts[rank])));
  }
  return texts;
}

}  // namespace gpubench::mpi
