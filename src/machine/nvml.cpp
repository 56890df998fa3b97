#include "machine/nvml.hpp"

#include <tuple>

#include "machine/nvml_api.hpp"

namespace gpubench {
namespace {

constexpr unsigned most_processes = 1024;

std::optional<bool> is_on(std::optional<unsigned> mode) {
  return mode ? std::optional{*mode != 0} : std::nullopt;
}

}  // namespace

class Nvml::Card {
 public:
  // A MIG slice's UUID gives a handle that knows nothing of the card; its address does.
  Card(const Nvml& owner, const DeviceInfo& device) : library_(&owner.library_) {
    const auto find = [&](nvml::Lookup function, const std::optional<std::string>& key) {
      return owner.is_ready_ && key && library_->call(function.name, key->c_str(), &handle_);
    };
    if ((device.is_mig_slice() || !find(nvml::device_by_uuid, device.uuid)) &&
        !find(nvml::device_by_address, device.pci)) {
      handle_ = nullptr;
    }
  }

  template <class Value = unsigned, class Function, class... Inputs>
  [[nodiscard]] std::optional<Value> value(Function function, Inputs... inputs) const {
    Value result{};
    return call(function, inputs..., &result) ? std::optional{result} : std::nullopt;
  }

  // For what cannot be 0, which virtual GPUs give for "unknown".
  template <class Function, class... Inputs>
  [[nodiscard]] std::optional<unsigned> positive(Function function, Inputs... inputs) const {
    const auto result = value(function, inputs...);
    return result == 0U ? std::nullopt : result;
  }

  // The mode now, not the one that is pending.
  [[nodiscard]] std::optional<bool> mode(nvml::ModeGetter function) const {
    unsigned current = 0;
    unsigned pending = 0;
    return is_on(call(function, &current, &pending) ? std::optional{current} : std::nullopt);
  }

  [[nodiscard]] std::optional<std::set<std::string>> throttle_reasons() const {
    auto bits = value<unsigned long long>(nvml::clock_events);
    bits = bits ? bits : value<unsigned long long>(nvml::throttle_reasons);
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

  [[nodiscard]] unsigned process_count() const {
    std::vector<nvml::ProcessInfo> processes(most_processes);
    unsigned most = 0;
    // Under MPS the first list may have only the server.
    for (const nvml::ProcessLister list : {nvml::processes, nvml::mps_processes}) {
      unsigned count = most_processes;
      if (call(list, &count, processes.data())) {
        most = std::max(most, count);
      }
    }
    return most;
  }

  // In a container the list has the host's process numbers, so this process is counted off and not
  // looked for. An empty list is one that is being withheld.
  [[nodiscard]] std::optional<unsigned> other_processes() const {
    const unsigned count = process_count();
    return count == 0 ? std::nullopt : std::optional{count - 1};
  }

 private:
  template <class... Arguments>
  [[nodiscard]] bool call(nvml::Function<nvml::Device, Arguments...> function,
                          Arguments... arguments) const {
    return handle_ != nullptr && library_->call(function.name, handle_, arguments...);
  }

  const SharedLibrary* library_;
  nvml::Device handle_ = nullptr;
};

Nvml::Nvml(const std::string& library)
    : library_(library), is_ready_(library_.call(nvml::init.name)) {}

Nvml::~Nvml() {
  std::ignore = is_ready_ && library_.call(nvml::shutdown.name);
}

Facts Nvml::describe(const DeviceInfo& device) const {
  const Card card(*this, device);
  Facts facts{.link_max_generation = card.positive(nvml::link_max_generation),
              .card_max_generation = card.positive(nvml::card_max_generation),
              .link_max_width = card.positive(nvml::link_max_width),
              .max_clock_mhz = card.positive(nvml::max_clock, nvml::sm_clock),
              .max_memory_clock_mhz = card.positive(nvml::max_clock, nvml::memory_clock),
              .ecc = card.mode(nvml::ecc_mode),
              .mig = card.mode(nvml::mig_mode)};
  if (const auto mode = card.value(nvml::virtualization_mode);
      mode && *mode < nvml::virtualization_modes.size()) {
    facts.virtualization = nvml::virtualization_modes.at(*mode);
  }
  return facts;
}

Facts Nvml::read_state(const DeviceInfo& device) const {
  const Card card(*this, device);
  return {.link_generation = card.positive(nvml::link_generation),
          .link_width = card.positive(nvml::link_width),
          .clock_mhz = card.positive(nvml::clock, nvml::sm_clock),
          .memory_clock_mhz = card.positive(nvml::clock, nvml::memory_clock),
          .throttle_reasons = card.throttle_reasons()};
}

Facts Nvml::read_under_load(const DeviceInfo& device) const {
  const Card card(*this, device);
  Facts facts = read_state(device);
  // The card's list has the processes of every slice.
  facts.other_processes = device.is_mig_slice() ? std::nullopt : card.other_processes();
  return facts;
}

bool Nvml::is_in_use(const DeviceInfo& device) const {
  return Card(*this, device).process_count() > 0;
}

bool Nvml::has_c2c(const DeviceInfo& device) const {
  return is_on(Card(*this, device).value(nvml::c2c_mode)) == true;
}

}  // namespace gpubench
