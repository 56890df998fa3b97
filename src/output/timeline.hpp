#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "output/formats/document.hpp"
#include "report/report.hpp"

namespace gpubench {

// One thing that a soak's timeline has for each GPU, at its worst in each interval.
struct Trace {
  const char* title = "";
  const char* unit = "";
  std::optional<double> (*value_in)(const Interval&) = nullptr;
  // The worst is the highest.
  bool is_worse_higher = false;
};

// A trace's lines for the GPUs that are shown, and the scale that they share.
struct TracePlot {
  struct Point {
    const Interval* interval = nullptr;
    double value = 0;
  };
  struct Line {
    std::string device;
    std::vector<Point> points;
  };

  const Trace* trace = nullptr;
  std::vector<Line> lines;
  // It spans at least a fifth of the highest value, so that noise looks flat.
  double bottom = 0;
  double top = 0;
  double seconds = 0;
};

// Those of which anything was read; none for a report that is no soak's.
std::vector<TracePlot> trace_plots(const Report& report);

// What was loaded and what happened, and then each trace in characters.
std::vector<Section> timeline_sections(const Report& report);

// "under load for 30m, GB/s: memory 2790 to 2801, host 88.10 to 97.20; up to 71 C and 612 W"
std::string soak_line(const Soak& soak);
// "cuda:3 rate_sagged at 4m12s (2026-12-25T10:04:15Z): ..."
std::string event_line(const SoakEvent& event);
// For a terminal: how far the soak is, and the worst figures of that lap.
std::string progress_line(const Soak& soak, const NodeLap& lap);

}  // namespace gpubench
