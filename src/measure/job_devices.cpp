#include "measure/job_devices.hpp"

namespace gpubench {

JobDevices::JobDevices(const Job& job, Backend& backend, Host& host,
                       std::map<std::size_t, OpenDevice>& open_devices,
                       const OnProgress& on_progress)
    : job_(&job),
      backend_(&backend),
      host_(&host),
      open_devices_(&open_devices),
      on_progress_(&on_progress),
      readings_(job.devices.size()) {
  for (const std::size_t device : job.devices) {
    open_devices.try_emplace(device);
  }
}

void JobDevices::report(std::size_t place, Progress::Stage stage) {
  const std::scoped_lock lock(one_report_);
  if (*on_progress_) {
    (*on_progress_)({.device = place, .stage = stage, .under_load = readings_[place]});
  }
}

OpenDevice& JobDevices::open(std::size_t place) {
  OpenDevice& open = open_devices_->at(job_->devices.at(place));
  if (!open.device) {
    report(place, Progress::Stage::opening);
    const double start = host_->now();
    open.device = backend_->open(job_->devices[place]);
    open.open_seconds = host_->now() - start;
    report(place, Progress::Stage::measuring);
  }
  return open;
}

void JobDevices::open_all() {
  const std::size_t count = job_->devices.size();
  ThreadPool(static_cast<unsigned>(count)).run(count, [&](std::size_t place) {
    // The runtime makes host buffers of its own for each device.
    host_->bind("near", job_->devices[place], true);
    OpenDevice& own = open(place);
    // They wait for each other, so each takes longer than in a program that opens just one.
    if (count > 1) {
      own.open_seconds.reset();
    }
  });
}

DeviceAccess JobDevices::access(std::size_t place, const std::string& numa) {
  // By itself first, even for a group, so that a card which hangs on opening is known by name.
  OpenDevice& own = open(place);
  if (!job_->has_peers() && accessed_.insert(place).second) {
    // Threads keep the memory policy that they started with, and place the pages that they touch.
    if (!own.checker || own.numa != numa) {
      own.checker = std::make_unique<Checker>(*own.device, host_->cpus().count());
      own.numa = numa;
    }
    return {.device = own.device.get(), .checker = own.checker.get(), .buffers = &own.buffers};
  }
  if (job_->has_peers() && group_.devices.empty()) {
    for (std::size_t other = 0; other < job_->devices.size(); ++other) {
      open(other);
    }
    group_ = backend_->open_group(*job_);
  }
  Device& device = job_->has_peers() ? *group_.devices.at(place) : *own.device;
  return {.device = &device,
          .checker = &checkers_.emplace_back(device, host_->cpus().count()),
          .buffers = &pools_.emplace_back()};
}

void JobDevices::add_reading_under_load(std::size_t place, const Facts& reading) {
  if (reading != Facts{}) {
    readings_[place].absorb(reading);
    report(place, Progress::Stage::measuring);
  }
}

}  // namespace gpubench
