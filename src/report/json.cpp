#include "report/json.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <utility>

#include "base/json.hpp"
#include "model/axes.hpp"
#include "model/extras_json.hpp"
#include "model/facts_json.hpp"
#include "model/limits.hpp"
#include "model/version.hpp"
#include "report/base_names.hpp"

namespace gpubench {
namespace {

// For text that may quote a driver or a runner.
Json publishable(const std::optional<std::string>& text) {
  return text ? Json(with_base_names(*text, environment_variable("HOME").value_or("")))
              : Json(nullptr);
}

Json to_json(const Discovery& backend) {
  return {{"name", backend.backend},
          {"status", name_of(backend.status())},
          {"reason", publishable(backend.reason())}};
}

Json to_json(const DeviceInfo& device) {
  Json json{{"id", device.id()},
            {"backend", device.backend},
            {"kind", name_of(device.kind)},
            {"name", device.name},
            {"driver", or_null(device.driver)},
            {"uuid", or_null(device.uuid)},
            {"pci", or_null(device.pci)},
            {"memory_bytes", or_null(device.memory_bytes)},
            {"cache_bytes", or_null(device.cache_bytes)},
            {"link_limit_gb_per_s", or_null(device.facts.link_limit_gb_per_s())}};
  json.update(facts_to_json(device.facts));
  return json;
}

Json to_json(const Finding& finding) {
  return {{"code", finding.code},
          {"severity", name_of(finding.severity)},
          {"device", or_null(finding.device)},
          {"case", or_null(finding.case_name)},
          {"message", publishable(finding.message)},
          {"evidence", publishable(finding.evidence)},
          {"remedy", publishable(finding.remedy)}};
}

Json null_if_empty(const std::string& text) {
  return text.empty() ? Json(nullptr) : Json(text);
}

Json to_json(const HostInfo& host) {
  return {{"name", null_if_empty(host.name)},
          {"cpu", or_null(host.cpu)},
          {"os", null_if_empty(host.os)},
          {"virtual_machine", or_null(host.virtual_machine)},
          {"cpu_binding", or_null(host.cpu_binding)},
          {"environment", host.environment}};
}

Json axis_cell(const std::optional<std::string>& value) {
  if (value == "true" || value == "false") {
    return value == "true";
  }
  const auto number = parse_unsigned(value.value_or(""));
  return number ? Json(*number) : or_null(value);
}

template <class Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) {
    list.push_back(to_json(item));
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
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(*report.started));
}

Json result_row(const std::string& host, const DeviceInfo& device, const Result& result) {
  const Case& work = result.work;
  Json row{{"host", null_if_empty(host)},         {"device", result.device},
           {"device_name", device.name},          {"backend", device.backend},
           {"peer", or_null(result.peer)},        {"case", result.name()},
           {"benchmark", name_of(work.benchmark)}};
  for (const Axis& axis : axes()) {
    row[std::string{axis.name}] = axis_cell(axis.get(work));
  }
  const auto figures = figures_of(result);
  row.update({{"bytes", work.bytes == 0 ? Json(nullptr) : Json(work.bytes)},
              {"traffic_bytes", traffic_bytes(work)},
              {"fits_in_cache", or_null(fits_in_cache(work, device.cache_bytes))},
              {"status", name_of(result.status)},
              {"reason", figures ? Json(nullptr) : publishable(result.reason)},
              {"verified", or_null(result.verified)},
              {"seconds", figures ? Json(figures->seconds) : Json(nullptr)},
              {"gb_per_s", figures ? or_null(figures->gb_per_s) : Json(nullptr)},
              {"noise_percent", figures ? or_null(figures->noise_percent) : Json(nullptr)},
              {"percent_of_limit", or_null(percent_of_limit(result, device))}});
  row.update(extras_to_json(figures ? figures->extras : Extras{}));
  row["together_devices"] =
      result.together_devices.empty() ? Json(nullptr) : Json(result.together_devices);
  row["tool"] = or_null(result.tool);
  row["rounds"] = result.rounds;
  return row;
}

std::string to_json_text(const Report& report) {
  const Record& record = report.record;
  Json json{{"format", report_format},
            {"format_version", report_format_version},
            {"gpubench_version", report.version},
            {"started", or_null(start_text(report))},
            {"elapsed_seconds", or_null(report.elapsed_seconds)},
            {"complete", report.complete},
            {"labels", report.labels},
            {"spec", parse_json(report.spec)},
            {"host", to_json(report.host)},
            {"backends", list_of(record.backends)},
            {"devices", list_of(record.devices)},
            {"results", Json::array()},
            {"findings", list_of(record.findings)}};
  for (const Result& result : record.results) {
    json["results"].push_back(result_row(report.host.name, record.device(result.device), result));
  }
  return to_text_by_lines(json);
}

}  // namespace gpubench
