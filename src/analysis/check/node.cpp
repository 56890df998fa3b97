#include "analysis/check/node.hpp"

#include <fmt/format.h>

#include "base/size.hpp"
#include "base/statistics.hpp"
#include "model/apis.hpp"
#include "model/limits.hpp"

namespace gpubench {
namespace {

constexpr unsigned newest_pcie = 6;

// From these sizes on, the cost of a call is negligible, and a cache holds little of the work.
std::optional<Part> part_filled_by(const Case& work) {
  if (traffic_bytes(work) == 0 || work.offset != 0 || is_divided(work) ||
      work.benchmark == Benchmark::reread) {
    return std::nullopt;
  }
  if (is_collective(work)) {
    return work.bytes >= 128 * mib ? std::optional{Part::collective} : std::nullopt;
  }
  if (has_peer(work)) {
    return work.bytes >= 64 * mib ? std::optional{Part::pairs} : std::nullopt;
  }
  if (!crosses_a_link(work)) {
    const bool is_tuned = work.method != Method::naive && work.method != Method::scalar;
    return is_tuned && work.bytes >= 128 * mib ? std::optional{Part::memory} : std::nullopt;
  }
  const bool is_plain = work.method == Method::api && work.memory == Memory::pinned &&
                        work.numa == "near" && work.bytes >= 16 * mib;
  return is_plain ? std::optional{Part::host_link} : std::nullopt;
}

}  // namespace

std::string Figure::text() const {
  return fmt::format("{} reaches {:.1f} GB/s{}", peer != nullptr ? result->title() : result->name(),
                     gb_per_s, result->lone_direction() != nullptr ? " one way" : "");
}

Node::Node(const Record& record, bool is_virtual_machine)
    : record_(&record),
      is_virtual_machine_(is_virtual_machine),
      is_shared_(record.has_finding(Code::host_shared)) {
  std::map<std::string, const DeviceInfo*> devices;
  for (const DeviceInfo& device : record.devices) {
    devices[device.id()] = &device;
    models_[&device] = rated_model(device);
  }
  for (const Result& result : record.results) {
    const DeviceInfo* const device = devices.at(result.device);
    const auto part = result.work ? part_filled_by(*result.work) : std::nullopt;
    // The figures of a portable model tell of its compiler, and those of a confidential link of
    // its cipher.
    if (!part || result.status != Status::ok || device->kind == DeviceKind::cpu ||
        is_portable_model(device->backend) || why_impossible(result, record) ||
        (part != Part::memory && device->facts.confidential == true) ||
        (part == Part::pairs) != result.peer.has_value()) {
      continue;
    }
    // A MIG slice has no peer access, and its copies go through the host at a rate of their own.
    if (result.peer && (device->is_mig_slice() || devices.at(*result.peer)->is_mig_slice())) {
      continue;
    }
    add({.result = &result,
         .device = device,
         .peer = result.peer ? devices.at(*result.peer) : nullptr,
         .part = *part,
         .work = result.work.value(),
         .series = series_name(result.work.value()),
         .gb_per_s = gb_per_s(result.traffic(), low_median(round_medians(result))).value(),
         .connection = result.peer ? connection_of(result, record.devices) : Connection{}});
  }
  find_nvlink_pairs();
}

void Node::add(Figure figure) {
  const auto [place, is_new] =
      places_.emplace(Key{figure.device, figure.peer, figure.series}, figures_.size());
  if (is_new) {
    figures_.push_back(std::move(figure));
  } else if (figure.work.bytes > figures_[place->second].work.bytes) {
    figures_[place->second] = std::move(figure);
  }
}

void Node::find_nvlink_pairs() {
  using Ends = std::set<const DeviceInfo*>;
  std::set<Ends> fast_pairs;
  for (const Figure& figure : figures_) {
    if (figure.peer != nullptr &&
        figure.gb_per_s > fastest_pcie(*figure.device) * (is_duplex(figure.work) ? 2 : 1)) {
      fast_pairs.insert({figure.device, figure.peer});
    }
  }
  for (Figure& figure : figures_) {
    figure.is_on_nvlink = figure.is_direct() && (figure.connection.is_nvlink() ||
                                                 fast_pairs.contains({figure.device, figure.peer}));
    if (figure.is_on_nvlink) {
      nvlink_pairs_.emplace(figure.result->device, figure.result->peer.value());
    }
  }
}

const Figure* Node::find(const Figure& figure, const Case& work) const {
  const auto place = places_.find({figure.device, figure.peer, series_name(work)});
  return place == places_.end() ? nullptr : &figures_[place->second];
}

bool Node::knows_path(const DeviceInfo& device) const {
  const Facts& facts = device.facts;
  // A hypervisor makes up a path at full speed, so only one with a narrow hop is taken for real.
  return is_virtual(device) ? facts.narrowest_hop() != nullptr
                            : facts.pcie_path || facts.host_nvlink_gb_per_s;
}

bool Node::is_near(const Figure& figure) const {
  const std::set<unsigned>& nodes = figure.result->extras.host_numa_nodes;
  if (const auto own = figure.device->facts.numa_node; own && !nodes.empty()) {
    return nodes == std::set{*own};
  }
  return std::ranges::none_of(record_->findings, [&](const Finding& finding) {
    return finding.code == Code::placement && finding.device == figure.result->device;
  });
}

double Node::fastest_pcie(const DeviceInfo& device) const {
  return device.facts.card_limit_gb_per_s().value_or(
      model(device).pcie_gb_per_s.value_or(pcie_gb_per_s(newest_pcie, widest_card).value()));
}

std::optional<std::string> why_impossible(const Result& result, const Record& record) {
  if (result.status != Status::ok || !result.work) {
    return std::nullopt;
  }
  return why_impossible(Outcome{.samples = round_medians(result), .extras = result.extras},
                        *result.work, record.device(result.device));
}

}  // namespace gpubench
