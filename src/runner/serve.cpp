#include "runner/serve.hpp"

#include "base/descriptor.hpp"
#include "measure/harness.hpp"
#include "model/protocol.hpp"
#include "runner/real_host.hpp"

namespace gpubench {

void serve(Backend& backend, int socket) {
  Discovery discovery = backend.discover();
  RealHost host(discovery.devices, load_topology());
  discovery.devices = host.devices();
  discovery.numa_nodes = host.numa_nodes();
  write_all(socket, protocol::encode(discovery));

  Harness harness(backend, host);
  const OnProgress send_progress = [&](const Progress& progress) {
    write_all(socket, protocol::encode(progress));
  };
  std::string input;
  while (read_some(socket, input)) {
    while (const auto line = take_line(input)) {
      const auto request = protocol::decode_request(*line);
      harness.expect_pinned(request.most_pinned_bytes);
      const protocol::Reply reply{
          .serial = request.serial,
          .outcomes = harness.measure(request.job, {.batch_seconds = request.batch_seconds},
                                      send_progress)};
      write_all(socket, protocol::encode(reply));
    }
  }
}

}  // namespace gpubench
