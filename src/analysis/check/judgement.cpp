#include "analysis/check/judgement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/check/collectives.hpp"
#include "analysis/check/coverage.hpp"
#include "analysis/check/expected_gpus.hpp"
#include "analysis/check/failures.hpp"
#include "analysis/check/floors.hpp"
#include "analysis/check/siblings.hpp"
#include "analysis/check/soak_events.hpp"
#include "analysis/check/state.hpp"

namespace gpubench {
namespace {

// The surest evidence comes first, since what an earlier rule has found may explain a later one's.
std::vector<Examination> examine(const Node& node, const CheckOptions& options) {
  std::vector examinations{examine_own_floors(node, options.is_strict),
                           examine_peer_access(node),
                           examine_nvlink_use(node),
                           examine_pair_floors(node),
                           examine_nvlink_pairs(node),
                           examine_siblings(node),
                           examine_sums(node)};
  if (options.like != nullptr) {
    examinations.push_back(examine_beside_reference(node, *options.like));
  }
  return examinations;
}

// Returns the figures that were judged.
std::set<const Figure*> apply_rules(const Report& report, const Node& node,
                                    const CheckOptions& options, Complaints& complaints) {
  const Record& record = report.record;
  complain_of_failures(report, complaints);
  // Before the states, which have some of the same, but not their times.
  complain_of_soak(record, complaints);
  complain_of_states(node, report.elapsed_seconds.value_or(0), complaints);
  // A run that was cut short before it listed the devices has none.
  if (report.complete || !record.devices.empty()) {
    complain_of_gpus(node, options, complaints);
  }
  std::set<const Figure*> judged = complain_of_collectives(node, complaints);
  for (Examination& examination : examine(node, options)) {
    complaints.add(std::move(examination.symptoms));
    judged.merge(examination.judged);
  }
  if (!options.judges_the_network_itself) {
    complain_of_network(record, complaints);
  }
  return judged;
}

std::string why_nothing_was_judged(const Record& record) {
  return record.has_gpu() ? "no figure of a GPU could be compared with a limit or another GPU"
                          : "the report has no GPU, and a CPU is not judged";
}

// A run that was cut short or kept off the CPU may not have got to measure a low figure again.
// Another tool would not have.
void withdraw_unconfirmed(const Report& report, Judgement& judgement) {
  const Record& record = report.record;
  if (report.is_imported() || (report.complete && !record.has_finding(Code::cpu_starved))) {
    return;
  }
  std::erase_if(judgement.faults, [&](const Complaint& fault) {
    const bool is_unconfirmed =
        !fault.doubtful_rows.empty() &&
        std::ranges::none_of(record.results, [&](const Result& row) {
          return row.rounds.size() > 1 && fault.doubtful_rows.contains(row.title());
        });
    if (is_unconfirmed) {
      judgement.warnings.push_back(fault);
      judgement.warnings.back().serial.reset();
    }
    return is_unconfirmed;
  });
}

void sort_out(const Report& report, const Complaints& complaints, bool is_strict,
              Judgement& judgement) {
  for (Complaint complaint : complaints.all()) {
    if (complaint.grade == Grade::warning && !is_strict) {
      complaint.serial.reset();
      judgement.warnings.push_back(std::move(complaint));
    } else {
      judgement.faults.push_back(std::move(complaint));
    }
  }
  const bool had_faults = judgement.has_failed();
  withdraw_unconfirmed(report, judgement);
  if (had_faults && !judgement.has_failed()) {
    judgement.faults.push_back({.code = Code::not_judged,
                                .grade = Grade::failure,
                                .evidence = "what would fail the node could not be measured again",
                                .remedy = std::string{traits_of(Code::not_judged).remedy}});
  }
  std::ranges::stable_sort(judgement.faults, std::greater{}, [](const Complaint& fault) {
    return std::tuple{fault.blames_the_node(), fault.pci.has_value(), fault.grade};
  });
  // A node with a fault has been judged, and scripts take this code to mean that it was not.
  if (judgement.blames_the_node()) {
    std::erase_if(judgement.faults, [&](const Complaint& fault) {
      if (fault.code == Code::not_judged) {
        judgement.notes.push_back("not judged in full: " + fault.evidence);
      }
      return fault.code == Code::not_judged;
    });
  }
}

}  // namespace

Judgement judge(const Report& report, const CheckOptions& options) {
  return judge(report, node_of(report), options);
}

Judgement judge(const Report& report, const Node& node, const CheckOptions& options) {
  const Record& record = report.record;
  Complaints complaints(record, options);
  const std::set<const Figure*> judged = apply_rules(report, node, options, complaints);

  Judgement judgement;
  note_coverage(node, judged, complaints, judgement);
  const bool has_fault = std::ranges::any_of(
      complaints.all(), [](const Complaint& each) { return each.grade != Grade::warning; });
  const bool may_skip = options.skips_busy_gpus && judgement.busy_gpus > 0;
  if (judgement.judged_gpus.empty() && !has_fault && !may_skip && !options.may_judge_nothing) {
    complaints.add({.code = Code::not_judged,
                    .grade = Grade::failure,
                    .evidence = why_nothing_was_judged(record)});
  }
  sort_out(report, complaints, options.is_strict, judgement);
  for (const Finding& finding : record.findings) {
    if (is_a_caveat(finding) || finding.code == Code::host_shared ||
        finding.code == Code::import_caveat) {
      judgement.notes.push_back(finding.message);
    }
  }
  if (!complaints.ignored().empty()) {
    judgement.notes.push_back(fmt::format("ignored: {}", fmt::join(complaints.ignored(), ", ")));
  }
  return judgement;
}

std::set<std::string> rows_to_confirm(const Report& report, const CheckOptions& options) {
  Complaints complaints(report.record, options);
  apply_rules(report, node_of(report), options, complaints);
  std::set<std::string> rows;
  for (const Complaint& complaint : complaints.all()) {
    if (complaint.grade != Grade::warning || options.is_strict) {
      rows.insert(complaint.doubtful_rows.begin(), complaint.doubtful_rows.end());
    }
  }
  return rows;
}

}  // namespace gpubench
