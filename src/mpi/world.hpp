#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/resource.hpp"

namespace gpubench::mpi {

// MPI, from its start to its end. Every wait sleeps, since MPI's own would spin on a CPU beside a
// measurement. Each call throws std::runtime_error if MPI fails.
class World : public Resource {
 public:
  enum class Tag : std::uint8_t { state, report };
  static constexpr int anyone = -1;

  World();
  ~World() override;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // Ends the whole job, for an error after which the other ranks would wait for ever.
  void abort() const;

  void send(int to, Tag tag, const std::string& text) const;
  [[nodiscard]] std::string receive(int from, Tag tag) const;

  // Every rank must call these.
  void barrier() const;
  [[nodiscard]] std::string text_of_rank_0(std::string own) const;
  [[nodiscard]] std::vector<std::string> texts_of_all(const std::string& own) const;

 private:
  // MPI's handle of all ranks, in the form that needs no header of its own.
  int communicator_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace gpubench::mpi
