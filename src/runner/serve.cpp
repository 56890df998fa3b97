#include "runner/serve.hpp"

#include <map>

#include "core/descriptor.hpp"
#include "core/protocol.hpp"
#include "machine/host.hpp"
#include "machine/memory.hpp"
#include "measure/harness.hpp"

namespace gpubench {
namespace {

// Enough to keep checking well below the time of measuring.
constexpr unsigned most_checking_threads = 16;

}  // namespace

void serve(Backend& backend, int socket) {
  write_all(socket, protocol::encode(backend.discover()));

  const SystemFiles files;
  ThreadPool threads(std::min(usable_cpus(), most_checking_threads));
  std::map<std::size_t, Harness> harnesses;
  std::string input;
  while (read_some(socket, input)) {
    while (const auto line = take_line(input)) {
      const auto request = protocol::decode_request(*line);
      const auto open = [&backend, index = request.device] { return backend.open(index); };
      Harness& harness = harnesses.try_emplace(request.device, open, threads).first->second;
      const protocol::Reply reply{
          .serial = request.serial,
          .outcome = harness.measure(request.work, free_memory_bytes(files))};
      write_all(socket, protocol::encode(reply));
    }
  }
}

}  // namespace gpubench
