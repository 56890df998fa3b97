#include "device/thread_pool.hpp"

#include <algorithm>
#include <utility>

#include "base/size.hpp"

namespace gpubench {
namespace {

constexpr std::size_t page_bytes = 4096;
// Less than this is done about as soon as another thread wakes.
constexpr std::size_t smallest_slice = mib;

}  // namespace

void ThreadPool::run(std::size_t threads, const Work& work) {
  threads_used_ = static_cast<unsigned>(threads);
  if (threads == 1) {
    work(0);
    return;
  }
  std::unique_lock lock(state_);
  while (helpers_.size() + 1 < threads) {
    helpers_.emplace_back([this, thread = helpers_.size() + 1, seen = jobs_posted_](
                              const std::stop_token& stop) { serve(stop, thread, seen); });
  }
  work_ = &work;
  threads_wanted_ = threads_running_ = threads;
  ++jobs_posted_;
  job_posted_.notify_all();
  do_share(0, lock);
  job_done_.wait(lock, [&] { return threads_running_ == 0; });
  if (error_) {
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void ThreadPool::for_slices(std::size_t bytes, const SliceWork& work) {
  for_slices(std::clamp<std::size_t>(bytes / smallest_slice, 1, size_), bytes, work);
}

void ThreadPool::for_slices(std::size_t slices, std::size_t bytes, const SliceWork& work) {
  if (slices == 1) {
    threads_used_ = 1;
    work(0, bytes);
    return;
  }
  const auto start_of = [&](std::size_t slice) {
    return slice == slices ? bytes : bytes / page_bytes * slice / slices * page_bytes;
  };
  run(slices, [&](std::size_t slice) { work(start_of(slice), start_of(slice + 1)); });
}

void ThreadPool::serve(const std::stop_token& stop, std::size_t thread, std::size_t jobs_seen) {
  std::unique_lock lock(state_);
  while (job_posted_.wait(lock, stop, [&] { return jobs_posted_ != jobs_seen; })) {
    jobs_seen = jobs_posted_;
    if (thread < threads_wanted_) {
      do_share(thread, lock);
    }
  }
}

void ThreadPool::do_share(std::size_t thread, std::unique_lock<std::mutex>& lock) {
  std::exception_ptr error;
  lock.unlock();
  try {
    (*work_)(thread);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  error_ = error_ ? error_ : std::move(error);
  if (--threads_running_ == 0) {
    job_done_.notify_one();
  }
}

}  // namespace gpubench
