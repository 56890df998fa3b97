#pragma once

#include <optional>
#include <set>
#include <string>

namespace gpubench {

inline constexpr unsigned widest_card = 16;

// What the driver and the kernel say of a card. Nothing here is inferred from a measured speed.
struct Facts {
  std::optional<bool> integrated;
  // What card and slot both offer, and what the card would in a newer slot.
  std::optional<unsigned> link_max_generation;
  std::optional<unsigned> card_max_generation;
  std::optional<unsigned> link_max_width;
  // From the card's own registers. Where those cannot be read, the one above may be the slot's.
  std::optional<unsigned> card_max_width;
  std::optional<double> memory_limit_gb_per_s;
  std::optional<unsigned> memory_bus_bits;
  std::optional<unsigned> max_clock_mhz;
  std::optional<unsigned> max_memory_clock_mhz;
  std::optional<bool> ecc;
  std::optional<bool> mig;
  std::optional<std::string> virtualization;
  std::optional<unsigned> numa_node;

  // These are known only under load.
  std::optional<unsigned> link_generation;
  std::optional<unsigned> link_width;
  std::optional<unsigned> clock_mhz;
  std::optional<unsigned> memory_clock_mhz;
  std::optional<std::set<std::string>> throttle_reasons;
  std::optional<unsigned> other_processes;

  // Adds a later reading. It keeps the best link and memory clock, which slow down to save power;
  // and the lowest clock, every throttle reason and the most processes.
  void absorb(const Facts& reading);

  // One way, at its best and as it ran.
  [[nodiscard]] std::optional<double> link_limit_gb_per_s() const;
  [[nodiscard]] std::optional<double> link_gb_per_s() const;
  // One way, in the best slot that there could be. What is not known of the card counts as the most
  // that any has. Null if it is not known to be on PCIe.
  [[nodiscard]] std::optional<double> card_limit_gb_per_s() const;

  bool operator==(const Facts&) const = default;
};

// "PCIe 5 x16"
std::optional<std::string> link_text(std::optional<unsigned> generation,
                                     std::optional<unsigned> width);

// "1980 MHz", or "900 of 1980 MHz"
std::string clock_text(unsigned mhz, std::optional<unsigned> max_mhz);

// Calls visit(key, member) for each. The same keys serve the runner protocol and the report.
template <class Visit>
void for_each_fact(Visit visit) {
  visit("integrated", &Facts::integrated);
  visit("link_generation", &Facts::link_generation);
  visit("link_width", &Facts::link_width);
  visit("link_max_generation", &Facts::link_max_generation);
  visit("link_max_width", &Facts::link_max_width);
  visit("card_max_generation", &Facts::card_max_generation);
  visit("card_max_width", &Facts::card_max_width);
  visit("memory_limit_gb_per_s", &Facts::memory_limit_gb_per_s);
  visit("memory_bus_bits", &Facts::memory_bus_bits);
  visit("clock_mhz", &Facts::clock_mhz);
  visit("max_clock_mhz", &Facts::max_clock_mhz);
  visit("memory_clock_mhz", &Facts::memory_clock_mhz);
  visit("max_memory_clock_mhz", &Facts::max_memory_clock_mhz);
  visit("throttle_reasons", &Facts::throttle_reasons);
  visit("other_processes", &Facts::other_processes);
  visit("ecc", &Facts::ecc);
  visit("mig", &Facts::mig);
  visit("virtualization", &Facts::virtualization);
  visit("numa_node", &Facts::numa_node);
}

}  // namespace gpubench
