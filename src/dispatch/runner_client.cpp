#include "dispatch/runner_client.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "base/size.hpp"
#include "base/stopwatch.hpp"

namespace gpubench {
namespace {

constexpr double tick_seconds = 0.25;
constexpr double exit_poll_seconds = 0.002;
constexpr std::size_t longest_line = 4 * mib;
constexpr std::size_t quoted_output = 400;

// The dynamic linker ends a program with status 127 if a library is missing, and names the library
// only in its last line: "...: libOpenCL.so.1: cannot open shared object file: ...".
std::optional<std::string> library_missed(const RunnerProcess::End& end, std::string_view output) {
  const auto name_end = output.rfind(": cannot open shared object file");
  if (end.exit_status != 127 || name_end == std::string_view::npos) {
    return std::nullopt;
  }
  output = output.substr(0, name_end);
  return std::string{output.substr(output.find_last_of(" \n") + 1)};
}

}  // namespace

// Counts the time waited, but not that for which the job was suspended.
class RunnerClient::WaitedTime {
 public:
  explicit WaitedTime(const RunnerProcess& runner)
      : runner_(&runner), waiting_before_(runner.seconds_waiting_for_a_cpu()) {}

  double seconds() {
    const double now = clock_.seconds();
    const double passed = std::min(now - std::exchange(last_look_, now), 2 * tick_seconds);
    total_ += passed;
    stopped_ += runner_->is_stopped() ? passed : 0;
    return total_;
  }

  [[nodiscard]] bool was_runner_starved() const {
    return 2 * (stopped_ + runner_->seconds_waiting_for_a_cpu() - waiting_before_) > total_;
  }

 private:
  const RunnerProcess* runner_;
  double waiting_before_;
  Stopwatch clock_;
  double last_look_ = 0;
  double total_ = 0;
  double stopped_ = 0;
};

std::filesystem::path RunnerOptions::runner_of(std::string_view backend) const {
  return runner_folder / fmt::format("gpubench-runner-{}", backend);
}

std::filesystem::file_time_type RunnerOptions::last_written(std::string_view backend) const {
  std::error_code absent;
  return std::filesystem::last_write_time(runner_of(backend), absent);
}

RunnerClient::RunnerClient(std::string backend, const RunnerOptions& runner_options)
    : backend_(std::move(backend)),
      runner_options_(&runner_options),
      process_(runner_options.runner_of(backend_),
               runner_options.two_queues_suffice ? protocol::two_queues_flag : nullptr,
               runner_options.seconds_to_die) {
  try {
    WaitedTime waited(process_);
    const double timeout = runner_options.start_timeout();
    discovery_ =
        protocol::decode_discovery(next_line("looking for devices", waited, timeout), backend_);
  } catch (const protocol::OtherVersion& error) {
    RunnerFailure refused = failure(error.what());
    refused.is_other_version = refused.is_in_installation = true;
    throw RunnerFailure(refused);
  } catch (const protocol::Error& error) {
    throw failure(error.what());
  }
}

std::vector<Outcome> RunnerClient::measure(protocol::Request request,
                                           std::span<const std::string> device_ids,
                                           std::span<Facts> readings) {
  send_request(request);
  try {
    // One time-out for the whole case, however many messages come.
    const double timeout = request.job.flows.empty() ? runner_options_->start_timeout()
                                                     : runner_options_->timeout_seconds;
    WaitedTime waited(process_);
    for (std::set<std::string> opening;;) {
      const std::string doing =
          opening.empty() ? "measuring" : fmt::format("opening {}", fmt::join(opening, ", "));
      auto answer = protocol::decode_answer(next_line(doing, waited, timeout), request);
      if (auto* const reply = std::get_if<protocol::Reply>(&answer)) {
        return std::move(reply->outcomes);
      }
      const auto& progress = std::get<Progress>(answer);
      readings[progress.device] = progress.under_load;
      if (progress.stage == Progress::Stage::opening) {
        opening.insert(device_ids[progress.device]);
      } else {
        opening.erase(device_ids[progress.device]);
      }
    }
  } catch (const protocol::Error& error) {
    throw failure(error.what());
  }
}

std::vector<Facts> RunnerClient::read_errors(std::vector<std::size_t> devices) {
  return ask({.job = {.devices = std::move(devices)}, .reads_errors = true},
             "reading the error counters")
      .errors;
}

protocol::Readiness RunnerClient::prepare(protocol::Preparation preparation) {
  return ask({.preparation = preparation}, "starting NCCL").readiness;
}

void RunnerClient::begin_lap(LapJob job) {
  lap_request_ = {.lap = std::move(job)};
  send_request(lap_request_);
}

Lap RunnerClient::end_lap() {
  return await_reply(
             lap_request_, "loading the GPUs",
             serial_ == 1 ? runner_options_->start_timeout() : runner_options_->timeout_seconds)
      .lap;
}

protocol::Reply RunnerClient::ask(protocol::Request request, std::string_view doing) {
  send_request(request);
  return await_reply(request, doing, runner_options_->timeout_seconds);
}

protocol::Reply RunnerClient::await_reply(const protocol::Request& request, std::string_view doing,
                                          double timeout_seconds) {
  try {
    for (WaitedTime waited(process_);;) {
      auto answer = protocol::decode_answer(next_line(doing, waited, timeout_seconds), request);
      if (auto* const reply = std::get_if<protocol::Reply>(&answer)) {
        return std::move(*reply);
      }
    }
  } catch (const protocol::Error& error) {
    throw failure(error.what());
  }
}

void RunnerClient::send_request(protocol::Request& request) {
  recent_output_.clear();
  request.serial = ++serial_;
  unsent_ = protocol::encode(request);
  send_some();
}

// It never waits, so that a runner which has stopped reading is caught by the time-out. If the
// runner has died, reading its answer tells how.
void RunnerClient::send_some() {
  const auto sent =
      send(process_.socket(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent >= 0) {
    unsent_.erase(0, static_cast<std::size_t>(sent));
  } else if (errno != EAGAIN && errno != EINTR) {
    socket_is_open_ = false;
  }
}

void RunnerClient::dismiss() {
  recent_output_.clear();
  // Fails only if the runner has gone already, which await_end() reports.
  std::ignore = shutdown(process_.socket(), SHUT_WR);
}

void RunnerClient::finish() {
  dismiss();
  if (const auto end = await_end(); end.exit_status != 0) {
    throw failure(end.description + " while shutting down");
  }
}

std::string RunnerClient::next_line(std::string_view doing, WaitedTime& waited,
                                    double timeout_seconds) {
  while (true) {
    if (auto line = take_line(unread_)) {
      return *line;
    }
    if (unread_.size() > longest_line) {
      throw failure("sent a line that is not in the protocol: it has no end");
    }
    if (!socket_is_open_ || (process_.end() && !read_for(0))) {
      const RunnerProcess::End end = await_end();
      RunnerFailure ended = failure(fmt::format("{} while {}", end.description, doing));
      ended.missing_library = library_missed(end, recent_output_);
      ended.is_in_installation |= ended.missing_library || end.has_not_started();
      throw RunnerFailure(ended);
    }
    const double left = timeout_seconds - waited.seconds();
    if (left <= 0) {
      const bool is_starved = waited.was_runner_starved();
      const char* const flag = runner_options_->timeout_flag;
      const std::string hint =
          flag == nullptr ? "" : fmt::format(" (if it only needs longer, raise {})", flag);
      RunnerFailure late = failure(fmt::format(
          "timed out after {:.4g} s while {}{}", timeout_seconds, doing,
          is_starved ? ", and was stopped or kept off the CPU for most of that time; give "
                       "the job more CPU time"
                     : hint));
      late.is_starved = is_starved;
      throw RunnerFailure(late);
    }
    if (!unsent_.empty()) {
      send_some();
    }
    if (unread_.find('\n') == std::string::npos) {
      read_for(std::min(left, tick_seconds));
    }
    runner_options_->on_tick();
  }
}

RunnerProcess::End RunnerClient::await_end() {
  for (WaitedTime waited(process_); waited.seconds() < runner_options_->timeout_seconds;) {
    const bool had_input = read_for(exit_poll_seconds);
    unread_.clear();
    if (const auto end = process_.end(); end && !had_input) {
      // A scheduler signals every process at once, and that is no crash.
      runner_options_->signals->throw_if_received();
      return *end;
    }
    runner_options_->on_tick();
  }
  return process_.end().value_or(RunnerProcess::End{.description = "hung"});
}

// Returns whether anything arrived.
bool RunnerClient::read_for(double seconds) {
  std::array<pollfd, 3> watched{{
      {.fd = socket_is_open_ ? process_.socket() : -1, .events = POLLIN},
      {.fd = output_is_open_ ? process_.output() : -1, .events = POLLIN},
      {.fd = runner_options_->signals->descriptor(), .events = POLLIN},
  }};
  const int ready =
      poll(watched.data(), watched.size(), static_cast<int>(std::ceil(seconds * 1e3)));
  if (ready < 0 && errno != EINTR) {
    checked(ready, "waiting for a runner");
  }
  runner_options_->signals->throw_if_received();
  if (watched[0].revents != 0) {
    socket_is_open_ = read_some(process_.socket(), unread_);
  }
  if (watched[1].revents != 0) {
    std::string text;
    output_is_open_ = read_some(process_.output(), text);
    runner_options_->on_output(text);
    recent_output_ += text;
    if (recent_output_.size() > quoted_output) {
      recent_output_.erase(0, recent_output_.size() - quoted_output);
      // The rest of a path that was cut could no longer be told from other words.
      recent_output_.erase(0, recent_output_.find_first_of(" \n") + 1);
    }
  }
  return ready > 0;
}

RunnerFailure RunnerClient::failure(std::string_view what_it_did) const {
  const std::string output = printable(trim(recent_output_));
  RunnerFailure failed{fmt::format("the {} runner {}{}{}", backend_, what_it_did,
                                   output.empty() ? "" : "; it last printed: ", output)};
  const auto first = runner_options_->written_at.find(backend_);
  failed.is_in_installation = first != runner_options_->written_at.end() &&
                              first->second != runner_options_->last_written(backend_);
  return failed;
}

}  // namespace gpubench
