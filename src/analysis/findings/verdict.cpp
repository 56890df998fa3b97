#include "analysis/findings/verdict.hpp"

#include <fmt/format.h>

#include <iterator>

#include "analysis/findings/unmeasured.hpp"
#include "model/limits.hpp"

namespace gpubench {
namespace {

// What cannot be checked is unmet: a gate must not pass for want of a figure.
std::vector<std::string> shortfalls(const Result& result, const Expectation& expect,
                                    const Record& record) {
  const auto figures = figures_of(result);
  if (!figures) {
    return {fmt::format("it has an expectation, but is {}", name_of(result.status))};
  }
  std::vector<std::string> found;
  if (expect.min_gb_per_s && !figures->gb_per_s) {
    found.emplace_back("min_gb_per_s cannot be checked on a latency; use max_seconds");
  } else if (expect.min_gb_per_s && *figures->gb_per_s < *expect.min_gb_per_s) {
    found.push_back(fmt::format("{:.5g} GB/s is below min_gb_per_s {}", *figures->gb_per_s,
                                *expect.min_gb_per_s));
  }
  if (expect.max_seconds && figures->seconds > *expect.max_seconds) {
    found.push_back(
        fmt::format("{:.5g} s is above max_seconds {}", figures->seconds, *expect.max_seconds));
  }
  if (expect.min_percent_of_limit) {
    const auto percent = percent_of_limit(result, record.device(result.device));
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
        findings.push_back({.code = std::string{expect_unmet_code},
                            .severity = Severity::error,
                            .device = result.device,
                            .case_name = case_name(result.work),
                            .message = fmt::format("{}: {}", result.title(), shortfall)});
      }
    }
  }
  const bool has_failed = verdict_of(record) == Verdict::machine_failed;
  if (has_status(record, Status::ok)) {
    std::ranges::move(find_unmeasured_devices(record), std::back_inserter(findings));
    // A fault makes other devices skip the work that they share with it, and that is not theirs.
    if (!has_failed && std::ranges::none_of(findings, is_machine_fault)) {
      std::ranges::move(find_unmeasured_cases(record), std::back_inserter(findings));
    }
  } else if (!has_failed) {
    const std::string why =
        record.results.empty() ? "there is no device" : record.results.front().reason;
    findings.push_back({.code = "nothing_measured",
                        .severity = Severity::error,
                        .message = "nothing was measured: " + why});
  }
  return findings;
}

bool is_machine_fault(const Finding& finding) {
  return finding.severity == Severity::error && finding.code != expect_unmet_code;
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
