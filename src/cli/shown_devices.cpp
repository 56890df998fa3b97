#include "cli/shown_devices.hpp"

#include <fmt/format.h>

#include "spec/overrides.hpp"

namespace gpubench {

ShownDevices::ShownDevices(std::span<const std::string> flags) {
  for (const std::string& flag : flags) {
    for (const std::string& text : split(flag, ',')) {
      selectors_.push_back(for_flag("device", [&] { return Selector::parse(text); }));
    }
  }
}

void ShownDevices::require_matches(std::span<const Report> reports) const {
  std::vector<const DeviceInfo*> devices;
  std::vector<std::string> ids;
  for (const Report& report : reports) {
    for (const DeviceInfo& device : report.record.devices) {
      devices.push_back(&device);
      if (constexpr std::size_t most_ids = 16;
          ids.size() < most_ids && !contains(ids, device.id())) {
        ids.push_back(device.id());
      }
    }
  }
  for (const Selector& selector : selectors_) {
    if (std::ranges::none_of(devices,
                             [&](const DeviceInfo* device) { return selector.matches(*device); })) {
      throw InputError(fmt::format(
          "--device: no report has a device {}; {}", in_quotes(selector.text()),
          ids.empty() ? "leave the flag out" : "name one such as " + listed(ids, ids.size())));
    }
    if (selector.is_ambiguous(devices)) {
      throw InputError(fmt::format("--device: {} is the start of several UUIDs; give more of it",
                                   in_quotes(selector.text())));
    }
  }
}

void ShownDevices::hide_others(Report& report) const {
  if (selectors_.empty()) {
    return;
  }
  std::set<std::string>& hidden = report.hidden_devices;
  for (const DeviceInfo& device : report.record.devices) {
    if (std::ranges::none_of(selectors_,
                             [&](const Selector& selector) { return selector.matches(device); })) {
      hidden.insert(device.id());
    }
  }
}

void narrow(Report& report) {
  const std::set<std::string>& hidden = report.hidden_devices;
  std::erase_if(report.record.results,
                [&](const Result& row) { return hidden.contains(row.device); });
  std::erase_if(report.record.findings, [&](const Finding& finding) {
    return finding.device && hidden.contains(*finding.device);
  });
}

}  // namespace gpubench
