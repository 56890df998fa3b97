#include <fcntl.h>

#include <cstdlib>
#include <exception>
#include <iostream>

#include "base/descriptor.hpp"
#include "model/protocol.hpp"
#include "runner/serve.hpp"

int main() {
  using namespace gpubench;
  try {
    // Runtimes start compilers and linkers, which must not hold the socket open.
    checked(fcntl(protocol::descriptor, F_SETFD, FD_CLOEXEC),
            "this is a part of gpubench, and is started by it");
    // PoCL looks for a linker there, and cron or a scheduler may give no environment.
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread yet
    checked(setenv("PATH", "/usr/bin:/bin", 0), "setting PATH");
    serve(*make_backend(), protocol::descriptor);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
