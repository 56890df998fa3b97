#include "model/run_log.hpp"

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "model/limits.hpp"

namespace gpubench {

void RunLog::append(LogEntry entry) {
  if (std::holds_alternative<Plan>(entry)) {
    last_plan_ = entries_.size();
  }
  std::visit([this](const auto& which) { this->apply(which); },
             entries_.emplace_back(std::move(entry)));
}

void RunLog::append_findings(std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    append(finding);
  }
}

void RunLog::apply(const Plan& plan) {
  for (const Discovery& backend : plan.backends) {
    if (!contains(record_.backends, backend.backend, &Discovery::backend)) {
      record_.backends.push_back(backend);
    }
  }
  for (const DeviceInfo& device : plan.devices) {
    if (!contains(record_.devices, device.id(), &DeviceInfo::id)) {
      record_.devices.push_back(device);
    }
  }
  if (plan.network) {
    record_.network = plan.network;
  }
  result_by_row_.clear();
  for (const PlannedRow& row : plan.rows) {
    const auto [known, is_new] = result_by_title_.emplace(row.title(), record_.results.size());
    if (is_new) {
      record_.results.push_back(
          {.device = row.device,
           .peer = row.peer,
           .peer_host = row.peer_host,
           .together_devices = row.together_devices,
           .work = row.work,
           .reason = "interrupted: the run ended before this case was measured"});
      rounds_.emplace_back();
    }
    Result& result = record_.results[known->second];
    if (result.together_devices != row.together_devices) {
      throw std::logic_error(row.title() + " is planned again with other devices beside it");
    }
    for (const Expectation& expectation : row.expectations) {
      add_once(result.expectations, expectation);
    }
    rounds_[known->second].planned += plan.rounds;
    result_by_row_.push_back(known->second);
  }
  for (const Finding& finding : plan.findings) {
    apply(finding);
  }
  for (const RowOutcome& left_out : plan.left_out) {
    apply(left_out);
  }
}

// A failure in any round voids the case for good. One that merely cannot go on keeps its rounds.
void RunLog::apply(const RowOutcome& logged) {
  const Outcome& outcome = logged.outcome;
  Result& result = record_.results[result_by_row_.at(logged.row)];
  Rounds& rounds = rounds_[result_by_row_.at(logged.row)];
  if (!record_.nccl) {
    record_.nccl = outcome.nccl;
  }
  if (outcome.is_starved) {
    apply(Finding{.code = Code::cpu_starved,
                  .severity = Severity::warning,
                  .message = "a round gave no figure: " + outcome.reason});
  } else {
    // A starved runner leaves the card idle, with its link and its clocks slowed down.
    change_facts(result.device, [&](Facts& facts) { facts.absorb(outcome.under_load); });
  }
  if (result.status == Status::failed || (outcome.is_starved && !result.rounds.empty())) {
    return;
  }
  if (outcome.status == Status::ok) {
    result.rounds.push_back(outcome.samples);
    rounds.extras.push_back(outcome.extras);
    count_slowdown(logged);
    note_start_costs(result.device, outcome);
    if (outruns_its_path(outcome, result.work.value(), record_.device(result.device))) {
      change_facts(result.device, [](Facts& facts) { facts.pcie_path.reset(); });
    }
    if (outcome.placement_note) {
      apply(Finding{.code = Code::placement,
                    .device = result.device,
                    .message = fmt::format("{}, numa={}: {}", result.device,
                                           result.work.value().numa, *outcome.placement_note)});
    }
  } else if (outcome.status != Status::failed && !result.rounds.empty()) {
    apply(Finding{.code = Code::rounds_missing,
                  .device = result.device,
                  .case_name = result.name(),
                  .message = fmt::format("{} has only {} of {} rounds: {}", result.title(),
                                         result.rounds.size(), rounds.planned, outcome.reason)});
    return;
  } else {
    result.rounds.clear();
    rounds.extras.clear();
  }
  result.extras = combine_rounds(rounds.extras);
  result.status = outcome.status;
  result.reason = outcome.reason;
  result.verified = outcome.verified;
  result.is_starved = outcome.is_starved;
}

void RunLog::note_start_costs(const std::string& id, const Outcome& outcome) {
  const auto note = [](std::optional<double> value, std::vector<double>& all,
                       std::optional<double>& usual) {
    if (value) {
      all.push_back(*value);
      usual = median(all);
    }
  };
  DeviceInfo& device = *std::ranges::find(record_.devices, id, &DeviceInfo::id);
  note(outcome.start_seconds, start_costs_[id].start_seconds, device.start_seconds);
  note(outcome.pin_gb_per_s, start_costs_[id].pin_gb_per_s, device.pin_gb_per_s);
}

void RunLog::count_slowdown(const RowOutcome& logged) {
  const Result& result = result_of(logged.row);
  unsigned& slowed = rounds_[result_by_row_.at(logged.row)].slowed;
  slowed += logged.outcome.under_load.has_slowdown() ? 1U : 0U;
  if (slowed > 0 && result.rounds.size() > 1) {
    apply(CardReading{.device = result.device, .facts = {.slowdown_repeated = slowed > 1}});
  }
}

void RunLog::apply(const CardReading& reading) {
  change_facts(reading.device, [&](Facts& facts) { facts.absorb(reading.facts); });
}

void RunLog::apply(const Finding& finding) {
  if (findings_seen_.emplace(finding.code.name(), finding.severity, finding.device, finding.message)
          .second) {
    record_.findings.push_back(finding);
  }
}

// Those of the same card in the other APIs too.
void RunLog::change_facts(const std::string& device, const std::function<void(Facts&)>& change) {
  const DeviceInfo& source = record_.device(device);
  for (DeviceInfo& each : record_.devices) {
    if (is_same_card(each, source)) {
      change(each.facts);
    }
  }
}

}  // namespace gpubench
