#pragma once

#include <map>

#include "dispatch/report_size.hpp"
#include "model/plan.hpp"

namespace gpubench {

// Collects jobs, each given as the rows that are measured at once, and orders them into a plan.
class PlanBuilder {
 public:
  PlanBuilder(std::vector<Discovery> backends, unsigned rounds)
      : plan_{.backends = std::move(backends), .rounds = rounds}, report_size_(rounds) {}

  // A row is measured once however often it is named, so jobs that share a row become one. Throws
  // InputError once the report could be too large to read.
  void add_job(std::span<const PlannedRow> rows);
  // Once for each message.
  void add_finding(Finding finding);

  Plan build() &&;

 private:
  void add_expectations(PlannedRow& row, std::span<const Expectation> expectations);
  std::vector<std::size_t> order_rows();
  void schedule(const std::vector<std::size_t>& rows);

  Plan plan_;
  ReportSize report_size_;
  // In the order in which they came.
  std::vector<PlannedRow> rows_;
  std::map<std::string, std::size_t> row_by_title_;
  // The rows of each job. One that was merged into another is empty.
  std::vector<std::vector<std::size_t>> jobs_;
  std::vector<std::size_t> job_by_row_;
};

// `subject` is the API or the device that has the problem.
Finding finding_of(const Problem& problem, const std::string& subject);

}  // namespace gpubench
