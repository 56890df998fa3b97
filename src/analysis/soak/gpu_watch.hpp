#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "model/discovery.hpp"
#include "model/soak.hpp"

namespace gpubench {

// When a lap began.
struct Moment {
  std::time_t time = 0;
  double seconds = 0;
};

// Holds one rate against what it was at first. docs/soak.md has the rules.
class RateWatch {
 public:
  explicit RateWatch(Load load) : load_(load) {}

  // The events lack their device.
  std::vector<SoakEvent> add(const LapRate& rate, Moment moment);

 private:
  struct Sample {
    // Of what the load had at first.
    double share = 0;
    Moment moment;
  };

  [[nodiscard]] std::optional<SoakEvent> find_sag() const;

  Load load_;
  std::optional<double> start_seconds_;
  std::vector<double> first_rates_;
  std::vector<double> first_own_rates_;
  std::deque<Sample> latest_;
  std::optional<double> usual_wait_seconds_;
};

// Finds what goes wrong with one GPU, lap by lap. It keeps no more than the last minute.
class GpuWatch {
 public:
  // `device` has the facts from before this lap. It returns an event for as long as its cause
  // lasts.
  std::vector<SoakEvent> watch_state(const DeviceInfo& device, const Facts& reading, Moment moment);
  // `are_links_shared` says that another process is on some GPU of the node.
  std::vector<SoakEvent> watch_rates(const GpuLap& lap, bool are_links_shared, Moment moment);
  // For when other work runs beside it than before, which changes its share of the links.
  void forget_rates();

  // The last reading, as it is to go into the facts of the card.
  [[nodiscard]] Facts lasting(Facts reading) const;
  // Whether most laps gave no rate that could be judged.
  [[nodiscard]] bool is_mostly_unjudged() const { return 2 * judged_laps_ < laps_; }

 private:
  std::vector<SoakEvent> watch_errors(const DeviceInfo& device, Facts reading, Moment moment);
  std::optional<SoakEvent> watch_clocks(const DeviceInfo& device, Facts reading, Moment moment);
  std::optional<SoakEvent> watch_link(const Facts& best, const Facts& reading, Moment moment);

  std::map<Load, RateWatch> rates_;
  std::deque<std::pair<double, ErrorCounts>> last_minute_;
  std::optional<Moment> slowed_since_;
  std::optional<double> last_slowed_seconds_;
  bool has_slowdown_repeated_ = false;
  std::deque<std::optional<unsigned>> clocks_mhz_;
  Moment weak_since_;
  unsigned weak_laps_ = 0;
  std::size_t laps_ = 0;
  std::size_t judged_laps_ = 0;
};

}  // namespace gpubench
