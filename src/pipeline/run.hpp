#pragma once

#include "model/run_log.hpp"
#include "report/report.hpp"
#include "spec/spec.hpp"

namespace gpubench {

// A run in progress: the report's head, and the log from which its body is built.
struct Run {
  // Its record stays empty.
  Report head;
  RunLog log;

  [[nodiscard]] Report report() const {
    Report whole = head;
    whole.record = log.record();
    return whole;
  }
};

// For a run that starts now, on this host.
Run begin_run(const Spec& spec, Labels labels);

}  // namespace gpubench
