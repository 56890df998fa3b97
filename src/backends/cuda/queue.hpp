#pragma once

#include "backends/cuda/buffers.hpp"

namespace gpubench::cuda {

std::unique_ptr<Queue> make_stream_queue(const Owner& gpu, Clock clock);

}  // namespace gpubench::cuda
