#include "report/read.hpp"

#include <fmt/format.h>

#include <ctime>
#include <tuple>

#include "base/json.hpp"
#include "base/text_file.hpp"
#include "model/axes.hpp"
#include "model/combinations.hpp"
#include "model/version.hpp"
#include "report/edited_figures.hpp"
#include "report/fields.hpp"
#include "report/json.hpp"
#include "report/soak_json.hpp"

namespace gpubench {
namespace {

// Wide enough for any clock, and narrow enough that ratios of times stay finite.
constexpr double shortest_seconds = 1e-15;
constexpr double longest_seconds = 1e9;
constexpr std::size_t most_devices = 1024;

void require_known_format(const JsonDocument& document) {
  const Json& root = document.root();
  if (!has_format(root, report_format)) {
    document.fail("format", "this is not a gpubench report; give a file that gpubench run saved");
  }
  const auto version = Fields(document, root, "").required<std::uint64_t>("format_version");
  if (version > report_format_version) {
    document.fail("format_version", newer_format_message(std::to_string(version)));
  }
}

HostInfo read_host(const Fields& host) {
  return {.name = host.or_empty<std::string>("name"),
          .cpu = host.optional<std::string>("cpu"),
          .os = host.or_empty<std::string>("os"),
          .virtual_machine = host.optional<bool>("virtual_machine"),
          .cpu_binding = host.optional<std::string>("cpu_binding"),
          .environment = host.or_empty<Labels>("environment")};
}

BuildInfo read_build(const Fields& report) {
  if (report.find("build") == nullptr) {
    return {};
  }
  const Fields build = report.object("build");
  return {.commit = build.or_empty<std::string>("commit"),
          .compiler = build.or_empty<std::string>("compiler")};
}

std::string read_backends(const Fields& report) {
  Json list = Json::array();
  for (const Fields& backend : report.objects("backends")) {
    list.push_back({{"name", backend.optional_name("name")},
                    {"status", backend.optional_name("status")},
                    {"reason", backend.optional<std::string>("reason")}});
  }
  return to_text(list);
}

std::vector<PciHop> read_hops(std::span<const Fields> hops) {
  std::vector<PciHop> path;
  for (const Fields& hop : hops) {
    path.push_back({.address = folded(hop.required<std::string>("address")),
                    .generation = hop.required<unsigned>("generation"),
                    .width = hop.required<unsigned>("width"),
                    .max_generation = hop.required<unsigned>("max_generation"),
                    .max_width = hop.required<unsigned>("max_width")});
  }
  return path;
}

Facts read_facts(const Fields& device) {
  Facts facts;
  for_each_fact([&]<class T>(const char* key, std::optional<T> Facts::* member) {
    if constexpr (!std::is_same_v<T, std::vector<PciHop>>) {
      facts.*member = device.optional<T>(key);
    } else if (device.find(key) != nullptr) {
      facts.*member = read_hops(device.objects(key));
    }
  });
  // These are compared with names and addresses.
  if (facts.nvlink_ends) {
    std::ranges::transform(*facts.nvlink_ends, facts.nvlink_ends->begin(), folded);
  }
  for (const auto member : {&Facts::fabric_state, &Facts::row_remapping, &Facts::recovery_action,
                            &Facts::virtualization}) {
    if (auto& state = facts.*member) {
      state = folded(*state);
    }
  }
  return facts;
}

DeviceInfo read_device(const Fields& fields) {
  const auto id = split(folded(fields.required<std::string>("id")), ':');
  const auto index = parse_unsigned(id.back());
  if (id.size() != 2 || !index) {
    fields.fail("id", "an id like cuda:0 is needed");
  }
  return {.backend = id.front(),
          .index = *index,
          .kind = fields.required<DeviceKind>("kind"),
          .name = fields.or_empty<std::string>("name"),
          .driver = fields.optional<std::string>("driver"),
          .uuid = fields.optional<std::string>("uuid"),
          .pci = fields.optional_name("pci"),
          .memory_bytes = fields.optional<std::uint64_t>("memory_bytes"),
          .cache_bytes = fields.optional<std::uint64_t>("cache_bytes"),
          .facts = read_facts(fields),
          .runtime = fields.optional<std::string>("runtime"),
          .start_seconds = fields.optional<double>("start_seconds"),
          .pin_gb_per_s = fields.optional<double>("pin_gb_per_s")};
}

// Null for a case of a later release: one whose name has a benchmark, an axis or a value that this
// release does not know. An unknown value that the name lacks is damage, and is refused.
std::optional<Case> read_case(const Fields& row, const std::string& name) {
  std::string parts = folded(name);
  std::ranges::replace(parts, '=', '/');
  const auto is_in_name = [&](const std::string& value) {
    return contains(split(parts, '/'), folded(value));
  };
  if (const auto benchmark = row.required<std::string>("benchmark");
      !contains(enum_names(Benchmark{}), normalized(benchmark)) && is_in_name(benchmark)) {
    return std::nullopt;
  }
  Case work{.benchmark = row.required<Benchmark>("benchmark"),
            .bytes = row.or_empty<std::uint64_t>("bytes")};
  if (is_collective(work)) {
    work.hosts = row.optional<std::uint64_t>("hosts").value_or(1);
    work.step = row.or_empty<unsigned>("step");
  }
  for (const Axis& axis : axes()) {
    const auto choices = axis.choices(work.benchmark);
    const auto cell = row.optional<std::string>(axis.name);
    if (choices.empty()) {
      continue;
    }
    std::string value{choices.front()};
    try {
      value = cell ? axis.parse(axis, *cell) : value;
    } catch (const InputError& error) {
      if (!is_in_name(cell.value())) {
        row.fail(axis.name, error.what());
      }
      return std::nullopt;
    }
    if (!axis.fits(work.benchmark, value)) {
      return std::nullopt;
    }
    axis.set(axis, work, value);
  }
  const bool is_known = !conflict_of_axes(work) && folded(case_name(work)) == folded(name);
  return is_known ? std::optional{work} : std::nullopt;
}

// Most rows repeat another device's case, and comparing their cells is much quicker than reading
// them.
class CaseReader {
 public:
  std::optional<Case> read(const Fields& row, const std::string& name) {
    std::vector<const Json*> cells{row.find("benchmark"), row.find("bytes"), row.find("hosts"),
                                   row.find("step")};
    for (const Axis& axis : axes()) {
      cells.push_back(row.find(axis.name));
    }
    const auto are_equal = [](const Json* one, const Json* other) {
      return one == nullptr || other == nullptr ? one == other : *one == *other;
    };
    Known& known = known_[name];
    if (!std::ranges::equal(cells, known.cells, are_equal)) {
      known = {.cells = std::move(cells), .work = read_case(row, name)};
    }
    return known.work;
  }

 private:
  struct Known {
    std::vector<const Json*> cells;
    std::optional<Case> work;
  };

  std::map<std::string, Known> known_;
};

Extras read_extras(const Fields& row) {
  return {.forward_gb_per_s = row.optional<double>("forward_gb_per_s"),
          .reverse_gb_per_s = row.optional<double>("reverse_gb_per_s"),
          .together_gb_per_s = row.optional<double>("together_gb_per_s"),
          .bus_gb_per_s = row.optional<double>("bus_gb_per_s"),
          .direct_peer_access = row.optional<bool>("direct_peer_access"),
          .huge_pages_granted = row.optional<bool>("huge_pages_granted"),
          .host_numa_nodes = row.or_empty<std::set<unsigned>>("host_numa_nodes"),
          .transport = row.optional<std::string>("transport"),
          .threads = row.optional<unsigned>("threads")};
}

void read_figures(const Fields& row, Result& result) {
  const auto is_a_time = [](double seconds) {
    return seconds >= shortest_seconds && seconds <= longest_seconds;
  };
  result.rounds = row.or_empty<std::vector<Samples>>("rounds");
  for (const Samples& round : result.rounds) {
    if (round.empty() || !std::ranges::all_of(round, is_a_time)) {
      row.fail("rounds", "each round needs samples, in seconds above 0");
    }
  }
  if (result.rounds.empty()) {
    result.seconds_without_rounds = row.required<double>("seconds");
    if (!is_a_time(*result.seconds_without_rounds)) {
      row.fail("seconds", "a time above 0 is needed");
    }
    result.rounding_percent = row.optional<double>("rounding_percent");
    if (const double percent = result.rounding_percent.value_or(0); percent < 0 || percent > 50) {
      row.fail("rounding_percent", "rounding moves a figure by 0 to 50%");
    }
  }
  result.extras = read_extras(row);
}

Result read_result(const Fields& row, CaseReader& cases) {
  const auto name = row.required<std::string>("case");
  Result result{.device = folded(row.required<std::string>("device")),
                .peer = row.optional_name("peer"),
                .peer_host = row.optional<std::string>("peer_host"),
                .work = cases.read(row, name),
                .status = row.required<Status>("status"),
                .reason = row.or_empty<std::string>("reason"),
                .verified = row.optional<bool>("verified"),
                .is_starved = row.optional<bool>("starved").value_or(false),
                .tool = row.optional<std::string>("tool")};
  for (const std::string& id : row.or_empty<std::vector<std::string>>("together_devices")) {
    result.together_devices.insert(folded(id));
  }
  if (!result.work) {
    result.unknown = {.name = std::string{trim(name)},
                      .bytes = row.or_empty<std::uint64_t>("bytes"),
                      .traffic_bytes = row.or_empty<std::uint64_t>("traffic_bytes")};
  }
  if (result.status == Status::ok && result.verified == false) {
    row.fail("verified", "a row with wrong data cannot be ok");
  }
  if (result.step() > 1 && !result.peer_host) {
    row.fail("peer_host", "the row of a pair needs the other host's name");
  }
  if (result.is_starved && result.status != Status::skipped) {
    row.fail("starved", "only a row that is skipped can be starved");
  }
  if (result.status == Status::ok) {
    read_figures(row, result);
  }
  return result;
}

Finding read_finding(const Fields& fields) {
  return {.code = FindingCode::named(folded(fields.required<std::string>("code"))),
          .severity = fields.required<Severity>("severity"),
          .device = fields.optional_name("device"),
          .case_name = fields.optional<std::string>("case"),
          .message = fields.or_empty<std::string>("message"),
          .evidence = fields.optional<std::string>("evidence"),
          .remedy = fields.optional<std::string>("remedy")};
}

NetworkRun read_network(const Fields& network) {
  NetworkRun run{.id = network.required<std::string>("id"),
                 .hosts = network.required<std::uint64_t>("hosts")};
  for (const Fields& port : network.objects("ports")) {
    run.ports.push_back({.name = port.required<std::string>("name"),
                         .state = port.optional_name("state"),
                         .link_layer = port.optional_name("link_layer"),
                         .gbit_per_s = port.optional<double>("gbit_per_s")});
  }
  return run;
}

Record read_record(const Fields& report) {
  Record record;
  if (report.find("nccl") != nullptr) {
    const Fields nccl = report.object("nccl");
    record.nccl = {.version = nccl.or_empty<std::string>("version"),
                   .variables = nccl.or_empty<Labels>("variables")};
  }
  if (report.find("network") != nullptr) {
    record.network = read_network(report.object("network"));
  }
  for (const char* key : {"devices", "results"}) {
    if (report.find(key) == nullptr) {
      report.fail(key, "it is missing or null");
    }
  }
  std::set<std::string> ids;
  for (const Fields& device : report.objects("devices")) {
    record.devices.push_back(read_device(device));
    if (!ids.insert(record.devices.back().id()).second) {
      device.fail("id", "another device has the same id");
    }
    if (ids.size() > most_devices) {
      device.fail("id", fmt::format("the limit is {} devices", most_devices));
    }
  }
  std::set<std::tuple<std::string, std::optional<std::string>, std::string>> keys;
  std::map<std::string, std::string> names_by_folded;
  CaseReader cases;
  const std::vector<Fields> rows = report.objects("results");
  record.results.reserve(rows.size());
  for (const Fields& row : rows) {
    const Result& result = record.results.emplace_back(read_result(row, cases));
    if (!ids.contains(result.device) || !ids.contains(result.peer.value_or(result.device))) {
      row.fail(ids.contains(result.device) ? "peer" : "device", R"(it is not among "devices")");
    }
    const std::string name = result.name();
    if (!keys.emplace(result.device, result.peer, name).second) {
      row.fail("case", "another row has the same device, peer and case");
    }
    names_by_folded.try_emplace(folded(name), name);
  }
  for (const Fields& finding : report.objects("findings")) {
    auto& name = record.findings.emplace_back(read_finding(finding)).case_name;
    if (name && names_by_folded.contains(folded(*name))) {
      name = names_by_folded.at(folded(*name));
    }
  }
  record.soak = read_soak(report, record);
  if (auto edited = find_edited_figures(rows, record);
      edited && !record.has_finding(Code::figure_edited)) {
    record.findings.push_back(std::move(*edited));
  }
  return record;
}

}  // namespace

Report parse_report(std::string text, const std::string& file) {
  if (trim(text).empty()) {
    throw InputError(fmt::format("{} is empty; give a file that gpubench run saved", file));
  }
  const JsonDocument document(std::move(text), file);
  require_known_format(document);
  const Fields report(document, document.root(), "");
  const Json* const saved_spec = report.find("spec");
  const Json spec = saved_spec == nullptr ? Json(nullptr) : *saved_spec;
  const bool is_named = spec.contains("name") && spec.at("name").is_string();
  return {.version = report.or_empty<std::string>("gpubench_version"),
          .build = read_build(report),
          .started = report.optional_time("started"),
          .elapsed_seconds = report.optional<double>("elapsed_seconds"),
          .complete = report.required<bool>("complete"),
          .labels = report.or_empty<Labels>("labels"),
          .spec = to_text(spec),
          .spec_name = is_named ? spec.at("name").get<std::string>() : "",
          .host = read_host(report.object("host")),
          .record = read_record(report),
          .saved_backends = read_backends(report)};
}

Report without_paths(const Report& report) {
  Report saved = parse_report(to_json_text(report), "the report");
  saved.record.devices = report.record.devices;
  saved.record.backends = report.record.backends;
  return saved;
}

void note_source(Report& report, const std::filesystem::path& file) {
  report.file = input_name(file);
  if (report.host.name.empty()) {
    report.host.name = std::filesystem::path{report.file}.stem().string();
  }
}

Report read_report(const std::filesystem::path& file) {
  Report report = parse_report(read_text_file(file), input_name(file));
  note_source(report, file);
  return report;
}

}  // namespace gpubench
