#include "analysis/findings/unmeasured.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <tuple>

namespace gpubench {
namespace {

// All APIs' CPU devices are the host's CPU. OpenMP and OpenACC may not tell which card a device is,
// but number the cards as the driver beneath them does.
bool is_same_hardware(const DeviceInfo& one, const DeviceInfo& other) {
  if (match_cards(one, other) != CardMatch::unknown) {
    return is_same_card(one, other);
  }
  return one.kind == DeviceKind::cpu ||
         (one.index == other.index &&
          (!one.vendor_id || !other.vendor_id || one.vendor_id == other.vendor_id));
}

// For each device's id, that of the first device on the same hardware.
std::map<std::string, std::string> hardware_by_device(const Record& record) {
  std::map<std::string, std::string> hardware;
  for (const DeviceInfo& device : record.devices) {
    hardware[device.id()] = std::ranges::find_if(record.devices, [&](const DeviceInfo& other) {
                              return is_same_hardware(device, other);
                            })->id();
  }
  return hardware;
}

// Its case is for several devices, and only one was chosen.
bool lacks_second_device(const Result& result) {
  return result.work && needs_several_devices(*result.work) && !result.peer &&
         result.together_devices.size() < 2;
}

// A failed or starved row has no figure, but it fails the run by itself and gives its own reason.
bool was_tried(const Result& result) {
  return result.status == Status::ok || result.status == Status::failed || result.is_starved;
}

}  // namespace

std::optional<Finding> find_starved_cases(const Record& record) {
  const auto first = std::ranges::find_if(record.results, &Result::is_starved);
  if (first == record.results.end()) {
    return std::nullopt;
  }
  const auto count = std::ranges::count_if(record.results, &Result::is_starved);
  return Finding{
      .code = Code::cpu_starved,
      .message = fmt::format("{} could not be measured, and no device is to blame: {}",
                             counted(static_cast<std::size_t>(count), "case"), first->reason)};
}

std::vector<Finding> find_unmeasured_devices(const Record& record) {
  auto hardware = hardware_by_device(record);
  std::set<std::string> tried_devices;
  std::set<std::string> tried_hardware;
  std::set<std::string> had_own_work;
  std::map<std::string, std::string> first_reason;
  for (const Result& result : record.results) {
    if (was_tried(result)) {
      tried_devices.insert(result.device);
      tried_hardware.insert(hardware[result.device]);
    }
    first_reason.try_emplace(result.device, result.reason);
    if (!lacks_second_device(result)) {
      had_own_work.insert(result.device);
    }
  }
  // In work between cards, one of a card's MIG slices stands for the others.
  const auto is_stood_for = [&](const DeviceInfo& slice) {
    return slice.is_mig_slice() && !had_own_work.contains(slice.id()) &&
           std::ranges::any_of(record.devices, [&](const DeviceInfo& other) {
             return other.pci == slice.pci && tried_devices.contains(other.id());
           });
  };
  std::vector<Finding> findings;
  for (const DeviceInfo& device : record.devices) {
    const std::string id = device.id();
    if (!tried_devices.contains(id) && !is_stood_for(device)) {
      const bool is_error =
          device.kind != DeviceKind::cpu && !tried_hardware.contains(hardware[id]);
      findings.push_back({.code = Code::device_unmeasured,
                          .severity = is_error ? Severity::error : Severity::warning,
                          .device = id,
                          .message = fmt::format(
                              "nothing was measured on {}: {}{}", id, first_reason[id],
                              is_error ? "; fix that, or choose the others with --device" : "")});
    }
  }
  return findings;
}

std::vector<Finding> find_unmeasured_cases(const Record& record) {
  auto hardware = hardware_by_device(record);
  const auto series_of = [&](const Result& result) {
    return std::tuple{hardware[result.device], hardware[result.peer.value_or(result.device)],
                      series_name(result.work.value())};
  };
  std::set<std::tuple<std::string, std::string, std::string>> accounted_for;
  for (const Result& result : record.results) {
    if (was_tried(result)) {
      accounted_for.insert(series_of(result));
    }
  }
  std::map<std::string, std::vector<const Result*>> missing_by_device;
  for (const Result& result : record.results) {
    // Across hosts, another host may be the cause.
    if (result.status == Status::skipped && result.step() == 0 && !lacks_second_device(result) &&
        accounted_for.insert(series_of(result)).second) {
      missing_by_device[result.device].push_back(&result);
    }
  }
  std::vector<Finding> findings;
  for (const auto& [id, missing] : missing_by_device) {
    const Result& first = *missing.front();
    findings.push_back(
        {.code = Code::case_unmeasured,
         .device = id,
         .case_name = first.name(),
         .message = fmt::format(
             "{} was skipped, and measured at no other size{}: {}; free what it lacks, or leave it "
             "out with --benchmark",
             first.title(),
             missing.size() > 1
                 ? fmt::format(" (like {})", counted(missing.size() - 1, "more case"))
                 : "",
             first.reason)});
  }
  return findings;
}

}  // namespace gpubench
