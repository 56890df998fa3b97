#include "compat/import/import.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.hpp"
#include "base/statistics.hpp"
#include "spec/write.hpp"

namespace gpubench {
namespace {

constexpr std::string_view backend = "cuda";
constexpr const char* unknown_gpu = "unknown GPU";
// Runs that differ by more are worth a word; and by far more, are not of one sound device.
constexpr double widest_quiet_ratio = 1.1;
constexpr double widest_sound_ratio = 1.5;
// No hardware comes near these, and within them a time is one that a report can hold.
constexpr double least_seconds = 1e-14;
constexpr double most_seconds = 1e8;
// With more, the report would be too large to read.
constexpr std::size_t most_rows = 100'000;

std::string id_of(std::size_t index) {
  return fmt::format("{}:{}", backend, index);
}

// All that the runs say of one row.
struct Row {
  Result result;
  std::map<Reading::Part, std::vector<double>> values;
};

Entry entry_of(const Case& work, const std::set<std::size_t>& devices) {
  Entry entry{.benchmark = work.benchmark};
  for (const Axis& axis : axes()) {
    const auto value = axis.get(work);
    if (value && (axis.always_in_case_name || *value != axis.choices(work.benchmark).front())) {
      entry.values_by_axis[axis.name] = {*value};
    }
  }
  for (const std::size_t device : devices) {
    entry.devices.push_back(Selector::parse(id_of(device)));
  }
  entry.sizes = {work.bytes};
  return entry;
}

class Importer {
 public:
  Importer(const Log& log, const ImportOptions& options) : log_(&log), options_(&options) {}

  void add(const ForeignRun& run) {
    for (const auto& [reason, items] : run.left_out) {
      left_out_[reason].insert(left_out_[reason].end(), items.begin(), items.end());
    }
    for (const std::string& failure : run.failures) {
      note(Severity::error, Code::tool_failed, fmt::format("{} failed: {}", run.tool, failure));
    }
    if (run.readings.empty()) {
      return;
    }
    add_machine(run);
    sources_.insert(std::string{trim(run.tool + " " + run.version)});
    tools_.insert(run.tool);
    for (const std::string& caveat : run.caveats) {
      note(Severity::info, Code::import_caveat, caveat);
    }
    for (const Reading& reading : run.readings) {
      add_reading(reading, run.tool);
      require_within_limits(run);
    }
  }

  // `line` is that of the first run.
  Report finish(std::size_t line) && {
    std::ranges::stable_sort(rows_, {}, [](const auto& each) { return each.first; });
    for (auto& [device, row] : rows_) {
      if (compute_figure(row)) {
        report_.record.results.push_back(std::move(row.result));
      }
    }
    for (const auto& [reason, items] : left_out_) {
      note(Severity::info, Code::not_imported,
           fmt::format("not imported ({}): {}", reason, fmt::join(items, ", ")));
    }
    if (report_.record.results.empty()) {
      std::string reasons;
      for (const Finding& finding : report_.record.findings) {
        reasons += finding.message + "; ";
      }
      log_->fail_at(line,
                    "there is no figure to import; " + reasons + "give the log of a whole run");
    }
    describe_machine();
    const Spec imported = spec();
    report_.spec = spec_to_text(imported);
    report_.spec_name = imported.name;
    return std::move(report_);
  }

 private:
  void note(Severity severity, Code code, std::string message) {
    if (noted_.insert(message).second) {
      report_.record.findings.push_back(
          {.code = code, .severity = severity, .message = std::move(message)});
    }
  }

  void require_within_limits(const ForeignRun& run) const {
    const auto require = [&](std::size_t count, std::size_t most, std::string_view things) {
      if (count > most) {
        log_->fail_at(run.line, fmt::format("with this run there are more than the limit of {} {}; "
                                            "import less at once, with --run N",
                                            most, things));
      }
    };
    require(gpus_.size(), most_selectors, "GPUs");
    require(case_names_.size(), static_cast<std::size_t>(most_cases), "cases");
    require(rows_.size(), most_rows, "rows");
  }

  void add_machine(const ForeignRun& run) {
    const auto agree = [&](std::string& known, const std::string& told, const std::string& what) {
      if (!known.empty() && !told.empty() && known != told) {
        log_->fail_at(run.line,
                      fmt::format("in this run {} is {}, but in an earlier one {}; a report "
                                  "is of one machine, so import each with --run N",
                                  what, in_quotes(told), in_quotes(known)));
      }
      known = told.empty() ? known : told;
    };
    agree(report_.host.name, run.host, "the host");
    for (const auto& [index, gpu] : run.gpus) {
      ForeignRun::Gpu& known = gpus_[index];
      agree(known.name, gpu.name, fmt::format("GPU {}", index));
      agree(known.pci, gpu.pci, fmt::format("the address of GPU {}", index));
    }
    if (run.driver) {
      drivers_.insert(*run.driver);
    }
  }

  void add_reading(const Reading& reading, const std::string& tool) {
    Result result{.device = id_of(reading.device), .work = reading.work, .tool = tool};
    gpus_[reading.device];
    if (reading.peer) {
      result.peer = id_of(*reading.peer);
      gpus_[*reading.peer];
    }
    const auto [known, is_new] = index_by_title_.emplace(result.title(), rows_.size());
    if (is_new) {
      case_names_.insert(result.name());
      rows_.emplace_back(reading.device, Row{.result = std::move(result)});
    }
    rows_[known->second].second.values[reading.part].push_back(reading.value);
  }

  std::optional<double> value_of(const Row& row, Reading::Part part) {
    if (!row.values.contains(part)) {
      return std::nullopt;
    }
    const std::vector<double>& values = row.values.at(part);
    if (values.size() > 1) {
      note(Severity::info, Code::import_caveat,
           "a case that several runs measured has their median; --run N imports one run");
    }
    if (const auto [least, most] = std::ranges::minmax(values); most > widest_quiet_ratio * least) {
      note(most > widest_sound_ratio * least ? Severity::error : Severity::warning,
           Code::runs_differ,
           fmt::format("{}: the runs gave from {:.4g} to {:.4g}; if they are of different GPUs, "
                       "import each with --run N",
                       row.result.title(), least, most));
    }
    return median(values);
  }

  // False if the row has no figure.
  bool compute_figure(Row& row) {
    Result& result = row.result;
    const Extras directions{.forward_gb_per_s = value_of(row, Reading::Part::forward),
                            .reverse_gb_per_s = value_of(row, Reading::Part::reverse)};
    auto value = value_of(row, Reading::Part::whole);
    if (directions.forward_gb_per_s && directions.reverse_gb_per_s) {
      value = *directions.forward_gb_per_s + *directions.reverse_gb_per_s;
    }
    if (!value) {
      left_out_["only one of its two directions has a figure"].push_back(result.title());
      return false;
    }
    const auto traffic = static_cast<double>(result.traffic());
    const double seconds = traffic == 0 ? *value : traffic / (*value * 1e9);
    if (seconds < least_seconds || seconds > most_seconds) {
      left_out_["no device gives such a figure"].push_back(result.title());
      return false;
    }
    result.status = Status::ok;
    result.seconds_without_rounds = seconds;
    result.extras = directions;
    return true;
  }

  void describe_machine() {
    report_.complete = true;
    report_.labels["imported_from"] = fmt::format("{}", fmt::join(sources_, ", "));
    report_.host.name = options_->host.value_or(report_.host.name);
    if (report_.host.name.empty()) {
      note(Severity::info, Code::import_caveat,
           "the log names no host, so the report's file name will stand for it; --host gives one");
    }
    Discovery cuda{.backend = std::string{backend}};
    for (const auto& [index, gpu] : gpus_) {
      if (gpu.name.empty() && !options_->gpu) {
        note(Severity::info, Code::import_caveat,
             "the log does not name the GPUs' model, by which fleet groups them; --gpu gives it");
      }
      cuda.devices.push_back(
          {.backend = cuda.backend,
           .index = index,
           .kind = DeviceKind::gpu,
           .name = gpu.name.empty() ? options_->gpu.value_or(unknown_gpu) : gpu.name,
           .driver = drivers_.size() == 1 ? std::optional{*drivers_.begin()} : std::nullopt,
           .pci = gpu.pci.empty() ? std::nullopt : std::optional{gpu.pci}});
    }
    report_.record.devices = cuda.devices;
    report_.record.backends = {std::move(cuda)};
    for (Result& result : report_.record.results) {
      for (const auto& [index, gpu] : gpus_) {
        if (result.work.value().together) {
          result.together_devices.insert(id_of(index));
        }
      }
    }
  }

  // An entry for each case, but one for all its sizes where the same devices have them.
  [[nodiscard]] Spec spec() const {
    std::vector<std::pair<Case, std::set<std::size_t>>> cases;
    std::map<std::string, std::size_t> index_by_name;
    for (const Result& result : report_.record.results) {
      const auto [known, is_new] = index_by_name.emplace(result.name(), cases.size());
      auto& devices = (is_new ? cases.emplace_back(result.work.value(), std::set<std::size_t>{})
                              : cases[known->second])
                          .second;
      std::set<std::string> ids = result.together_devices;
      ids.insert({result.device, result.peer.value_or(result.device)});
      for (const std::string& id : ids) {
        devices.insert(report_.record.device(id).index);
      }
    }
    Spec spec{.name = fmt::format("{}", fmt::join(tools_, "+"))};
    for (const auto& [work, devices] : cases) {
      Entry entry = entry_of(work, devices);
      const auto same = std::ranges::find_if(spec.entries, [&](const Entry& other) {
        return other.benchmark == entry.benchmark && other.devices == entry.devices &&
               other.values_by_axis == entry.values_by_axis;
      });
      if (same == spec.entries.end()) {
        spec.entries.push_back(std::move(entry));
      } else {
        same->sizes.push_back(work.bytes);
      }
    }
    return spec;
  }

  const Log* log_;
  const ImportOptions* options_;
  Report report_;
  std::map<std::size_t, ForeignRun::Gpu> gpus_;
  std::set<std::string> noted_;
  std::set<std::string> case_names_;
  std::set<std::string> drivers_;
  std::set<std::string> tools_;
  std::set<std::string> sources_;
  // Each with its device's number.
  std::vector<std::pair<std::size_t, Row>> rows_;
  std::map<std::string, std::size_t> index_by_title_;
  std::map<std::string, std::vector<std::string>> left_out_;
};

}  // namespace

Report import_report(std::string_view text, const std::string& file, const ImportOptions& options) {
  Log log(text, file);
  Importer importer(log, options);
  const std::vector<ForeignRun> runs = read_runs(log, options);
  if (options.bytes && !contains(runs, "nvbandwidth", &ForeignRun::tool)) {
    throw InputError("--size is for nvbandwidth; bandwidthTest prints its sizes, so leave it out");
  }
  for (const ForeignRun& run : runs) {
    importer.add(run);
  }
  return std::move(importer).finish(runs.front().line);
}

}  // namespace gpubench
