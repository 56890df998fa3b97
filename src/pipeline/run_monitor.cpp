#include "pipeline/run_monitor.hpp"

#include <fmt/format.h>

#include <cmath>

#include "dispatch/estimate.hpp"

namespace gpubench {
namespace {

// The first few cases say little about the pace, so the planned estimate counts as this many
// seconds of evidence.
constexpr double trust_in_estimate_seconds = 2;

}  // namespace

void RunMonitor::on_step(const Step& step) {
  // Saves at once, so that the file no longer shows an earlier run if this one is killed.
  if (!since_first_step_ && saver_.is_stale()) {
    save();
    saver_.make_due();
  }
  if (!since_first_step_) {
    since_first_step_.emplace();
  }
  const double pace = (since_first_step_->seconds() + trust_in_estimate_seconds) /
                      (step.seconds_done + trust_in_estimate_seconds);
  expected_end_ = since_start_.seconds() + (pace * step.seconds_to_do);
  progress_ = fmt::format("round {}/{}  {}", step.round, step.rounds, step.row->title());
  on_tick();
}

void RunMonitor::on_result(const Result& result) {
  // All GPUs of a collective have the same to say.
  const bool is_a_repeat = is_collective(result.work.value()) && !result.together_devices.empty() &&
                           result.device != *result.together_devices.begin();
  if (result.status == Status::failed && !is_a_repeat) {
    console_->tell(Severity::error, fmt::format("{} failed: {}", result.title(), result.reason));
  }
  has_unsaved_results_ = true;
  after_results_();
  on_tick();
}

void RunMonitor::on_tick() {
  tell_new_findings();
  if (has_unsaved_results_ && saver_.is_due()) {
    save();
  }
  const double left = expected_end_ - since_start_.seconds();
  console_->show_progress(
      since_first_step_ ? fmt::format("{} left  {}", estimate_text(left), progress_) : progress_);
}

bool RunMonitor::finish(std::string_view fallback_note) {
  tell_new_findings();
  note_time();
  return saver_.finish(run_->report(), fallback_note);
}

void RunMonitor::tell_new_findings() {
  const std::vector<Finding>& findings = run_->log.record().findings;
  for (; findings_told_ < findings.size(); ++findings_told_) {
    // Findings with evidence are printed under the table instead.
    if (const Finding& finding = findings[findings_told_]; !finding.evidence) {
      console_->tell(finding.severity, finding.message);
    }
  }
}

void RunMonitor::save() {
  note_time();
  has_unsaved_results_ = saver_.has_file() && !saver_.save_and_warn(run_->report());
}

void RunMonitor::note_time() {
  run_->head.elapsed_seconds = std::round((earlier_seconds_ + since_start_.seconds()) * 1e3) / 1e3;
}

}  // namespace gpubench
