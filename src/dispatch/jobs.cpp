#include "dispatch/jobs.hpp"

#include <iterator>
#include <map>

namespace gpubench {
namespace {

void add_jobs(Record& record, const std::string& backend, std::vector<Job>& jobs) {
  std::vector<Job> shared;
  std::map<std::pair<std::string, std::set<std::string>>, std::size_t> together_by_case;
  for (Result& result : record.results) {
    const DeviceInfo* const device = &record.device(result.device);
    if (result.is_settled || device->backend != backend) {
      continue;
    }
    if (result.peer) {
      shared.push_back({.devices = {device, &record.device(*result.peer)}, .results = {&result}});
    } else if (result.work.together) {
      const auto [known, is_new] = together_by_case.emplace(
          std::pair{case_name(result.work), result.together_devices}, shared.size());
      Job& job = is_new ? shared.emplace_back() : shared[known->second];
      job.devices.push_back(device);
      job.results.push_back(&result);
    } else {
      jobs.push_back({.devices = {device}, .results = {&result}});
    }
  }
  std::ranges::move(shared, std::back_inserter(jobs));
}

}  // namespace

std::vector<Job> jobs_of(Record& record) {
  std::vector<Job> jobs;
  for (const Discovery& backend : record.backends) {
    add_jobs(record, backend.backend, jobs);
  }
  return jobs;
}

}  // namespace gpubench
