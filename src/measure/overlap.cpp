#include "measure/overlap.hpp"

#include <atomic>
#include <mutex>

#include "base/statistics.hpp"
#include "device/thread_pool.hpp"

namespace gpubench {
namespace {

constexpr int most_windows = 8;

// From the end of a lane's batch to the end of its next.
struct Span {
  double start = 0;
  double end = 0;
};

struct TimedBatch {
  Span span;
  BatchTime time;
};

// One run of all lanes side by side.
class Window {
 public:
  Window(std::size_t lanes, Host& host, double warm_up_seconds, Pace pace)
      : host_(&host), warm_up_seconds_(warm_up_seconds), pace_(pace), batches_(lanes) {}

  void run(Lane& lane, std::size_t index) {
    lane.enter();
    ++running_;
    CpuWatch watch(*host_);
    const double start = host_->now();
    Progress progress;
    // Untimed at first, and at least once, so that the last lane to arrive has work under way.
    for (Span span{.end = start}; !is_over_;) {
      const auto time = progress.is_warm ? lane.time_batch() : std::nullopt;
      if (!time) {
        lane.run_untimed();
      }
      const auto starvation = watch.lap().starvation(lane.cpu_use());
      span = {.start = span.end, .end = host_->now()};
      if (starvation) {
        note_starvation(*starvation, span, progress);
      } else if (time && !is_over_) {
        batches_[index].push_back({.span = span, .time = *time});
        progress.samples.push_back(time->measured);
        progress.seconds += std::max(span.end - span.start, pace_.batch_seconds);
      }
      const bool has_run_out = progress.is_warm && !time;
      if (!progress.has_enough &&
          (has_run_out || are_enough(progress.samples, progress.seconds, pace_))) {
        progress.has_enough = true;
        if (++satisfied_ == batches_.size()) {
          end();
        }
      }
      progress.is_warm |= running_ == batches_.size() && span.end - start >= warm_up_seconds_;
    }
  }

  void end() { is_over_ = true; }

  // While one lane was starved, the others had the link to themselves.
  [[nodiscard]] std::vector<TimedBatch> valid_batches(std::size_t index) const {
    std::vector<TimedBatch> valid = batches_[index];
    std::erase_if(valid, [&](const TimedBatch& batch) {
      return std::ranges::any_of(starved_spans_, [&](const Span& starved) {
        return starved.start < batch.span.end && batch.span.start < starved.end;
      });
    });
    return valid;
  }

  [[nodiscard]] std::optional<Starvation> starvation() const { return starvation_; }
  [[nodiscard]] bool is_hopeless() const { return is_hopeless_; }

 private:
  struct Progress {
    bool is_warm = false;
    bool has_enough = false;
    Samples samples;
    double seconds = 0;
    std::size_t starved_batches = 0;
    double seconds_lost = 0;
  };

  void note_starvation(Starvation cause, Span span, Progress& progress) {
    const std::scoped_lock lock(guard_);
    starvation_ = cause;
    starved_spans_.push_back(span);
    progress.seconds_lost += span.end - span.start;
    if (is_starved_for_good(++progress.starved_batches, progress.seconds_lost)) {
      is_hopeless_ = true;
      end();
    }
  }

  Host* host_;
  double warm_up_seconds_;
  Pace pace_;
  std::vector<std::vector<TimedBatch>> batches_;
  std::atomic<std::size_t> running_ = 0;
  std::atomic<std::size_t> satisfied_ = 0;
  std::atomic<bool> is_over_ = false;
  std::mutex guard_;
  bool is_hopeless_ = false;
  std::vector<Span> starved_spans_;
  std::optional<Starvation> starvation_;
};

// Gathers the lanes' batches from one window after another.
class Overlap {
 public:
  Overlap(std::span<Lane* const> lanes, const ForLanes& for_lanes)
      : lanes_(lanes), for_lanes_(&for_lanes), results_(lanes.size()), batches_(lanes.size()) {}

  void run(Window& window) {
    (*for_lanes_)([&](std::size_t i) { attempt(i, [&] { lanes_[i]->poison(); }); });
    if (has_failed()) {
      return;
    }
    ThreadPool(static_cast<unsigned>(lanes_.size())).run(lanes_.size(), [&](std::size_t i) {
      if (!attempt(i, [&] { window.run(*lanes_[i], i); })) {
        window.end();
      }
    });
    if (has_failed()) {
      return;
    }
    (*for_lanes_)([&](std::size_t i) { attempt(i, [&] { lanes_[i]->check(); }); });
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      std::ranges::copy(window.valid_batches(i), std::back_inserter(batches_[i]));
    }
  }

  [[nodiscard]] bool has_failed() const {
    return std::ranges::any_of(results_, [](const LaneResult& each) { return bool{each.error}; });
  }

  [[nodiscard]] bool has_enough() const {
    return std::ranges::all_of(batches_,
                               [](const auto& each) { return each.size() >= fewest_samples; });
  }

  std::vector<LaneResult> conclude(Starvation likely_cause) && {
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      if (has_enough() && !results_[i].error) {
        attempt(i, [&] { conclude_lane(i); });
      }
    }
    if (!has_enough() && !has_failed()) {
      for (LaneResult& result : results_) {
        result.error = std::make_exception_ptr(Starved(likely_cause));
      }
    }
    return std::move(results_);
  }

 private:
  bool attempt(std::size_t lane, const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (...) {
      results_[lane].error = std::current_exception();
      return false;
    }
  }

  void conclude_lane(std::size_t lane) {
    const auto operations = static_cast<double>(lanes_[lane]->operations());
    LaneResult& result = results_[lane];
    std::vector<double> walls;
    double seconds = 0;
    for (const TimedBatch& batch : batches_[lane]) {
      result.samples.push_back(batch.time.measured / operations);
      walls.push_back(batch.time.wall / operations);
      seconds += batch.span.end - batch.span.start;
    }
    result.operations_per_second = static_cast<double>(walls.size()) * operations / seconds;
    lanes_[lane]->enter();
    lanes_[lane]->hold_against_singles(median(walls));
  }

  std::span<Lane* const> lanes_;
  const ForLanes* for_lanes_;
  std::vector<LaneResult> results_;
  std::vector<std::vector<TimedBatch>> batches_;
};

}  // namespace

std::vector<LaneResult> sample_together(std::span<Lane* const> lanes, const ForLanes& for_lanes,
                                        Host& host, double warm_up_seconds, Pace pace) {
  Overlap overlap(lanes, for_lanes);
  Starvation cause = Starvation::crowded_out;
  for (int turn = 0; turn < most_windows && !overlap.has_enough() && !overlap.has_failed();
       ++turn) {
    Window window(lanes.size(), host, warm_up_seconds, pace);
    overlap.run(window);
    cause = window.starvation().value_or(cause);
    if (window.is_hopeless()) {
      break;
    }
  }
  return std::move(overlap).conclude(cause);
}

}  // namespace gpubench
