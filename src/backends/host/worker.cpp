#include "backends/host/worker.hpp"

#include <utility>

namespace gpubench {

void Worker::post(std::function<void()> task) {
  const std::scoped_lock lock(state_);
  tasks_.push_back(std::move(task));
  changed_.notify_all();
}

void Worker::wait() {
  std::unique_lock lock(state_);
  changed_.wait(lock, [&] { return tasks_.empty(); });
  if (error_) {
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void Worker::serve(const std::stop_token& stop) {
  std::unique_lock lock(state_);
  while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
    const std::function<void()> task = std::move(tasks_.front());
    lock.unlock();
    try {
      task();
      lock.lock();
    } catch (...) {
      lock.lock();
      error_ = std::current_exception();
    }
    tasks_.pop_front();
    if (tasks_.empty()) {
      changed_.notify_all();
    }
  }
}

}  // namespace gpubench
