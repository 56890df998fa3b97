#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace gpubench {

// A thread that does tasks in order. The destructor waits for them.
class Worker {
 public:
  void post(std::function<void()> task);
  // Throws what a task threw.
  void wait();

 private:
  void serve(const std::stop_token& stop);

  std::mutex state_;
  std::condition_variable_any changed_;
  // The front one is running.
  std::deque<std::function<void()>> tasks_;
  std::exception_ptr error_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace gpubench
