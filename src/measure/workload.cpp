#include "measure/workload.hpp"

#include "measure/benchmarks.hpp"

namespace gpubench {

Workload make_workload(const Case& work, const FlowContext& context) {
  constexpr std::array builders{build::h2d,   build::d2h,        build::duplex, build::d2d,
                                build::p2p,   build::p2p_duplex, build::square, build::read,
                                build::write, build::round_trip, build::launch, build::chase,
                                build::read};
  static_assert(builders.size() == static_cast<std::size_t>(Benchmark::all_reduce),
                "one for each, in their order, up to the collectives, which span several flows");

  WorkloadBuilder builder(work, context);
  builders.at(static_cast<std::size_t>(work.benchmark))(builder);
  if (work.clock == Clock::device &&
      (builder.workload.queues.size() != 1 || context.is_concurrent)) {
    throw Unsupported(
        "this work spans several queues, which no device clock does; use --clock host");
  }
  for (const auto& queue : builder.workload.queues) {
    builder.workload.operation.queues.push_back(queue.get());
    if (context.shares_device) {
      queue->stop_spinning();
    }
  }
  return std::move(builder.workload);
}

}  // namespace gpubench
