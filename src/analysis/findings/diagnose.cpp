#include "analysis/findings/diagnose.hpp"

#include <iterator>
#include <set>

#include "analysis/findings/card.hpp"
#include "analysis/findings/figures.hpp"

namespace gpubench {

std::vector<Finding> diagnose(const Record& record) {
  std::vector<Finding> findings;
  std::set<std::string> cards;
  for (const DeviceInfo& device : record.devices) {
    // A card's state is the same through every API, and is told once.
    if (cards.insert(device.card()).second) {
      std::ranges::move(diagnose_card(device), std::back_inserter(findings));
    }
    std::ranges::move(diagnose_figures(device, record), std::back_inserter(findings));
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::severity);
  return findings;
}

void add_missing_diagnoses(Record& record) {
  for (Finding& finding : diagnose(record)) {
    if (std::ranges::none_of(record.findings, [&](const Finding& saved) {
          return saved.code == finding.code && saved.device == finding.device;
        })) {
      record.findings.push_back(std::move(finding));
    }
  }
}

}  // namespace gpubench
