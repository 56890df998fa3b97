#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "measure/host.hpp"
#include "measure/workload.hpp"
#include "model/outcome.hpp"

namespace gpubench {

// A device that stays open from one job to the next.
struct OpenDevice {
  std::unique_ptr<Device> device;
  DeviceBuffers buffers;
  std::unique_ptr<Checker> checker;
  // The `numa` under which the checker's threads were started.
  std::string numa;
  // It has been under load, and so has raised its clocks.
  bool is_awake = false;
  // What opening it took, until an outcome has told.
  std::optional<double> open_seconds;
};

using OnProgress = std::function<void(const Progress&)>;

// The devices of one job: opens them as its flows ask for them, and keeps their readings. Devices
// are named by their place in the job.
class JobDevices {
 public:
  // `open_devices` are the runner's, by their numbers.
  JobDevices(const Job& job, Backend& backend, Host& host,
             std::map<std::size_t, OpenDevice>& open_devices, const OnProgress& on_progress);

  // Side by side. Throws what one of them throws.
  void open_all();

  // For one end of one flow. Each call gives another checker, since flows run on separate threads.
  DeviceAccess access(std::size_t place, const std::string& numa);
  // Of a flow between devices that have been accessed.
  [[nodiscard]] bool has_direct_access(std::size_t flow) const {
    return group_.direct_flows.contains(flow);
  }

  void add_reading_under_load(std::size_t place, const Facts& reading);
  [[nodiscard]] const Facts& under_load(std::size_t place) const { return readings_.at(place); }

 private:
  OpenDevice& open(std::size_t place);
  void report(std::size_t place, Progress::Stage stage);

  const Job* job_;
  Backend* backend_;
  Host* host_;
  std::map<std::size_t, OpenDevice>* open_devices_;
  const OnProgress* on_progress_;

  std::mutex one_report_;
  std::vector<Facts> readings_;
  std::set<std::size_t> accessed_;
  // These last for this job alone.
  DeviceGroup group_;
  std::deque<DeviceBuffers> pools_;
  std::deque<Checker> checkers_;
};

}  // namespace gpubench
