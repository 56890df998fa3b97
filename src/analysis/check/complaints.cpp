#include "analysis/check/complaints.hpp"

namespace gpubench {

void Complaints::add(Complaint complaint) {
  if (complaint.code == Code::gpu_busy && complaint.device) {
    busy_.insert(*complaint.device);
    if (options_->skips_busy_gpus) {
      return;
    }
  }
  if (options_->ignored.contains(complaint.code.name())) {
    ignored_.insert(complaint.code.name());
    return;
  }
  if (complaint.device && contains(record_->devices, *complaint.device, &DeviceInfo::id)) {
    const DeviceInfo& device = record_->device(*complaint.device);
    complaint.pci = device.pci;
    complaint.uuid = card_uuid(device);
    complaint.serial = device.serial;
  }
  if (const CodeTraits* const traits = complaint.code.traits();
      complaint.remedy.empty() && traits != nullptr) {
    complaint.remedy = traits->remedy;
  }
  // By address where there is one, since all APIs and all MIG slices of a card have the same.
  const auto same = std::ranges::find_if(all_, [&](const Complaint& other) {
    return other.code == complaint.code && other.pci == complaint.pci &&
           (complaint.pci || other.device == complaint.device ||
            (complaint.uuid && other.uuid == complaint.uuid));
  });
  if (same == all_.end()) {
    all_.push_back(std::move(complaint));
  } else if (same->grade < complaint.grade) {
    *same = std::move(complaint);
  } else if (same->grade == complaint.grade && !same->doubtful_rows.empty()) {
    same->doubtful_rows.merge(complaint.doubtful_rows);
  }
}

bool Complaints::has_fault(const std::string& device) const {
  return std::ranges::any_of(all_, [&](const Complaint& complaint) {
    return complaint.grade != Grade::warning && complaint.device == device;
  });
}

bool Complaints::is_explained(const Symptom& symptom) const {
  const Result& row = *symptom.result;
  const auto earlier = grades_.find(row.title());
  return (earlier != grades_.end() && earlier->second >= symptom.grade) ||
         (row.peer && (has_fault(row.device) || has_fault(*row.peer)));
}

void Complaints::add(std::vector<Symptom> symptoms) {
  std::erase_if(symptoms, [&](const Symptom& symptom) { return is_explained(symptom); });
  for (const Blame& blame : lay_blame(std::move(symptoms))) {
    const Symptom& worst = blame.worst;
    const Result& row = *worst.result;
    const auto ends = ends_of(row);
    // A slow figure beside another process says nothing of the card.
    if (const auto shared = std::ranges::find_if(
            ends, [&](const auto& id) { return record_->device(id).facts.other_processes > 0U; });
        shared != ends.end() && worst.grade == Grade::fault) {
      add({.code = Code::gpu_busy,
           .grade = Grade::failure,
           .device = *shared,
           .evidence = "another process was using the GPU, and " + worst.evidence,
           .remedy = std::string{traits_of(Code::gpu_shared).remedy}});
      continue;
    }
    add({.code = worst.code,
         .grade = worst.grade,
         .device = blame.device,
         .peer = blame.device == row.device ? row.peer : row.device,
         .case_name = row.name(),
         .evidence = worst.evidence,
         .remedy = std::string{worst.remedy},
         .doubtful_rows = worst.grade == Grade::failure ? std::set<std::string>{} : blame.rows});
    for (const std::string& title : blame.rows) {
      grades_[title] = std::max(grades_[title], worst.grade);
    }
  }
}

}  // namespace gpubench
