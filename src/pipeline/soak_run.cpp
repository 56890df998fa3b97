#include "pipeline/soak_run.hpp"

#include <fmt/format.h>

#include "analysis/soak/recorder.hpp"
#include "base/error.hpp"
#include "base/size.hpp"
#include "dispatch/load_runners.hpp"
#include "machine/host.hpp"
#include "output/complaints.hpp"
#include "output/timeline.hpp"
#include "pipeline/measurement.hpp"
#include "pipeline/report_saver.hpp"

namespace gpubench {
namespace {

constexpr const char* soak_name = "soak";
// Nothing cuts the opening check off. Its time-outs are shares of this.
constexpr double seconds_for_the_check = 90;
// Past the time in which a runner finds a hang itself, and can say whose it is.
constexpr double seconds_for_a_lap = 30;
// It opens every GPU, and claims nearly all of its memory.
constexpr double seconds_for_a_first_lap = 120;

void require_room_for(std::optional<std::uint64_t> bytes, const Record& record) {
  for (const DeviceInfo& device : record.devices) {
    if (device.memory_bytes && bytes >= device.memory_bytes) {
      throw InputError(
          fmt::format("--size: {} has only {}; give less, or leave it out for most of what is free",
                      device.id(), rounded_size(*device.memory_bytes)));
    }
  }
}

Report check_first(const SoakRun& request, SignalWatch& signals, Console& console) {
  CheckRun check = request.check;
  check.name = soak_name;
  check.output.reset();
  check.deadline = {.seconds = seconds_for_the_check};
  check.deadline_flag = nullptr;
  console.show_progress("checking the node");
  Report checked = measure_for_check(check, signals, console, [](const Report& /*so_far*/) {});
  require_room_for(request.bytes, checked.record);
  return checked;
}

class NodeSoak {
 public:
  NodeSoak(const SoakRun& request, SignalWatch& signals, Console& console)
      : request_(&request),
        signals_(&signals),
        console_(&console),
        // Before anything is measured, so that a bad path costs no time.
        saver_(open_output(request.check.output, {.started = std::time(nullptr),
                                                  .spec_name = soak_name,
                                                  .host = {.name = host_name()}}),
               console),
        checked_(check_first(request, signals, console)),
        recorder_(checked_, request.duration_seconds) {}

  Report run() {
    if (checked_.complete) {
      tell_of_the_check();
      if (auto ending = early_end_of([&] { load(); })) {
        recorder_.add_finding(std::move(*ending));
      }
    }
    if (!saver_.finish(report(), "the verdict is on stdout")) {
      recorder_.add_finding({.code = Code::run_failed, .message = "the report could not be saved"});
    }
    return report();
  }

 private:
  [[nodiscard]] Report report() const { return recorder_.report(since_start_.seconds()); }

  // Whoever waits for hours should know that the node has failed already.
  void tell_of_the_check() {
    const Judgement judgement = judge(checked_, request_->check.options);
    if (judgement.blames_the_node() && !plan_loads(checked_.record).empty()) {
      for (const Complaint& fault : judgement.faults) {
        console_->tell(Severity::error, headline(fault));
      }
    }
  }

  void load() {
    RunnerOptions options =
        runner_options_for({}, *signals_, request_->check.is_verbose, *console_);
    options.two_queues_suffice = false;
    options.timeout_seconds = seconds_for_a_lap;
    options.start_timeout_seconds = seconds_for_a_first_lap;
    options.timeout_flag = nullptr;
    // While the runners are at work, so that the GPUs do not cool meanwhile.
    options.on_tick = [this] {
      if (has_news_ && saver_.is_due()) {
        save();
      }
    };
    LoadRunners runners(checked_.record, request_->bytes, options);
    console_->show_progress("claiming the memory");
    const double seconds = lap_seconds_for(request_->duration_seconds);
    while (runners.has_gpus() && !recorder_.soak().is_over()) {
      const std::time_t time = std::time(nullptr);
      const NodeLap lap = runners.run_lap(seconds);
      record(lap, time);
      console_->show_progress(progress_line(recorder_.soak(), lap));
    }
    record(runners.finish(), std::time(nullptr));
    recorder_.conclude(std::time(nullptr));
  }

  void record(const NodeLap& lap, std::time_t time) {
    has_news_ = true;
    const std::vector<SoakEvent> events = recorder_.add(lap, time);
    for (const SoakEvent& event : events) {
      if (!request_->check.options.ignored.contains(event.code.name())) {
        console_->tell(event.severity, event_line(event));
      }
    }
    // The machine may not outlive them by long.
    if (!events.empty()) {
      save();
    }
  }

  void save() { has_news_ = saver_.has_file() && !saver_.save_and_warn(report()); }

  const SoakRun* request_;
  SignalWatch* signals_;
  Console* console_;
  Stopwatch since_start_;
  ReportSaver saver_;
  Report checked_;
  SoakRecorder recorder_;
  bool has_news_ = true;
};

}  // namespace

Report soak_node(const SoakRun& request, SignalWatch& signals, Console& console) {
  return NodeSoak(request, signals, console).run();
}

}  // namespace gpubench
