#include "runner/serve.hpp"

#include "base/descriptor.hpp"
#include "base/stopwatch.hpp"
#include "measure/harness.hpp"

namespace gpubench {
namespace {

protocol::Readiness prepare(Backend& backend, protocol::Preparation preparation) {
  try {
    backend.load_collectives();
    const bool makes_id = preparation == protocol::Preparation::make_communicator_id;
    return {.communicator_id = makes_id ? backend.make_communicator_id() : ""};
  } catch (const ApiError& error) {
    return {.refusal = error.what()};
  }
}

}  // namespace

Pace pace_of(const protocol::Request& request) {
  return {.batch_seconds = request.batch_seconds,
          .collective_timeout_seconds = request.collective_timeout_seconds};
}

void answer_requests(int socket, Backend& backend, Discovery discovery, RealHost& host,
                     const MeasureRequest& measure, const RunLap& run_lap) {
  write_all(socket, protocol::encode(host.with_facts(std::move(discovery))));
  const OnProgress send_progress = [&](const Progress& progress) {
    write_all(socket, protocol::encode(progress));
  };
  NodeLoad load(backend, host, [&](std::size_t device) {
    Facts facts = host.read_errors(device);
    facts.absorb(host.read_nvlinks(device));
    return facts;
  });
  std::string input;
  while (read_some(socket, input)) {
    while (const auto line = take_line(input)) {
      const auto request = protocol::decode_request(*line);
      protocol::Reply reply{.serial = request.serial};
      if (request.reads_errors) {
        for (const std::size_t device : request.job.devices) {
          reply.errors.push_back(host.read_errors(device));
        }
      } else if (request.preparation) {
        reply.readiness = prepare(backend, *request.preparation);
      } else if (request.lap) {
        reply.lap = run_lap(load, *request.lap);
      } else {
        reply.outcomes = measure(request, send_progress);
      }
      write_all(socket, protocol::encode(reply));
    }
  }
}

void serve(Backend& backend, int socket) {
  const Stopwatch watch;
  const Discovery discovery = backend.discover();
  const double start_seconds = watch.seconds();
  RealHost host(discovery.devices, load_topology());
  Harness harness(backend, host, start_seconds);
  answer_requests(socket, backend, discovery, host,
                  [&](const protocol::Request& request, const OnProgress& on_progress) {
                    harness.expect_pinned(request.most_pinned_bytes);
                    return harness.measure(request.job, pace_of(request), on_progress);
                  });
}

}  // namespace gpubench
