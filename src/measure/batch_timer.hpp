#pragma once

#include <limits>

#include "measure/proof.hpp"
#include "measure/sampling.hpp"

namespace gpubench {

// Runs and times batches of one operation, and lets no time through that is not proven. Throws
// WrongData.
class BatchTimer {
 public:
  BatchTimer(const Case& work, const Operation& operation, std::size_t slot_count, Host& host,
             CpuUse cpu_use);

  // For warming up.
  BatchTime run_unproven(std::size_t operations);
  // Poisons before the batch and checks after it, both outside its time.
  BatchTime sample(std::size_t operations);
  // All the data of the last sample's last operation.
  void verify() const { proof_.check_fully("after the timed samples"); }

  // For a batch among others that are checked together: the caller poisons and checks.
  Proof& proof() { return proof_; }
  BatchTime run(const Batch& batch);
  // For such batches, afterwards.
  void hold_against_singles(double wall_per_operation);

  [[nodiscard]] CpuUse cpu_use() const { return cpu_use_; }

 private:
  BatchTime run_proven(std::size_t operations, TimeSpent& spent);
  [[nodiscard]] bool is_plausible(double wall_per_operation) const;
  TimeSpent time_a_single();
  // Of a collective, these are the same in all its processes: it starts in all at once, and takes
  // as long as in the slowest.
  [[nodiscard]] double common_start() const;
  [[nodiscard]] double seconds_since(double start) const;
  [[nodiscard]] std::optional<Starvation> starvation_in(const TimeSpent& spent) const;
  [[noreturn]] void refuse(double wall_per_operation) const;

  Wait wait_;
  Clock clock_;
  const Operation* operation_;
  Host* host_;
  CpuUse cpu_use_;
  // What a single operation is allowed for starting and waiting.
  double start_seconds_;
  Proof proof_;
  // The best time of one fully checked operation, less what any call to the device costs.
  double single_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace gpubench
