#pragma once

#include <fmt/format.h>

#include "base/text_file.hpp"
#include "compat/import/import.hpp"
#include "support/cases.hpp"

namespace gpubench::test {

inline std::string sample(const std::string& name) {
  return read_text_file(SOURCE_DIR "/tests/data/" + name);
}

inline Report imported(const std::string& text, const ImportOptions& options = {}) {
  return import_report(text, "old.log", options);
}

// "cuda:0 duplex/pinned/api/512MiB 59.48 = 23.62 + 35.86", with nanoseconds for a latency.
inline std::vector<std::string> rows_of(const Report& report) {
  std::vector<std::string> rows;
  for (const Result& result : report.record.results) {
    const Figures figures = figures_of(result).value();
    rows.push_back(
        fmt::format("{} {:.6g}", result.title(), figures.gb_per_s.value_or(figures.seconds * 1e9)));
    if (figures.extras.forward_gb_per_s) {
      rows.back() += fmt::format(" = {:g} + {:g}", *figures.extras.forward_gb_per_s,
                                 figures.extras.reverse_gb_per_s.value());
    }
  }
  return rows;
}

inline std::string messages_of(const Report& report) {
  std::string messages;
  for (const Finding& finding : report.record.findings) {
    messages += fmt::format("{}: {}\n", name_of(finding.severity), finding.message);
  }
  return messages;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace gpubench::test
