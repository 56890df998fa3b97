#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/report.hpp"
#include "spec/selector.hpp"

namespace gpubench {

// The devices that `show --device` chooses; without the flag, all.
class ShownDevices {
 public:
  // Throws InputError.
  explicit ShownDevices(std::span<const std::string> flags);

  // Throws InputError if a selector matches in none of the reports, or starts several UUIDs.
  void require_matches(std::span<const Report> reports) const;

  [[nodiscard]] bool are_chosen() const { return !selectors_.empty(); }
  // Marks the other devices as hidden.
  void hide_others(Report& report) const;

 private:
  std::vector<Selector> selectors_;
};

// Drops the rows and findings of its hidden devices. The report can no longer be judged.
void narrow(Report& report);

}  // namespace gpubench
