#include "measure/trial.hpp"

#include <fmt/format.h>

namespace gpubench {
namespace {

// No GPU gets through operations faster. A CPU does, and would spend its time on checking strips.
constexpr double shortest_operation_seconds = 150e-9;

CpuUse cpu_use_of(const Case& work, Device& device) {
  if (is_a_cpu(device)) {
    return CpuUse::is_the_device;
  }
  // NCCL has threads of its own.
  return work.method == Method::staged || is_collective(work) ? CpuUse::several_threads
                                                              : CpuUse::one_thread;
}

class ProvenLane final : public Lane {
 public:
  ProvenLane(BatchTimer& timer, std::size_t operations, std::function<void()> enter,
             std::string_view when)
      : timer_(&timer),
        operations_(std::min(operations, timer.proof().most_operations() / batches_per_window)),
        enter_(std::move(enter)),
        when_(when) {}

  [[nodiscard]] std::size_t operations() const override { return operations_; }
  [[nodiscard]] CpuUse cpu_use() const override { return timer_->cpu_use(); }

  void poison() override { timer_->proof().poison_for_window(); }
  void check() override { timer_->proof().check_fully(when_); }
  void enter() override { enter_(); }
  void run_untimed() override { timer_->run_unproven(operations_); }

  std::optional<BatchTime> time_batch() override {
    Proof& proof = timer_->proof();
    if (proof.operations_left() < operations_) {
      return std::nullopt;
    }
    proof.turn();
    return timer_->run(proof.next(operations_));
  }

  void hold_against_singles(double wall_per_operation) override {
    if (operations_ > 1) {
      timer_->hold_against_singles(wall_per_operation);
    }
  }

 private:
  BatchTimer* timer_;
  std::size_t operations_;
  std::function<void()> enter_;
  std::string_view when_;
};

}  // namespace

Trial::Trial(const Case& work, Workload workload, const FlowContext& context, Pace pace)
    : pace_(pace),
      room_(context.room()),
      is_plain_large_copy_(work.method == Method::api && has_host_buffer(work) &&
                           work.bytes >= 64 * mib && !is_divided(work)),
      workload_(std::move(workload)),
      timer_(work, workload_.operation, context.slot_count, *context.host,
             cpu_use_of(work, *context.own.device)) {
  for (const Operation& direction : workload_.directions) {
    direction_timers_.emplace_back(work, direction, context.slot_count, *context.host,
                                   timer_.cpu_use());
  }
  if (!workload_.operation.destinations.empty()) {
    pace_.most_operations =
        static_cast<std::size_t>(pace.batch_seconds / shortest_operation_seconds);
  }
  // A row's strip is a whole pitch, so a sample of many parts could take minutes to check.
  if (context.slot_stride > slot_bytes) {
    pace_.most_operations = std::min(pace_.most_operations, timer_.proof().most_operations() - 1);
  }
}

void Trial::start() {
  for (const Contents& source : workload_.sources) {
    source.checker->fill(source.region, source.pattern);
  }
  // What a buffer holds from an earlier case is wrong already. But this faults fresh pages in, on
  // many threads, far sooner than the first copy would. A GPU's pinned pages are all there.
  // The gaps between rows get their contents here too.
  for (const Contents& destination : workload_.operation.destinations) {
    if (!destination.region.is_pinned || destination.pattern.has_gaps() ||
        timer_.cpu_use() == CpuUse::is_the_device) {
      destination.checker->fill(destination.region.part(0, destination.region.bytes + room_),
                                destination.pattern.inverted());
    }
  }
  if (!is_plain_large_copy_) {
    timer_.run_unproven(std::max<std::size_t>(1, workload_.priming_operations));
  }
}

void Trial::warm_up(double min_seconds) {
  batch_operations_ = warmed_up_batch([&](std::size_t count) { return timer_.run_unproven(count); },
                                      min_seconds, pace_);
}

Samples Trial::sample() {
  Samples samples = take_samples([&](std::size_t count) { return timer_.sample(count); },
                                 batch_operations_, pace_);
  timer_.verify();
  return samples;
}

std::unique_ptr<Lane> Trial::lane(const std::function<void()>& enter) {
  return std::make_unique<ProvenLane>(timer_, batch_operations_, enter, "after the timed samples");
}

std::vector<std::unique_ptr<Lane>> Trial::direction_lanes(const std::function<void()>& enter) {
  std::vector<std::unique_ptr<Lane>> lanes;
  lanes.reserve(direction_timers_.size());
  for (BatchTimer& timer : direction_timers_) {
    lanes.push_back(std::make_unique<ProvenLane>(timer, batch_operations_, enter,
                                                 "after timing each direction"));
  }
  return lanes;
}

void Trial::verify_value() const {
  if (workload_.check_value) {
    workload_.check_value();
  }
}

std::optional<std::string> Trial::find_wrong_source() const {
  for (const Contents& source : workload_.sources) {
    if (const auto mismatch = source.checker->compare_on_host(source.region, source.pattern)) {
      return fmt::format("its source, {}, is wrong too, {}", source.region.place, mismatch->text());
    }
  }
  return std::nullopt;
}

}  // namespace gpubench
