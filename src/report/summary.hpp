#pragma once

#include <string>
#include <vector>

#include "report/report.hpp"

// What people read, before it becomes a table or Markdown.
namespace gpubench {

struct Column {
  std::string title;
  bool is_number = false;
};

struct Grid {
  struct Row {
    std::vector<std::string> cells;
    bool is_alarming = false;
  };
  std::vector<Column> columns;
  std::vector<Row> rows;
};

struct Section {
  std::string title;
  Grid grid;
  std::vector<std::string> notes;
};

// One section for each device, then a matrix for each case between devices.
std::vector<Section> summarize(const Report& report);

// Four significant digits, and never an exponent.
std::string figure_text(double value);

// "5.750 ms"
std::string duration_text(double seconds);

}  // namespace gpubench
