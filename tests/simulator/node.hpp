#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "simulator/memory.hpp"
#include "simulator/timing.hpp"

namespace gpubench::simulator {

// Returns the error that it leaves in its context, if any. With cudaErrorNotReady it waits for
// another rank, and is called again.
using Work = std::function<cudaError_t()>;

// Work runs as late as CUDA may run it: when somebody waits. So a missing wait meets wrong data.
struct WorkQueue {
  CUcontext context = nullptr;
  std::deque<Work> pending;
  bool is_running = false;
  // On the clock of the thread that has queued the work; 0 after a wait.
  double busy_until = 0;
};

}  // namespace gpubench::simulator

// What CUDA's handles point to.
// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st {
  std::size_t gpu = 0;
  bool is_primary = false;
  bool is_alive = true;
  // The one that was current when it was made.
  CUcontext below = nullptr;
  cudaError_t sticky_error = cudaSuccess;
  // The GPUs whose memory it may reach.
  std::set<std::size_t> peers;
  // Of all streams that wait for each other: the default ones, and those that block.
  std::shared_ptr<gpubench::simulator::WorkQueue> default_queue;
};

struct CUgraph_st {
  std::vector<gpubench::simulator::Work> steps;
};

struct CUstream_st {
  std::shared_ptr<gpubench::simulator::WorkQueue> queue;
  std::unique_ptr<CUgraph_st> capture;
};

struct CUevent_st {
  CUcontext context = nullptr;
  bool has_timing = false;
  // Where it was recorded, if it was.
  std::shared_ptr<gpubench::simulator::WorkQueue> queue;
  double seconds = 0;
  std::shared_ptr<bool> is_reached;
};
// NOLINTEND(readability-identifier-naming)

namespace gpubench::simulator {

// Ends a call of the API with that status.
struct Refusal : std::exception {
  explicit Refusal(cudaError_t error) : status(error) {}
  cudaError_t status;
};

inline void require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!holds) {
    throw Refusal(otherwise);
  }
}

// What CUDA keeps for each thread, and the thread's own virtual time.
struct ThreadState {
  CUcontext context = nullptr;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  double seconds = 0;
  // The thread's work on one route takes turns, whichever streams have it.
  std::map<Route, double> routes_busy_until;
  // Where the memory goes that it pins.
  unsigned numa_node = 0;
};
ThreadState& this_thread();

template <class Object>
class Handles {
 public:
  Object* add(std::unique_ptr<Object> object) {
    std::unique_ptr<Object>& owner = objects[object.get()];
    owner = std::move(object);
    return owner.get();
  }
  Object& at(Object* handle) const {
    require(objects.contains(handle), cudaErrorInvalidResourceHandle);
    return *handle;
  }
  void remove(Object* handle) { objects.erase(&at(handle)); }

  std::map<Object*, std::unique_ptr<Object>> objects;
};

// The state of the simulated machine in one process. Its members throw Refusal, and need `guard`.
class Node : public Resource {
 public:
  explicit Node(Machine description);

  // The GPU that CUDA gives that number.
  [[nodiscard]] std::size_t gpu_of(int ordinal) const;
  [[nodiscard]] int ordinal_of(std::size_t gpu) const;

  CUctx_st& make_context(std::size_t gpu);
  // Not yet alive if it has not been used, or has been reset.
  CUctx_st& primary_context(std::size_t gpu) { return contexts_.at(gpu); }
  [[nodiscard]] bool has_context_on(std::size_t gpu) const {
    return std::ranges::any_of(
        contexts_, [&](const CUctx_st& each) { return each.gpu == gpu && each.is_alive; });
  }
  // As the runtime finds it: a thread without one gets the first GPU's. It must have no error.
  CUctx_st& context();
  void destroy(CUctx_st& context);

  // Null and the other special handles are the current context's default stream.
  CUstream_st& stream(cudaStream_t handle);
  // Each throws the context's error, if it has one by then.
  void wait_for(std::shared_ptr<WorkQueue> queue);
  void wait_for(CUctx_st& context);
  // Runs every stream's work as far as it can go, since one stream may wait for another.
  void run_all_streams();
  // During a capture, other calls must not wait or allocate.
  void require_no_capture() const;

  // It changes only between the laps of a soak, and when a GPU has had its stall.
  Machine machine;
  // Places in the machine's list, by CUDA's numbers.
  const std::vector<std::size_t> visible_gpus;
  const std::uint64_t host_number;
  Timing timing{machine};
  AddressSpace memory;
  Handles<CUstream_st> streams;
  Handles<CUevent_st> events;
  Handles<CUgraph_st> graphs;
  // The large operations that each GPU has taken part in, from which its faults make errors.
  std::map<std::size_t, unsigned> operations_by_gpu;
  // The large copies into each GPU that flips a bit rarely.
  std::map<std::size_t, unsigned> copies_by_gpu;
  // Those whose Xid events are awaited.
  std::set<std::size_t> watched_gpus;
  // The size of each range of pageable memory that has been advised to stay there.
  std::map<Address, std::size_t> pages_kept_on_host;
  std::mutex guard;

 private:
  // False if some work is not ready.
  bool run(WorkQueue& queue);

  // The primary ones first. None is removed, so that a stale handle is refused.
  std::deque<CUctx_st> contexts_;
  std::map<const CUctx_st*, CUstream_st> default_streams_;
  std::condition_variable_any work_done_;
};

// Keeps the stream and the route busy for so long. It needs the node's guard.
void enqueue(CUstream_st& stream, const Route& route, double seconds, Work work);

// The process's node is the one that machine_variable describes, or else hgx-h100.
Node& node();
// For a test in which no other thread uses the node.
void install(Machine machine);

// One call of an API. Since CUDA 10.1, an error has the same number in driver and runtime.
template <class Status = cudaError_t, class Call>
Status answer(const Call& call) {
  try {
    const std::scoped_lock lock(node().guard);
    call(node());
    return Status{};
  } catch (const Refusal& refusal) {
    return static_cast<Status>(refusal.status);
  }
}

}  // namespace gpubench::simulator
