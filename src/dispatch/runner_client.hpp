#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "base/signal_watch.hpp"
#include "dispatch/runner_process.hpp"
#include "model/protocol.hpp"

namespace gpubench {

// The runner crashed, hung or sent nonsense, and is of no further use.
class RunnerFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  bool is_other_version = false;
  // Its file is of another version, cannot be run, or has changed: no card is to blame.
  bool is_in_installation = false;
  // It timed out, but was kept off the CPU for most of that time.
  bool is_starved = false;
  // The shared library without which it could not start, such as "libOpenCL.so.1".
  std::optional<std::string> missing_library;
};

// What is needed to start runners and to wait for them.
struct RunnerOptions {
  std::filesystem::path runner_folder;
  // For a runner's start, for each case, and for its exit.
  double timeout_seconds = 0;
  // The flag that sets it, for messages; null if there is none.
  const char* timeout_flag = "--timeout";
  // If set, for the start instead, and for opening all devices. A driver that is not kept loaded
  // can take seconds for each card.
  std::optional<double> start_timeout_seconds;
  // For a runner that has been killed.
  double seconds_to_die = 5;
  // Neither a runner that fails to start nor a device that fails a case gets another try.
  bool gives_up_at_once = false;
  // No case uses more of one device at once.
  bool two_queues_suffice = false;
  SignalWatch* signals = nullptr;
  // Called several times a second during a wait.
  std::function<void()> on_tick = [] {};
  // What the runner and its runtime print.
  std::function<void(std::string_view)> on_output = [](std::string_view /*text*/) {};
  // When each runner's file had last been written, as the run began.
  std::map<std::string, std::filesystem::file_time_type> written_at;

  [[nodiscard]] double start_timeout() const {
    return start_timeout_seconds.value_or(timeout_seconds);
  }
  [[nodiscard]] std::filesystem::path runner_of(std::string_view backend) const;
  // The least time there is, if it has no file.
  [[nodiscard]] std::filesystem::file_time_type last_written(std::string_view backend) const;
};

// The front end's side of the protocol. Every call throws RunnerFailure or Interrupted rather than
// wait without bound.
class RunnerClient {
 public:
  // Starts the runner and waits for its discovery.
  RunnerClient(std::string backend, const RunnerOptions& runner_options);

  [[nodiscard]] const Discovery& discovery() const { return discovery_; }
  // `device_ids` name the job's devices in errors. `readings`, one for each device, are brought up
  // to date as the runner sends them, so that the caller has them after a failure too.
  std::vector<Outcome> measure(protocol::Request request, std::span<const std::string> device_ids,
                               std::span<Facts> readings);
  // Of the devices with those numbers, since the discovery or the last call.
  std::vector<Facts> read_errors(std::vector<std::size_t> devices);
  protocol::Readiness prepare(protocol::Preparation preparation);
  // Apart, so that several runners can work at once. The first has the time of a start.
  void begin_lap(LapJob job);
  Lap end_lap();
  // Lets the runner release its devices and exit. `finish` also waits for that.
  void dismiss();
  void finish();

 private:
  class WaitedTime;

  protocol::Reply ask(protocol::Request request, std::string_view doing);
  protocol::Reply await_reply(const protocol::Request& request, std::string_view doing,
                              double timeout_seconds);
  void send_request(protocol::Request& request);
  std::string next_line(std::string_view doing, WaitedTime& waited, double timeout_seconds);
  void send_some();
  RunnerProcess::End await_end();
  bool read_for(double seconds);
  [[nodiscard]] RunnerFailure failure(std::string_view what_it_did) const;

  std::string backend_;
  const RunnerOptions* runner_options_;
  RunnerProcess process_;
  std::string unsent_;
  std::string unread_;
  std::string recent_output_;
  bool socket_is_open_ = true;
  bool output_is_open_ = true;
  std::uint64_t serial_ = 0;
  protocol::Request lap_request_;
  Discovery discovery_;
};

}  // namespace gpubench
