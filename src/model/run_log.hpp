#pragma once

#include <deque>
#include <map>
#include <set>
#include <tuple>
#include <variant>

#include "model/plan.hpp"
#include "model/record.hpp"

namespace gpubench {

// What a runner read of a card's errors when its work was done.
struct CardReading {
  std::string device;
  Facts facts;
};

// An outcome is for a row of the last plan before it.
using LogEntry = std::variant<Plan, RowOutcome, CardReading, Finding>;

// All that has happened in a run, in order. Entries are only ever added, and the report's record
// follows from them alone, so a process that is sent the entries has the same record.
//
// A run may have several plans. A row that an earlier plan had too gains further rounds, so it must
// have the same devices working beside it.
class RunLog {
 public:
  void append(LogEntry entry);
  void append_findings(std::span<const Finding> findings);

  // References to entries stay valid when more are added.
  [[nodiscard]] const std::deque<LogEntry>& entries() const { return entries_; }
  // What a report must say if the run ends now. A finding that was logged twice is there once.
  [[nodiscard]] const Record& record() const { return record_; }

  // Both need a plan to have been logged.
  [[nodiscard]] const Plan& last_plan() const { return std::get<Plan>(entries_.at(last_plan_)); }
  [[nodiscard]] const Result& result_of(std::size_t row) const {
    return record_.results.at(result_by_row_.at(row));
  }

 private:
  void apply(const Plan& plan);
  void apply(const RowOutcome& logged);
  void apply(const CardReading& reading);
  void apply(const Finding& finding);
  void note_start_costs(const std::string& id, const Outcome& outcome);
  void count_slowdown(const RowOutcome& logged);
  void change_facts(const std::string& device, const std::function<void(Facts&)>& change);

  // What is kept for each of the record's results.
  struct Rounds {
    unsigned planned = 0;
    unsigned slowed = 0;
    std::vector<Extras> extras;
  };

  // A value from each round.
  struct StartCosts {
    std::vector<double> start_seconds;
    std::vector<double> pin_gb_per_s;
  };

  std::deque<LogEntry> entries_;
  std::size_t last_plan_ = 0;

  Record record_;
  std::vector<Rounds> rounds_;
  std::map<std::string, StartCosts> start_costs_;
  std::map<std::string, std::size_t> result_by_title_;
  std::vector<std::size_t> result_by_row_;
  std::set<std::tuple<std::string, Severity, std::optional<std::string>, std::string>>
      findings_seen_;
};

}  // namespace gpubench
