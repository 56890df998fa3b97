#include "analysis/check/soak_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"

namespace gpubench {
namespace {

Complaint complaint_about(const SoakEvent& event) {
  Complaint complaint{.code = event.code,
                      .grade = Grade::warning,
                      .device = event.device,
                      .peer = event.peer,
                      .evidence = event.text()};
  if (event.severity == Severity::error) {
    // One that a later release has added counts as the worse.
    const CodeTraits* const traits = event.code.traits();
    const bool is_a_failure = traits == nullptr || traits->severity == Severity::error;
    complaint.grade = is_a_failure ? Grade::failure : Grade::fault;
    if (traits == nullptr || traits->remedy.empty()) {
      complaint.remedy = traits_of(Code::case_failed).remedy;
    }
  }
  return complaint;
}

// Of both ends of a pair, the one that more of the pairs have in common is named.
void complain_of_pairs(const std::vector<SoakEvent>& events, Complaints& complaints) {
  std::multiset<std::string> ends;
  for (const SoakEvent& event : events) {
    ends.insert({event.device.value(), event.peer.value()});
  }
  for (const SoakEvent& event : events) {
    if (complaints.has_fault(event.device.value()) || complaints.has_fault(event.peer.value())) {
      continue;
    }
    Complaint complaint = complaint_about(event);
    complaint.evidence += fmt::format(", from {} to {}", *event.device, *event.peer);
    if (ends.count(*event.peer) > ends.count(*event.device)) {
      std::swap(complaint.device, complaint.peer);
    }
    const std::size_t pairs = ends.count(complaint.device.value());
    complaint.evidence += pairs > 1 ? fmt::format(" (and with {})", counted(pairs - 1, "more peer"))
                                    : " (either of the two may be at fault)";
    complaints.add(std::move(complaint));
  }
}

// Every GPU copies to the one that is slow or stands still. So these are left out if a GPU has a
// fault of its own, and are otherwise told once, for the GPU that lost the most.
void complain_of_peer_rates(const std::vector<SoakEvent>& events, bool is_explained,
                            Complaints& complaints) {
  if (events.empty() || is_explained) {
    return;
  }
  const SoakEvent& worst = *std::ranges::max_element(events, {}, [](const SoakEvent& each) {
    return std::pair{each.severity, -each.change_percent.value_or(-100)};
  });
  Complaint complaint = complaint_about(worst);
  const auto alike = static_cast<std::size_t>(std::ranges::count_if(events, [&](const auto& each) {
    return each.severity == worst.severity && each.code == worst.code;
  }));
  if (alike > 1) {
    complaint.evidence += fmt::format(" (and so did those of {})", counted(alike - 1, "more GPU"));
  }
  complaints.add(std::move(complaint));
}

}  // namespace

void complain_of_soak(const Record& record, Complaints& complaints) {
  if (!record.soak) {
    return;
  }
  const Soak& soak = *record.soak;
  std::vector<SoakEvent> of_pairs;
  std::vector<SoakEvent> of_peer_rates;
  for (const SoakEvent& event : soak.events) {
    if (event.device && event.peer) {
      of_pairs.push_back(event);
    } else if (event.load == Load::peers &&
               (event.code == Code::rate_sagged || event.code == Code::rate_stalled)) {
      of_peer_rates.push_back(event);
    } else {
      complaints.add(complaint_about(event));
    }
  }
  complain_of_pairs(of_pairs, complaints);
  complain_of_peer_rates(of_peer_rates,
                         std::ranges::any_of(complaints.all(),
                                             [](const Complaint& each) {
                                               return each.device && each.blames_the_node() &&
                                                      each.grade != Grade::warning;
                                             }),
                         complaints);
  const bool are_all_busy = std::ranges::all_of(
      record.devices, [&](const DeviceInfo& device) { return complaints.is_busy(device.id()); });
  const bool has_said_why =
      contains(complaints.all(), FindingCode{Code::not_judged}, &Complaint::code);
  if (!soak.is_over() && !are_all_busy && !has_said_why) {
    complaints.add(
        {.code = Code::not_judged,
         .grade = Grade::failure,
         .evidence = fmt::format("the load ended after {} of {}", span_text(soak.loaded_seconds),
                                 span_text(soak.duration_seconds))});
  }
}

}  // namespace gpubench
