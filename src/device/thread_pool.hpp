#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gpubench {

// Threads that share out a range of bytes. They sleep in between, so an idle pool does not disturb
// a measurement.
class ThreadPool {
 public:
  using SliceWork = std::function<void(std::size_t begin, std::size_t end)>;

  // The calling thread counts as one.
  explicit ThreadPool(unsigned threads);

  // Cuts [0, bytes) into at most one slice a thread, each starting on a multiple of 4096, and
  // returns when all are done. `work` must not throw.
  void for_slices(std::size_t bytes, const SliceWork& work);

 private:
  struct Job {
    const SliceWork* work = nullptr;
    std::size_t bytes = 0;
    std::size_t slices = 0;

    void run(std::size_t slice) const;
  };

  void serve(const std::stop_token& stop, std::size_t slice);

  std::mutex one_caller_;
  std::mutex state_;
  std::condition_variable_any job_posted_;
  std::condition_variable job_done_;
  Job job_;
  std::size_t jobs_posted_ = 0;
  std::size_t slices_running_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace gpubench
