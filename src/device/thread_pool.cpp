#include "device/thread_pool.hpp"

#include <algorithm>

#include "core/size.hpp"

namespace gpubench {
namespace {

constexpr std::size_t page_bytes = 4096;
// Less than this is done sooner than another thread wakes.
constexpr std::size_t smallest_slice = 512 * kib;

}  // namespace

ThreadPool::ThreadPool(unsigned threads) {
  for (std::size_t slice = 1; slice < threads; ++slice) {
    helpers_.emplace_back([this, slice](const std::stop_token& stop) { serve(stop, slice); });
  }
}

void ThreadPool::Job::run(std::size_t slice) const {
  const auto start_of = [&](std::size_t index) {
    return index == slices ? bytes : bytes / page_bytes * index / slices * page_bytes;
  };
  (*work)(start_of(slice), start_of(slice + 1));
}

void ThreadPool::for_slices(std::size_t bytes, const SliceWork& work) {
  const std::size_t slices = std::min(bytes / smallest_slice, helpers_.size() + 1);
  if (slices <= 1) {
    work(0, bytes);
    return;
  }
  const std::scoped_lock turn(one_caller_);
  const Job job{.work = &work, .bytes = bytes, .slices = slices};
  {
    const std::scoped_lock lock(state_);
    job_ = job;
    ++jobs_posted_;
    slices_running_ = slices - 1;
  }
  job_posted_.notify_all();
  job.run(0);
  std::unique_lock lock(state_);
  job_done_.wait(lock, [&] { return slices_running_ == 0; });
}

void ThreadPool::serve(const std::stop_token& stop, std::size_t slice) {
  std::size_t jobs_seen = 0;
  std::unique_lock lock(state_);
  while (job_posted_.wait(lock, stop, [&] { return jobs_posted_ != jobs_seen; })) {
    jobs_seen = jobs_posted_;
    const Job job = job_;
    if (slice >= job.slices) {
      continue;
    }
    lock.unlock();
    job.run(slice);
    lock.lock();
    if (--slices_running_ == 0) {
      job_done_.notify_one();
    }
  }
}

}  // namespace gpubench
