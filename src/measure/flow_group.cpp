#include "measure/flow_group.hpp"

#include <atomic>

namespace gpubench {

bool FlowGroup::in_turn(const Step& step) {
  for (FlowMeasurement& each : flows) {
    if (each.is_ok()) {
      each.attempt([&] { step(each); });
    }
  }
  return can_go_on();
}

bool FlowGroup::side_by_side(const Step& step) {
  if (flows.size() == 1) {
    return in_turn(step);
  }
  std::atomic<std::size_t> next = 0;
  ThreadPool(threads).run(std::min<std::size_t>(threads, flows.size()),
                          [&](std::size_t /*thread*/) {
                            for (std::size_t index = next++; index < flows.size(); index = next++) {
                              if (FlowMeasurement& each = flows[index]; each.is_ok()) {
                                each.attempt([&] {
                                  each.binder()();
                                  step(each);
                                });
                              }
                            }
                          });
  return can_go_on();
}

bool FlowGroup::can_go_on() const {
  return are_independent_ || std::ranges::all_of(flows, &FlowMeasurement::is_ok);
}

}  // namespace gpubench
