#include "analysis/check/failures.hpp"

#include <fmt/format.h>

#include <regex>

namespace gpubench {
namespace {

// These tell of the run's surroundings, or of gpubench itself.
constexpr std::array excuses{Code::cpu_starved,       Code::run_failed,      Code::nothing_measured,
                             Code::device_unmeasured, Code::case_unmeasured, Code::devices_apart,
                             Code::bad_setting,       Code::log_cut_off};
// Their messages name cards that are no device of the report.
constexpr std::array about_the_bus{Code::gpu_off_bus, Code::gpu_lost, Code::driver_not_loaded,
                                   Code::gpu_unreached, Code::gpu_hung};
// Only the log showed these, so they cannot be worked out again from its report.
constexpr std::array warnings_of_logs{Code::runs_differ, Code::peer_access_slower};
// Why an API has no device.
constexpr std::array absences{Code::no_driver, Code::no_device, Code::not_built, Code::no_loader,
                              Code::no_platform};

template <std::size_t Count>
bool is_among(const FindingCode& code, const std::array<Code, Count>& kinds) {
  return code.traits() != nullptr && contains(kinds, code.traits()->code);
}

// An error's message is its cause, a semicolon and its remedy, unless it quotes a runner or a tool.
Complaint complaint_of(const Finding& finding) {
  Complaint complaint{.code = finding.code,
                      .grade = Grade::failure,
                      .device = finding.device,
                      .case_name = finding.case_name,
                      .evidence = finding.message};
  if (const auto own = finding.device.value_or("") + ": "; complaint.evidence.starts_with(own)) {
    complaint.evidence.erase(0, own.size());
  }
  const auto end = complaint.evidence.find("; ");
  if (end != std::string::npos && finding.code != Code::runner_failed &&
      finding.code != Code::tool_failed) {
    complaint.remedy = complaint.evidence.substr(end + 2);
    complaint.evidence.erase(end);
  } else if (finding.code != Code::deadline) {
    complaint.remedy = traits_of(Code::case_failed).remedy;
  }
  return complaint;
}

void complain_of_each_address(const Finding& finding, Complaints& complaints) {
  const std::regex address("[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}[.][0-7]");
  Complaint complaint = complaint_of(finding);
  std::sregex_iterator match(finding.message.begin(), finding.message.end(), address);
  if (match == std::sregex_iterator{}) {
    complaints.add(complaint);
  }
  for (; match != std::sregex_iterator{}; ++match) {
    complaint.pci = match->str();
    complaints.add(complaint);
  }
}

// Work on all GPUs at once needs a CPU for each. The rest can be judged without it.
bool starved_only_shared_work(const Record& record) {
  const auto is_shared = [](const Result& row) {
    return row.work && runs_beside_others(*row.work);
  };
  return std::ranges::any_of(record.results, &Result::is_starved) &&
         std::ranges::all_of(record.results,
                             [&](const Result& row) { return !row.is_starved || is_shared(row); });
}

void complain_of_error(const Finding& finding, const Record& record, Complaints& complaints) {
  // The first is the spec's own wish, and the second only repeats what its rows say.
  if (finding.code == Code::expect_unmet || finding.code == Code::device_given_up ||
      (finding.code == Code::cpu_starved && starved_only_shared_work(record))) {
    return;
  }
  if (is_among(finding.code, excuses)) {
    complaints.add(
        {.code = Code::not_judged, .grade = Grade::failure, .evidence = finding.message});
  } else if (is_among(finding.code, about_the_bus)) {
    complain_of_each_address(finding, complaints);
  } else {
    Complaint complaint = complaint_of(finding);
    for (const Finding& note : record.findings) {
      if (finding.code == Code::no_such_device && is_among(note.code, absences)) {
        complaint.evidence += "; " + complaint_of(note).evidence;
      }
    }
    complaints.add(std::move(complaint));
  }
}

std::optional<Symptom> failure_of(const Result& row, const Record& record) {
  Symptom symptom{.code = row.verified == false ? Code::wrong_data : Code::case_failed,
                  .grade = Grade::failure,
                  .result = &row,
                  .suspects = ends_of(row)};
  if (row.status == Status::failed) {
    symptom.evidence = row.reason.substr(0, row.reason.find("; the device is "));
    // The row that was tried tells more than those that were then given up.
    symptom.share = row.reason.starts_with("gave up") ? 1 : 0;
  } else if (auto reason = why_impossible(row, record)) {
    symptom.code = Code::above_limit;
    symptom.evidence = std::move(*reason);
  } else {
    return std::nullopt;
  }
  if (symptom.evidence.find(row.name()) == std::string::npos) {
    symptom.evidence = fmt::format("{}: {}", row.peer ? row.title() : row.name(), symptom.evidence);
  }
  return symptom;
}

// A card's own work tells the most, and may explain its pairs and what it did beside others.
void complain_of_rows(const Record& record, Complaints& complaints) {
  const auto is_spoken_for = [&](const std::string& id) {
    return complaints.is_busy(id) || complaints.has_fault(id);
  };
  std::array<std::vector<Symptom>, 3> by_turn;
  for (const Result& row : record.results) {
    // One report cannot tell which of the hosts it was. The run's verdict does.
    if (row.step() > 0) {
      continue;
    }
    if (auto symptom = failure_of(row, record)) {
      const std::size_t own_or_pair = row.peer ? 1 : 0;
      by_turn.at(row.together_devices.size() > 1 ? 2 : own_or_pair).push_back(std::move(*symptom));
    }
  }
  for (std::vector<Symptom>& symptoms : by_turn) {
    std::erase_if(symptoms, [&](const Symptom& symptom) {
      return std::ranges::any_of(symptom.suspects, is_spoken_for) ||
             std::ranges::any_of(symptom.result->together_devices, is_spoken_for);
    });
    // A crash or a hang fails every flow of its job, and does not tell whose it was. Nor does wrong
    // data in a collective, which has passed through every rank.
    const auto is_of_the_job = [](const Symptom& symptom) {
      const Result& row = *symptom.result;
      return (symptom.code == Code::case_failed ||
              (!row.tool && row.work && is_collective(*row.work))) &&
             row.together_devices.size() > 1;
    };
    if (const auto first = std::ranges::find_if(symptoms, is_of_the_job); first != symptoms.end()) {
      complaints.add({.code = first->code,
                      .grade = first->grade,
                      .case_name = first->result->name(),
                      .evidence = first->evidence});
    }
    std::erase_if(symptoms, is_of_the_job);
    complaints.add(std::move(symptoms));
  }
}

}  // namespace

void complain_of_failures(const Report& report, Complaints& complaints) {
  const Record& record = report.record;
  const auto complain_of_errors = [&](bool of_the_runner) {
    for (const Finding& finding : record.findings) {
      if (finding.severity == Severity::error &&
          (finding.code == Code::runner_failed || finding.code == Code::deadline) ==
              of_the_runner) {
        complain_of_error(finding, record, complaints);
      }
    }
  };
  complain_of_errors(false);
  for (const Finding& finding : record.findings) {
    if (is_among(finding.code, warnings_of_logs) && finding.severity == Severity::warning) {
      Complaint complaint = complaint_of(finding);
      complaint.grade = Grade::warning;
      complaints.add(std::move(complaint));
    }
  }
  complain_of_rows(record, complaints);
  // A card that is known to hang or to fail explains those.
  if (std::ranges::none_of(complaints.all(), [](const Complaint& complaint) {
        return complaint.code == Code::case_failed || complaint.code == Code::gpu_hung;
      })) {
    complain_of_errors(true);
  }
  if (!report.complete) {
    complaints.add(
        {.code = Code::not_judged, .grade = Grade::failure, .evidence = "the run did not finish"});
  }
}

}  // namespace gpubench
