#pragma once

#include "measure/job_devices.hpp"
#include "measure/load/node_load.hpp"
#include "measure/sampling.hpp"
#include "model/protocol.hpp"
#include "runner/real_host.hpp"

namespace gpubench {

using MeasureRequest =
    std::function<std::vector<Outcome>(const protocol::Request&, const OnProgress&)>;
using RunLap = std::function<Lap(NodeLoad&, const LapJob&)>;

// Speaks the runner's side of the protocol on the socket until the front end closes it.
void answer_requests(int socket, Backend& backend, Discovery discovery, RealHost& host,
                     const MeasureRequest& measure, const RunLap& run_lap = &NodeLoad::run);

// The same, for that back end on this machine.
void serve(Backend& backend, int socket);

Pace pace_of(const protocol::Request& request);

}  // namespace gpubench
