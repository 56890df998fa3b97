#pragma once

#include "device/device.hpp"

namespace gpubench {

// Speaks the runner's side of the protocol on the socket until the front end closes it.
void serve(Backend& backend, int socket);

}  // namespace gpubench
