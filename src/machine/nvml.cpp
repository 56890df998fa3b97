#include "machine/nvml.hpp"

#include <tuple>

#include "machine/nvlinks.hpp"

namespace gpubench {
namespace {

constexpr unsigned most_processes = 1024;

std::optional<bool> is_on(std::optional<unsigned> mode) {
  return mode ? std::optional{*mode != 0} : std::nullopt;
}

// The mode now, not the one that is pending.
std::optional<bool> mode_of(const nvml::Card& card, nvml::ModeGetter function) {
  unsigned current = 0;
  unsigned pending = 0;
  return is_on(card.call(function, &current, &pending) ? std::optional{current} : std::nullopt);
}

std::optional<std::set<std::string>> throttle_reasons(const nvml::Card& card) {
  auto bits = card.value<unsigned long long>(nvml::clock_events);
  bits = bits ? bits : card.value<unsigned long long>(nvml::throttle_reasons);
  if (!bits) {
    return std::nullopt;
  }
  std::set<std::string> reasons;
  for (std::size_t i = 0; i < nvml::clock_event_reasons.size(); ++i) {
    if ((*bits & (2ULL << i)) != 0) {
      reasons.emplace(nvml::clock_event_reasons.at(i));
    }
  }
  return reasons;
}

std::multiset<unsigned> processes_in(const nvml::Card& card, nvml::ProcessLister list) {
  std::vector<nvml::ProcessInfo> processes(most_processes);
  unsigned count = most_processes;
  processes.resize(card.call(list, &count, processes.data()) ? std::min(count, most_processes) : 0);
  std::multiset<unsigned> numbers;
  std::ranges::transform(processes, std::inserter(numbers, numbers.end()), &nvml::ProcessInfo::pid);
  return numbers;
}

// Without the server of MPS, which only carries its clients' work. By driver, the first list has
// that server alone, or its clients too.
unsigned process_count(const nvml::Card& card) {
  const auto all = processes_in(card, nvml::processes);
  const auto clients = processes_in(card, nvml::mps_processes);
  std::vector<unsigned> rest;
  std::ranges::set_difference(all, clients, std::back_inserter(rest));
  const std::size_t servers = clients.empty() || rest.empty() ? 0 : 1;
  return static_cast<unsigned>(clients.size() + rest.size() - servers);
}

// In a container the list has the host's process numbers, so this process is counted off and not
// looked for. An empty list is one that is being withheld.
std::optional<unsigned> other_processes(const nvml::Card& card) {
  const unsigned count = process_count(card);
  return count == 0 ? std::nullopt : std::optional{count - 1};
}

std::optional<double> watts(std::optional<unsigned> milliwatts) {
  return milliwatts ? std::optional{*milliwatts / 1e3} : std::nullopt;
}

}  // namespace

Nvml::Nvml(const std::string& library)
    : library_(library), is_ready_(library_.call(nvml::init.name)) {}

Nvml::~Nvml() {
  xids_.reset();
  std::ignore = is_ready_ && library_.call(nvml::shutdown.name);
}

nvml::Card Nvml::card_of(const DeviceInfo& device) const {
  return {is_ready_ ? &library_ : nullptr, device};
}

Facts Nvml::describe(const DeviceInfo& device) {
  const nvml::Card card = card_of(device);
  Facts facts{.link_max_generation = card.positive(nvml::link_max_generation),
              .card_max_generation = card.positive(nvml::card_max_generation),
              .link_max_width = card.positive(nvml::link_max_width),
              .max_clock_mhz = card.positive(nvml::max_clock, nvml::sm_clock),
              .max_memory_clock_mhz = card.positive(nvml::max_clock, nvml::memory_clock),
              .ecc = mode_of(card, nvml::ecc_mode),
              .mig = mode_of(card, nvml::mig_mode),
              .vbios = card.text(nvml::vbios),
              .power_limit_w = watts(card.positive(nvml::power_limit))};
  if (nvml::ConfidentialState state{};
      is_ready_ && library_.call(nvml::confidential_state.name, &state)) {
    facts.confidential = state.is_on != 0;
  }
  if (const auto mode = card.value(nvml::virtualization_mode);
      mode && *mode < nvml::virtualization_modes.size()) {
    facts.virtualization = nvml::virtualization_modes.at(*mode);
  }
  facts.absorb(read_nvlinks(card));
  facts.absorb(read_error_state(card, facts.nvlinks_present()));
  (xids_ ? *xids_ : xids_.emplace(is_ready_ ? &library_ : nullptr)).add(card);
  return facts;
}

std::optional<std::string> Nvml::serial_of(const DeviceInfo& device) const {
  return card_of(device).text(nvml::serial);
}

Facts Nvml::read_errors(const DeviceInfo& device) {
  const nvml::Card card = card_of(device);
  Facts facts = read_error_state(card, device.facts.nvlinks_present());
  facts.xids = xids_ ? xids_->xids_of(card) : std::nullopt;
  return facts;
}

Facts Nvml::read_links(const DeviceInfo& device) const {
  return read_nvlinks(card_of(device));
}

Facts Nvml::read_under_load(const DeviceInfo& device) const {
  const nvml::Card card = card_of(device);
  return {.link_generation = card.positive(nvml::link_generation),
          .link_width = card.positive(nvml::link_width),
          .clock_mhz = card.positive(nvml::clock, nvml::sm_clock),
          .memory_clock_mhz = card.positive(nvml::clock, nvml::memory_clock),
          .throttle_reasons = throttle_reasons(card),
          // The card's list has the processes of every slice.
          .other_processes = device.is_mig_slice() ? std::nullopt : other_processes(card),
          .temperature_c = card.positive(nvml::temperature, nvml::gpu_sensor),
          .power_w = watts(card.positive(nvml::power))};
}

bool Nvml::is_in_use(const DeviceInfo& device) const {
  // A slice's own handle lists only that slice's processes.
  const nvml::Card card{is_ready_ ? &library_ : nullptr, device, true};
  const auto is_mps_server = [&](unsigned process) {
    std::array<char, 257> name{};
    return library_.call(nvml::process_name.name, process, name.data(), 256U) &&
           std::string_view{name.data()}.ends_with("nvidia-cuda-mps-server");
  };
  return !processes_in(card, nvml::mps_processes).empty() ||
         !std::ranges::all_of(processes_in(card, nvml::processes), is_mps_server);
}

bool Nvml::has_c2c(const DeviceInfo& device) const {
  return is_on(card_of(device).value(nvml::c2c_mode)) == true;
}

}  // namespace gpubench
