#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <optional>

#include "device/thread_pool.hpp"
#include "measure/host.hpp"
#include "measure/load/lanes.hpp"
#include "model/lap.hpp"

namespace gpubench {

// Runs the laps of a soak: the memory, the link to the host and the links to the peers of every
// GPU, all at once. After a lap with a failure it is of no further use; after a hang, its
// destructor does not return.
class NodeLoad : public Resource {
 public:
  // Reads a device's NVLinks, and its errors since the last call. No lane touches what it uses.
  using ReadErrors = std::function<Facts(std::size_t device)>;

  // A lane that is so long overdue at the end of a lap is taken to hang.
  static constexpr double usual_hang_seconds = 10;

  NodeLoad(Backend& backend, Host& host, ReadErrors read_errors,
           double hang_seconds = usual_hang_seconds)
      : backend_(&backend),
        host_(&host),
        read_errors_(std::move(read_errors)),
        hang_seconds_(hang_seconds) {}

  ~NodeLoad() override { is_reading_ = false; }

  // The first also claims the buffers. Whatever goes wrong is a failure in the result.
  Lap run(const LapJob& job);

 private:
  // A lane, and what its thread has to say of the lap.
  struct Task {
    std::size_t place = 0;
    Load load{};
    std::unique_ptr<LoadLane> lane;
    std::vector<std::size_t> peers;
    double seconds = 0;
    LapRate rate;
    bool is_starved = false;
    std::exception_ptr error;
    // Set last: until then the rest is the thread's alone.
    std::atomic<bool> has_ended = false;
  };

  using ForGpus = std::function<void(const std::function<void(std::size_t place)>&)>;

  void set_up(const LapJob& job, Lap& lap);
  void open_devices(const LapJob& job, const ForGpus& for_gpus);
  void add_tasks(const LapJob& job, const ForGpus& for_gpus);
  void add_task(std::size_t place, Load load, std::unique_ptr<LoadLane> lane,
                std::span<const LoadedGpu> peers = {});
  void drive(Task& task, std::size_t device, double seconds);
  bool await_lanes(double seconds);
  void note_rates(Lap& lap) const;
  static LapFailure failure_of(const Task& task, bool is_at_rest);

  Backend* backend_;
  Host* host_;
  ReadErrors read_errors_;
  double hang_seconds_;
  DeviceGroup group_;
  std::deque<Checker> checkers_;
  std::vector<LoadedGpu> gpus_;
  std::vector<std::uint64_t> walked_bytes_;
  std::deque<Task> tasks_;
  std::atomic<bool> is_reading_ = false;
  // The same threads serve every lap, so that nothing grows with their number.
  std::optional<ThreadPool> threads_;
  std::future<void> lanes_;
};

}  // namespace gpubench
