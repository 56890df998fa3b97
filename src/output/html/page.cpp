#include "output/html/page.hpp"

#include <fmt/format.h>

#include <set>

#include "output/context.hpp"
#include "output/html/parts.hpp"
#include "output/summary.hpp"
#include "report/json.hpp"

namespace gpubench {
namespace {

using html::Source;

bool has_several_models(const Record& record) {
  return std::ranges::any_of(record.devices, [&](const DeviceInfo& device) {
    return device.name != record.devices.front().name;
  });
}

std::vector<Source> sources_of(std::span<const CheckView> checks) {
  std::map<std::string, std::size_t> reports_by_host;
  std::set<std::string> short_names;
  for (const CheckView& check : checks) {
    const Report& report = *check.report;
    short_names.insert(short_host_name(report.host.name));
    ++reports_by_host[report.host.name];
  }
  std::map<std::string, std::size_t> numbers;
  std::vector<Source> sources;
  for (const CheckView& check : checks) {
    const std::string& host = check.report->host.name;
    const std::string name =
        short_names.size() == reports_by_host.size() ? short_host_name(host) : host;
    sources.push_back(
        {.report = check.report,
         .check = &check,
         .name = reports_by_host[host] == 1 ? name : fmt::format("{} #{}", name, ++numbers[host]),
         .is_alone = checks.size() == 1,
         .names_models = checks.size() > 1 || has_several_models(check.report->record)});
  }
  return sources;
}

struct Heading {
  std::string title;
  std::string lead;
};

Heading heading_of(std::span<const CheckView> checks) {
  std::set<std::string> hosts;
  std::set<std::string> days;
  std::map<std::string, std::set<std::pair<std::string, std::string>>> cards_by_model;
  for (const CheckView& check : checks) {
    const Report& report = *check.report;
    hosts.insert(report.host.name);
    if (const auto started = start_text(report)) {
      days.insert(split(*started, 'T').front());
    }
    for (const DeviceInfo& device : report.record.devices) {
      if (device.kind != DeviceKind::cpu || !report.record.has_gpu()) {
        cards_by_model[device.name].emplace(report.host.name, report.record.card_key(device));
      }
    }
  }
  std::vector<std::string> models;
  models.reserve(cards_by_model.size());
  for (const auto& [model, cards] : cards_by_model) {
    models.push_back(cards.size() == 1 ? model : fmt::format("{} × {}", cards.size(), model));
  }
  Heading heading{
      .title = models.empty() ? "No device" : listed(models, 3),
      .lead = hosts.size() == 1 ? "Host " + *hosts.begin() : counted(hosts.size(), "host")};
  if (!days.empty()) {
    heading.lead += " · " + *days.begin() + (days.size() == 1 ? "" : " to " + *days.rbegin());
  }
  if (checks.size() == 1 && models.size() == 1 && cards_by_model.begin()->second.size() == 1) {
    for (const std::string& limit : limits_of(checks.front().report->record.devices.front())) {
      heading.lead += " · " + limit;
    }
  }
  return heading;
}

std::string everything_of(const Source& source) {
  const Report& report = *source.report;
  std::string markup = html::table(card_grid(report.record));
  for (const Section& section : summarize(report).sections) {
    markup +=
        fmt::format("<h3>{}</h3>\n{}", xml_text(section.title), html::table_and_notes(section));
  }
  return html::folded(
      fmt::format("{} · {} · {} · gpubench {}", source.name, start_text(report).value_or("undated"),
                  counted(report.record.results.size(), "result"), report.version),
      "<div class=\"card\">" + markup + "</div>\n");
}

}  // namespace

std::string to_html(std::span<const CheckView> checks) {
  const std::vector<Source> sources = sources_of(checks);
  std::string body;
  for (const auto part : {html::verdicts, html::findings, html::timelines, html::bars, html::pieces,
                          html::caches, html::sweeps, html::heat_maps}) {
    body += part(sources);
  }
  std::string details;
  for (const Source& source : sources) {
    details += everything_of(source);
  }
  const Heading heading = heading_of(checks);
  return html::page(heading.title, heading.lead, sources.front().names_models ? "many" : "one",
                    body + html::section("Machines and all figures", "", details));
}

}  // namespace gpubench
