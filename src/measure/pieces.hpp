#pragma once

#include "measure/workload_builder.hpp"

namespace gpubench::build {

// One queue's share of a copy. Queues take turns, so that all have work from the start.
struct Share {
  std::size_t turns = 1;
  // `shift` is in bytes, as `repeated` gives it.
  std::function<void(std::size_t shift, std::size_t turn)> enqueue;
};

// Each also tells the builder what the two ends must hold.
Share shuffled_pieces(WorkloadBuilder& builder, Queue* queue, const Operand& to,
                      const Operand& from);
Share rows(WorkloadBuilder& builder, Queue* queue, const Operand& to, const Operand& from);

}  // namespace gpubench::build
