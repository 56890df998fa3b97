#include <utility>

#include "compat/import/nvbandwidth.hpp"
#include "report/fields.hpp"

namespace gpubench {
namespace {

constexpr std::string_view title = "\"nvbandwidth\"";

// Counts the braces that are not inside a string.
class Nesting {
 public:
  // Returns how much of the line belongs to the object.
  std::size_t follow(std::string_view line) {
    bool is_in_string = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (is_in_string && line[i] == '\\') {
        ++i;
      } else if (line[i] == '"') {
        is_in_string = !is_in_string;
      } else if (!is_in_string && line[i] == '{') {
        ++depth_;
      } else if (!is_in_string && line[i] == '}' && --depth_ == 0) {
        return i + 1;
      }
    }
    return line.size();
  }

  [[nodiscard]] bool is_closed() const { return depth_ == 0; }

 private:
  std::size_t depth_ = 0;
};

// With the line breaks that it has in the log, so that errors name the right lines.
std::string take_object(Log& log) {
  std::string text;
  Nesting nesting;
  for (std::size_t lines = log.number(); !log.is_at_end();) {
    text.append(log.number() - std::exchange(lines, log.number()), '\n');
    text += log.line().substr(0, nesting.follow(log.line()));
    log.advance();
    if (nesting.is_closed()) {
      return text;
    }
    if (starts_a_run(log)) {
      break;
    }
  }
  log.fail_as_cut_off("inside nvbandwidth's JSON");
}

NvbandwidthTest test_of(const Fields& fields, std::size_t line) {
  const auto status = normalized(fields.required<std::string>("status"));
  NvbandwidthTest test{.name = fields.required<std::string>("name"),
                       .line = line,
                       .is_waived = status == "waived",
                       .error = fields.optional<std::string>("error")};
  if (!test.is_waived && status != "passed" && !test.error) {
    test.error = "its status is " + in_quotes(status);
  }
  if (!has_equivalent(test.name)) {
    return test;
  }
  constexpr std::string_view key = "bandwidth_matrix";
  for (const auto& cells : fields.or_empty<std::vector<std::vector<std::string>>>(key)) {
    NvbandwidthTest::Row& row = test.rows.emplace_back();
    for (const std::string& cell : cells) {
      row.push_back(fields.at(key, [&] { return parse_nvbandwidth_cell(cell); }));
    }
  }
  return test;
}

}  // namespace

bool is_at_nvbandwidth_json(const Log& log) {
  const auto rest = after("{", log.line());
  return rest && (rest->empty() ? log.next_line() : *rest).starts_with(title);
}

NvbandwidthRun read_nvbandwidth_json(Log& log) {
  const std::size_t line = log.number();
  const JsonDocument document(take_object(log), log.file(), line);
  const Fields top =
      Fields(document, document.root(), "", "import the output as nvbandwidth printed it")
          .object("nvbandwidth");
  NvbandwidthRun raw{.run = {.tool = "nvbandwidth",
                             .version = top.or_empty<std::string>("version"),
                             .line = line,
                             .driver = top.optional<std::string>("Driver Version")},
                     .has_small_buffer = top.or_empty<std::string>("warning").find(
                                             small_buffer_warning) != std::string::npos};
  for (const std::string& gpu : top.or_empty<std::vector<std::string>>("GPU Device list")) {
    raw.is_multinode |= gpu.starts_with("Process ");
    raw.add_gpu(gpu);
  }
  if (const auto error = top.optional<std::string>("error")) {
    raw.run.failures.emplace_back(trim(*error));
  }
  for (const Fields& test : top.objects("testcases")) {
    // nvbandwidth gives this status to a test name that it does not know.
    if (test.optional<std::string>("status") == "ERROR") {
      raw.run.left_out["nvbandwidth refused it"].push_back(test.or_empty<std::string>("name"));
    } else {
      raw.tests.push_back(test_of(test, line));
    }
  }
  return raw;
}

}  // namespace gpubench
