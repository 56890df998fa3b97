#include "analysis/findings/verdict.hpp"

#include <fmt/format.h>

#include <iterator>

#include "analysis/findings/unmeasured.hpp"
#include "model/limits.hpp"

namespace gpubench {
namespace {

// An expectation that cannot be checked is unmet: a gate must not pass because a figure is missing.
std::vector<std::string> shortfalls(const Result& result, const Expectation& expect,
                                    const Record& record) {
  const auto figures = figures_of(result);
  if (result.is_starved) {
    // That fails the run as a whole.
    return {};
  }
  // With one GPU a host has no collective of its own, and the expectation is for that of all hosts.
  if (record.network && result.step() == 0 && is_collective(result.work.value()) &&
      result.together_devices.size() < 2) {
    return {};
  }
  if (!figures) {
    return {fmt::format("it has an expectation, but is {}", name_of(result.status))};
  }
  std::vector<std::string> found;
  if (const double rate = figures->gb_per_s.value_or(0);
      expect.min_gb_per_s && rate < *expect.min_gb_per_s) {
    found.push_back(
        fmt::format("{:.5g} GB/s is below min_gb_per_s {}", rate, *expect.min_gb_per_s));
  }
  if (expect.max_seconds && figures->seconds > *expect.max_seconds) {
    found.push_back(
        fmt::format("{:.5g} s is above max_seconds {}", figures->seconds, *expect.max_seconds));
  }
  if (expect.min_percent_of_limit) {
    const auto percent = percent_of_limit(result, record.devices);
    if (!percent) {
      found.emplace_back(
          "min_percent_of_limit cannot be checked, as the limit is not known; use min_gb_per_s");
    } else if (*percent < *expect.min_percent_of_limit) {
      found.push_back(fmt::format("{:.4g}% of the limit is below min_percent_of_limit {}", *percent,
                                  *expect.min_percent_of_limit));
    }
  }
  return found;
}

bool has_status(const Record& record, Status status) {
  return contains(record.results, status, &Result::status);
}

}  // namespace

std::vector<Finding> closing_findings(const Record& record) {
  std::vector<Finding> findings;
  for (const Result& result : record.results) {
    for (const Expectation& expect : result.expectations) {
      for (const std::string& shortfall : shortfalls(result, expect, record)) {
        findings.push_back({.code = Code::expect_unmet,
                            .device = result.device,
                            .case_name = result.name(),
                            .message = fmt::format("{}: {}", result.title(), shortfall)});
      }
    }
  }
  const auto starved = find_starved_cases(record);
  if (starved) {
    findings.push_back(*starved);
  }
  const bool has_failed = starved || verdict_of(record) == Verdict::machine_failed;
  if (has_status(record, Status::ok)) {
    std::ranges::move(find_unmeasured_devices(record), std::back_inserter(findings));
    // After a fault, healthy devices skip the jobs that they share with the faulty one, and must
    // not be blamed.
    if (!has_failed && std::ranges::none_of(findings, is_machine_fault)) {
      std::ranges::move(find_unmeasured_cases(record), std::back_inserter(findings));
    }
  } else if (!has_failed) {
    // A host with one GPU has no collective of its own, which is not why those across hosts lack.
    const auto across = std::ranges::find(record.results, 1U, &Result::step);
    const auto first = across != record.results.end() ? across : record.results.begin();
    const std::string lack = record.has_finding(Code::model_unmatched)
                                 ? "the spec has no entry for these models"
                                 : "there is no device";
    const std::string why = record.results.empty() ? lack : first->reason;
    findings.push_back({.code = Code::nothing_measured, .message = "nothing was measured: " + why});
  }
  return findings;
}

Verdict verdict_of(const Record& record) {
  if (has_status(record, Status::failed)) {
    return Verdict::machine_failed;
  }
  Verdict verdict = Verdict::passed;
  for (const Finding& finding : record.findings) {
    if (finding.severity == Severity::error) {
      verdict = std::max(verdict, is_machine_fault(finding) ? Verdict::machine_failed
                                                            : Verdict::expectation_unmet);
    }
  }
  return verdict;
}

}  // namespace gpubench
