#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gpubench {

// Threads for one caller at a time. They start when first needed, with that caller's CPUs and NUMA
// policy, and sleep in between, so an idle pool does not disturb a measurement.
class ThreadPool {
 public:
  using Work = std::function<void(std::size_t thread)>;
  using SliceWork = std::function<void(std::size_t begin, std::size_t end)>;

  // The calling thread counts as one.
  explicit ThreadPool(unsigned threads) : size_(threads) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  // Calls `work` on so many threads, from 1 to size(). When all are done, throws what one threw.
  void run(std::size_t threads, const Work& work);

  // Cuts [0, bytes) into at most one slice a thread, each starting on a multiple of 4096.
  void for_slices(std::size_t bytes, const SliceWork& work);
  // The same on just so many threads, however small their slices.
  void for_slices(std::size_t slices, std::size_t bytes, const SliceWork& work);

  // Those of the last call; 0 before the first.
  [[nodiscard]] unsigned threads_used() const { return threads_used_; }

  // Ends the threads, until they are needed again.
  void stop() { helpers_.clear(); }

 private:
  void serve(const std::stop_token& stop, std::size_t thread, std::size_t jobs_seen);
  void do_share(std::size_t thread, std::unique_lock<std::mutex>& lock);

  std::size_t size_;
  unsigned threads_used_ = 0;
  std::mutex state_;
  std::condition_variable_any job_posted_;
  std::condition_variable job_done_;
  const Work* work_ = nullptr;
  std::size_t threads_wanted_ = 0;
  std::size_t threads_running_ = 0;
  std::size_t jobs_posted_ = 0;
  std::exception_ptr error_;
  std::vector<std::jthread> helpers_;
};

}  // namespace gpubench
