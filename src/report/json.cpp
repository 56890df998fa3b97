#include "report/json.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/json.hpp"
#include "base/size.hpp"
#include "base/time.hpp"
#include "model/axes.hpp"
#include "model/limits.hpp"
#include "model/serialization.hpp"
#include "model/sweep.hpp"
#include "model/version.hpp"
#include "report/base_names.hpp"
#include "report/soak_json.hpp"

namespace gpubench {
namespace {

// For text that may quote a driver or a runner.
Json publishable(const std::optional<std::string>& text) {
  return text ? Json(with_base_names(*text, environment_variable("HOME").value_or("")))
              : Json(nullptr);
}

Json as_saved(const Discovery& backend) {
  return {{"name", backend.backend},
          {"status", name_of(backend.status())},
          {"reason", publishable(backend.reason())}};
}

Json as_saved(const DeviceInfo& device) {
  Json json{{"id", device.id()},
            {"backend", device.backend},
            {"kind", name_of(device.kind)},
            {"name", device.name},
            {"driver", device.driver},
            {"runtime", device.runtime},
            {"uuid", device.uuid},
            {"pci", device.pci},
            {"memory_bytes", device.memory_bytes},
            {"cache_bytes", device.cache_bytes},
            {"start_seconds", device.start_seconds},
            {"pin_gb_per_s", device.pin_gb_per_s},
            {"link_limit_gb_per_s", device.facts.link_limit_gb_per_s()}};
  for_each_fact([&](const char* key, auto member) { json[key] = device.facts.*member; });
  const Facts& facts = device.facts;
  const PciHop* const narrowest = facts.narrowest_hop();
  json["pcie_narrowest_hop"] = narrowest != nullptr ? Json(narrowest->address) : Json(nullptr);
  json["nvlinks_present"] = facts.nvlink_ends ? Json(facts.nvlinks_present()) : Json(nullptr);
  json["nvlinks_up"] = facts.nvlink_ends ? Json(facts.nvlinks_up()) : Json(nullptr);
  return json;
}

Json as_saved(const Finding& finding) {
  return {{"code", finding.code.name()},
          {"severity", name_of(finding.severity)},
          {"device", finding.device},
          {"case", finding.case_name},
          {"message", publishable(finding.message)},
          {"evidence", publishable(finding.evidence)},
          {"remedy", publishable(finding.remedy)}};
}

Json null_if_empty(const std::string& text) {
  return text.empty() ? Json(nullptr) : Json(text);
}

Json as_saved(const HostInfo& host) {
  return {{"name", null_if_empty(host.name)}, {"cpu", host.cpu},
          {"os", null_if_empty(host.os)},     {"virtual_machine", host.virtual_machine},
          {"cpu_binding", host.cpu_binding},  {"environment", host.environment}};
}

Json as_saved(const NcclSetup& nccl) {
  Json variables = Json::object();
  for (const auto& [name, value] : nccl.variables) {
    variables[name] = publishable(value);
  }
  return {{"version", nccl.version}, {"variables", variables}};
}

Json axis_cell(const Axis& axis, const std::optional<std::string>& value) {
  if (value && axis.takes_sizes) {
    return parse_size(*value, 0);
  }
  if (value == "true" || value == "false") {
    return value == "true";
  }
  const auto number = parse_unsigned(value.value_or(""));
  return number ? Json(*number) : Json(value);
}

Json as_saved(const Extras& extras) {
  return {{"forward_gb_per_s", extras.forward_gb_per_s},
          {"reverse_gb_per_s", extras.reverse_gb_per_s},
          {"together_gb_per_s", extras.together_gb_per_s},
          {"direct_peer_access", extras.direct_peer_access},
          {"huge_pages_granted", extras.huge_pages_granted},
          {"host_numa_nodes",
           extras.host_numa_nodes.empty() ? Json(nullptr) : Json(extras.host_numa_nodes)}};
}

Json sweeps_json(const Record& record) {
  Json sweeps = Json::array();
  for (const Series& series : series_of(record)) {
    if (const auto shape = shape_of(series)) {
      sweeps.push_back({{"device", series.device->id()},
                        {"peer", series.peer},
                        {"case", series.name},
                        {"fixed_seconds", shape->fixed_seconds},
                        {"plateau_gb_per_s", shape->plateau_gb_per_s},
                        {"half_bytes", shape->half_bytes},
                        {"is_level", shape->is_level},
                        {"fits_in_cache", shape->is_in_cache}});
    }
  }
  return sweeps;
}

template <class Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) {
    list.push_back(as_saved(item));
  }
  return list;
}

}  // namespace

std::string to_text_by_lines(const Json& object) {
  std::string text = "{";
  for (const auto& [key, value] : object.items()) {
    text += fmt::format("{}\n  \"{}\": ", text.size() > 1 ? "," : "", key);
    if (!value.is_array() || value.empty()) {
      text += to_text(value);
      continue;
    }
    std::string_view before = "[";
    for (const Json& item : value) {
      text += fmt::format("{}\n    {}", std::exchange(before, ","), to_text(item));
    }
    text += "\n  ]";
  }
  return text + "\n}\n";
}

std::optional<std::string> start_text(const Report& report) {
  if (!report.started) {
    return std::nullopt;
  }
  return time_text(*report.started);
}

Json result_row(const std::string& host, const Record& record, const Result& result) {
  const DeviceInfo& device = record.device(result.device);
  const std::optional<Case>& work = result.work;
  const std::string name = result.name();
  const std::uint64_t bytes = work ? work->bytes : result.unknown.bytes;
  Json row{{"host", null_if_empty(host)},
           {"device", result.device},
           {"device_name", device.name},
           {"backend", device.backend},
           {"peer", result.peer},
           {"case", name},
           {"benchmark", name.substr(0, name.find('/'))}};
  for (const Axis& axis : axes()) {
    row[std::string{axis.name}] = axis_cell(axis, work ? axis.get(*work) : std::nullopt);
  }
  const auto figures = figures_of(result);
  row.update({{"bytes", bytes == 0 ? Json(nullptr) : Json(bytes)},
              {"traffic_bytes", result.traffic()},
              {"fits_in_cache", work ? fits_in_cache(*work, device.cache_bytes) : std::nullopt},
              {"status", name_of(result.status)},
              {"reason", figures ? Json(nullptr) : publishable(result.reason)},
              {"verified", result.verified},
              {"seconds", figures ? Json(figures->seconds) : Json(nullptr)},
              {"gb_per_s", figures ? Json(figures->gb_per_s) : Json(nullptr)},
              {"noise_percent", figures ? Json(figures->noise_percent) : Json(nullptr)},
              {"percent_of_limit", percent_of_limit(result, record.devices)}});
  row.update(as_saved(figures ? figures->extras : Extras{}));
  row["together_devices"] =
      result.together_devices.empty() ? Json(nullptr) : Json(result.together_devices);
  row["starved"] = result.is_starved;
  row["tool"] = Json(result.tool);
  row["bus_gb_per_s"] = figures ? figures->extras.bus_gb_per_s : std::nullopt;
  row["hosts"] = work && is_collective(*work) ? Json(work->hosts) : Json(nullptr);
  row["rounding_percent"] = result.rounding_percent;
  row["step"] = result.step() > 0 ? Json(result.step()) : Json(nullptr);
  row["peer_host"] = result.peer_host;
  row["transport"] = figures ? figures->extras.transport : std::nullopt;
  row["threads"] = figures ? figures->extras.threads : std::nullopt;
  row["rounds"] = result.rounds;
  return row;
}

std::string to_json_text(const Report& report) {
  const Record& record = report.record;
  Json json{{"format", report_format},
            {"format_version", report_format_version},
            {"gpubench_version", report.version},
            {"build", Json{{"commit", null_if_empty(report.build.commit)},
                           {"compiler", null_if_empty(report.build.compiler)}}},
            {"started", start_text(report)},
            {"elapsed_seconds", report.elapsed_seconds},
            {"complete", report.complete},
            {"labels", report.labels},
            {"spec", parse_json(report.spec)},
            {"host", as_saved(report.host)},
            {"nccl", record.nccl ? as_saved(*record.nccl) : Json(nullptr)},
            {"network", record.network},
            {"backends", record.backends.empty() ? parse_json(report.saved_backends)
                                                 : list_of(record.backends)},
            {"devices", list_of(record.devices)},
            {"results", Json::array()},
            {"sweeps", sweeps_json(record)},
            {"findings", list_of(record.findings)},
            {"soak", record.soak ? soak_json(*record.soak, publishable) : Json(nullptr)},
            {"timeline", record.soak ? timeline_json(*record.soak) : Json(nullptr)}};
  for (const Result& result : record.results) {
    json["results"].push_back(result_row(report.host.name, record, result));
  }
  return to_text_by_lines(json);
}

}  // namespace gpubench
