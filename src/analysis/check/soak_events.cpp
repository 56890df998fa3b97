#include "analysis/check/soak_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/check/soak_siblings.hpp"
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

// Whether that GPU, or without one any, gave wrong data, an error or a hang.
bool has_broken_down(const Complaints& complaints, const std::optional<std::string>& id = {}) {
  return std::ranges::any_of(complaints.all(), [&](const Complaint& each) {
    return each.device && (!id || each.device == id) && each.grade == Grade::failure &&
           each.blames_the_node();
  });
}

bool has_a_faulty_gpu(const Complaints& complaints) {
  return std::ranges::any_of(complaints.all(), [](const Complaint& each) {
    return each.device && each.grade != Grade::warning && each.blames_the_node();
  });
}

// Of both ends of a pair, the one that more of the pairs have in common is named.
void complain_of_pairs(const std::vector<SoakEvent>& events, Complaints& complaints) {
  std::multiset<std::string> ends;
  for (const SoakEvent& event : events) {
    ends.insert({event.device.value(), event.peer.value()});
  }
  for (const SoakEvent& event : events) {
    if (has_broken_down(complaints, event.device) || has_broken_down(complaints, event.peer)) {
      continue;
    }
    Complaint complaint = complaint_about(event);
    complaint.evidence += fmt::format(", from {} to {}", event.device.value(), event.peer.value());
    if (ends.count(event.peer.value()) > ends.count(event.device.value())) {
      std::swap(complaint.device, complaint.peer);
    }
    const std::size_t pairs = ends.count(complaint.device.value());
    complaint.evidence += pairs > 1 ? fmt::format(" (and with {})", counted(pairs - 1, "more peer"))
                                    : " (either of the two may be at fault)";
    complaints.add(std::move(complaint));
  }
}

// Every GPU copies to the one that is slow or stands still. So one is named only if it has clearly
// lost the most.
void complain_of_peer_rates(std::vector<SoakEvent> events, Complaints& complaints) {
  constexpr double clear_lead = 1.5;
  if (events.empty() || has_a_faulty_gpu(complaints)) {
    return;
  }
  // As the time that was added, which is the others' several times over.
  const auto loss_of = [](const SoakEvent& event) {
    const double percent = std::min(event.loss_percent.value_or(0), 99.9);
    return percent / (100 - percent);
  };
  std::ranges::stable_sort(events, std::greater{}, [&](const SoakEvent& event) {
    return std::pair{event.severity, loss_of(event)};
  });
  const SoakEvent& worst = events.front();
  std::set<std::string> suspects;
  for (const SoakEvent& event : events) {
    if (clear_lead * loss_of(event) >= loss_of(worst)) {
      suspects.insert(event.device.value());
    }
  }
  Complaint complaint = complaint_about(worst);
  if (suspects.size() > 1) {
    complaint.evidence += fmt::format(", on {}; any of {} may be the cause", worst.device.value(),
                                      listed(suspects, 8));
    complaint.device.reset();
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
  std::vector<SoakEvent> of_the_node;
  for (const SoakEvent& event : soak.events) {
    if (!event.device) {
      of_the_node.push_back(event);
    } else if (event.peer) {
      of_pairs.push_back(event);
    } else if (event.load == Load::peers &&
               (event.code == Code::rate_sagged || event.code == Code::rate_stalled)) {
      of_peer_rates.push_back(event);
    } else {
      complaints.add(complaint_about(event));
    }
  }
  complain_of_pairs(of_pairs, complaints);
  for (const SoakEvent& event : of_the_node) {
    // A card that is known to fail explains those.
    if (!has_broken_down(complaints)) {
      complaints.add(complaint_about(event));
    }
  }
  complain_of_peer_rates(std::move(of_peer_rates), complaints);
  // After a fault the GPUs have not had the same work.
  if (!has_a_faulty_gpu(complaints) && of_the_node.empty()) {
    complain_of_siblings_under_load(record, complaints);
  }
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
