#include "output/formats/csv.hpp"

#include "base/json.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

std::string text_cell(std::string_view raw) {
  // In quotes, these two can stay as they are.
  std::string text = replace_controls(raw, [](char32_t code) {
    return std::string(1, code == '\n' || code == '\t' ? static_cast<char>(code) : ' ');
  });
  // A spreadsheet would run it as a formula.
  const auto first = text.find_first_not_of(' ');
  if (first != std::string::npos && contains(std::string_view{"=+-@\t\n"}, text[first])) {
    text.insert(0, "'");
  }
  // Semicolons and tabs too, which some spreadsheets split at.
  if (text.find_first_of(",\"\n;\t") == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string key_cell(const std::string& key, const Json& /*value*/) {
  return text_cell(key);
}

std::string value_cell(const std::string& /*key*/, const Json& value) {
  if (value.is_string()) {
    return text_cell(value.get_ref<const std::string&>());
  }
  return value.is_null() ? std::string{} : text_cell(to_text(value));
}

using CellOf = std::string (*)(const std::string& key, const Json& value);

std::string line_of(const Json& object, CellOf cell_of) {
  std::string line;
  for (const auto& [key, value] : object.items()) {
    line += cell_of(key, value) + ',';
  }
  line.back() = '\n';
  return line;
}

// Writes a report's lines, or with key_cell the header. Scripts rely on the positions of columns,
// so those that came with a later release follow the labels, and a new one goes last.
class CsvLines {
 public:
  // `labels` has every label of any report.
  CsvLines(const Report& report, const Labels& labels, bool is_one_of_several, CellOf cell_of)
      : report_(&report), cell_of_(cell_of) {
    for (const auto& [key, any_value] : labels) {
      const auto own = report.labels.find(key);
      labels_ += cell("label_" + key, own == report.labels.end() ? Json() : Json(own->second));
    }
    (is_one_of_several ? labels_ : end_) += cell("started", start_text(report));
  }

  [[nodiscard]] std::string line(const Result& result) const {
    constexpr auto after_labels = names("tool", "starved", "pattern");
    constexpr auto last = names("bus_gb_per_s", "hosts", "rounding_percent", "step", "peer_host",
                                "transport", "piece", "pitch", "queues", "threads");
    const Json row = result_row(report_->host.name, report_->record, result);
    std::string text;
    for (const auto& [key, value] : row.get_ref<const Json::object_t&>()) {
      if (key != "rounds" && !contains(after_labels, key) && !contains(last, key)) {
        text += cell(key, value);
      }
    }
    text += labels_ + cells(row, after_labels);
    const DeviceInfo& device = report_->record.device(result.device);
    text += cell("uuid", device.uuid) + cell("pci", device.pci) + cell("driver", device.driver) +
            end_ + cells(row, last) + extreme_rounds(result);
    text.back() = '\n';
    return text;
  }

 private:
  [[nodiscard]] std::string cell(const std::string& key, const Json& value) const {
    return cell_of_(key, value) + ',';
  }

  [[nodiscard]] std::string cells(const Json& row, std::span<const std::string_view> keys) const {
    std::string text;
    for (const std::string_view name : keys) {
      const std::string key{name};
      text += cell(key, row.at(key));
    }
    return text;
  }

  // They stand in for `rounds`, which has no place in a cell.
  [[nodiscard]] std::string extreme_rounds(const Result& result) const {
    const bool has_rounds = result.status == Status::ok && !result.rounds.empty();
    const auto [fastest, slowest] =
        std::ranges::minmax(has_rounds ? round_medians(result) : std::vector{0.0});
    std::string text;
    for (const auto& [name, seconds] : {std::pair{"slowest", slowest}, {"fastest", fastest}}) {
      const std::string round = std::string{name} + "_round_";
      text +=
          cell(round + "seconds", has_rounds ? Json(seconds) : Json()) +
          cell(round + "gb_per_s", has_rounds ? Json(gb_per_s(result.traffic(), seconds)) : Json());
    }
    return text;
  }

  const Report* report_;
  CellOf cell_of_;
  // The cells that all of the report's rows share.
  std::string labels_;
  std::string end_;
};

}  // namespace

std::string csv_header(const Json& object) {
  return line_of(object, key_cell);
}

std::string csv_line(const Json& object) {
  return line_of(object, value_cell);
}

std::string to_csv(std::span<const Report> reports) {
  Labels labels;
  for (const Report& report : reports) {
    labels.insert(report.labels.begin(), report.labels.end());
  }
  const bool are_several = reports.size() > 1;
  // From a blank row, so that a run without results has its header too.
  const Report blank{.record = {.devices = {{}}}};
  std::string text = CsvLines(blank, labels, are_several, key_cell)
                         .line({.device = blank.record.devices.front().id(), .work = Case{}});
  for (const Report& report : reports) {
    const CsvLines lines(report, labels, are_several, value_cell);
    for (const Result& result : report.record.results) {
      text += lines.line(result);
    }
  }
  return text;
}

}  // namespace gpubench
