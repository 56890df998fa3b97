#include "support/faulty_device.hpp"

#include <atomic>
#include <bit>
#include <map>
#include <thread>
#include <utility>

#include "base/size.hpp"

namespace gpubench::test {
namespace {

constexpr std::size_t end_bytes = 4 * kib;

struct FaultState {
  Fault fault{};
  std::optional<Command> only;
  std::atomic<bool> next_queues_are_the_checkers = false;
  // Operations are shifted from then on.
  std::atomic<bool> warm_up_is_over = false;
  std::atomic<int> waits_since_warm_up = 0;
};

// One command, which can be run in part.
struct Parts {
  Command command{};
  // Tells one destination from another.
  std::uintptr_t destination = 0;
  std::size_t bytes = 0;
  std::size_t element = 1;
  // Moves so many bytes from `start`, and lands them `shift` too far.
  std::function<void(std::size_t start, std::size_t bytes, std::size_t shift)> run;
  std::function<void()> flip_result = [] {};
  std::function<void()> flip_source = [] {};
};

class FaultyQueue final : public Queue {
 public:
  FaultyQueue(std::unique_ptr<Queue> inner, FaultState& state)
      : inner_(std::move(inner)),
        state_(&state),
        is_measured_(!state.next_queues_are_the_checkers) {}

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    spoil({.command = Command::upload,
           .destination = to.offset,
           .bytes = from.size(),
           .run =
               [to, from, this](std::size_t start, std::size_t bytes, std::size_t shift) {
                 inner_->upload(to.plus(start + shift), from.subspan(start, bytes));
               },
           .flip_result = flipper(to)});
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    spoil({.command = Command::download,
           .destination = std::bit_cast<std::uintptr_t>(to.data()),
           .bytes = to.size(),
           .run =
               [to, from, this](std::size_t start, std::size_t bytes, std::size_t shift) {
                 inner_->download(to.subspan(start + shift, bytes), from.plus(start));
               },
           .flip_result =
               [to, this] {
                 inner_->wait();
                 to[flipped_offset] ^= std::byte{1};
               }});
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t size) override {
    spoil({.command = Command::copy,
           .destination = to.offset,
           .bytes = size,
           .run =
               [to, from, this](std::size_t start, std::size_t bytes, std::size_t shift) {
                 inner_->copy(to.plus(start + shift), from.plus(start), bytes);
               },
           .flip_result = flipper(to),
           .flip_source = flipper(from)});
  }

  void launch(const Kernel& kernel) override {
    std::visit([this](const auto& which) { this->spoil(this->parts_of(which)); }, kernel);
  }

  void copy_each(const PieceCopy& list) override { spoil_list(list, &Queue::copy_each); }
  void copy_batch(const PieceCopy& list) override { spoil_list(list, &Queue::copy_batch); }

  void gather(const GatherKernel& kernel) override {
    spoil_pieces({kernel.to}, kernel.pieces, kernel.piece_bytes, [kernel, this](std::size_t count) {
      GatherKernel part = kernel;
      part.pieces = count;
      inner_->gather(part);
    });
    if (has(Fault::ignores_the_order)) {
      inner_->launch(CopyKernel{kernel.to, kernel.from, kernel.pieces * kernel.piece_bytes});
    }
  }

  void copy_rows(const RowCopy& rows) override {
    spoil_pieces(rows.to, rows.rows, rows.row_bytes, [rows, this](std::size_t count) {
      RowCopy part = rows;
      part.rows = count;
      part.row_bytes = has(Fault::copies_the_gaps) ? rows.pitch : rows.row_bytes;
      part.row_bytes += has(Fault::overruns_rows) ? 1 : 0;
      inner_->copy_rows(part);
    });
  }

  void fill(const PatternRange& range) override {
    if (state_->fault == Fault::has_no_checking_kernels) {
      throw Unsupported("no kernel for this card");
    }
    inner_->fill(range);
  }

  void compare(const PatternRange& range, DeviceBuffer& tally) override {
    PatternRange seen = range;
    seen.bytes = state_->fault == Fault::checker_sees_only_the_head ? end_bytes : range.bytes;
    if (state_->fault != Fault::checker_never_runs) {
      inner_->compare(seen, tally);
    }
  }

  // The host's queue then does its work before its calls return.
  void flush() override {}

  void wait() override {
    if (has(Fault::wakes_late)) {
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
    if (const auto last = std::exchange(held_back_, std::nullopt)) {
      last->run(0, last->bytes, 0);
      if (has(Fault::flips_a_bit_once) && state_->waits_since_warm_up == 3) {
        last->flip_result();
      }
    }
    inner_->wait();
    for (auto& [command, history] : histories_) {
      history.in_batch = 0;
    }
    if (has(Fault::reports_an_error)) {
      throw DeviceError("waiting: the device is on fire", 999);
    }
    if (has(Fault::runs_out_of_memory_midway) && state_->warm_up_is_over) {
      throw OutOfMemory("waiting: out of memory");
    }
    if (is_measured_ && state_->warm_up_is_over) {
      ++state_->waits_since_warm_up;
    }
  }

  double time_on_device(const std::function<void()>& enqueue) override {
    return inner_->time_on_device(enqueue);
  }

 private:
  struct History {
    std::uintptr_t first_destination = 0;
    std::size_t count = 0;
    std::size_t in_batch = 0;
    std::size_t on_other_threads = 0;
  };

  [[nodiscard]] bool has(Fault fault) const { return is_measured_ && state_->fault == fault; }

  std::function<void()> flipper(DeviceAddress start) {
    return [start, this] {
      std::array<std::byte, 1> byte{};
      inner_->download(byte, start.plus(flipped_offset));
      inner_->wait();
      byte[0] ^= std::byte{1};
      inner_->upload(start.plus(flipped_offset), byte);
      inner_->wait();
    };
  }

  // Any part of such a command is its first pieces.
  void spoil_pieces(const CopyEnd& to, std::size_t pieces, std::size_t piece_bytes,
                    const std::function<void(std::size_t count)>& run) {
    spoil({.command = Command::copy,
           .destination = to.is_on_host() ? std::bit_cast<std::uintptr_t>(to.on_host().data())
                                          : to.on_device().offset,
           .bytes = pieces * piece_bytes,
           .element = piece_bytes,
           .run = [=](std::size_t /*start*/, std::size_t bytes, std::size_t /*shift*/) {
             run(std::max<std::size_t>(1, bytes / piece_bytes));
           }});
  }

  void spoil_list(const PieceCopy& list, void (Queue::*call)(const PieceCopy&)) {
    std::vector places(list.places.begin(), list.places.end());
    if (has(Fault::swaps_two_pieces)) {
      std::swap(places.at(places.size() / 3), places.at(places.size() / 2));
    } else if (has(Fault::ignores_the_order)) {
      std::ranges::sort(places);
    }
    spoil_pieces(list.to, places.size(), list.piece_bytes,
                 [list, places, call, this](std::size_t count) {
                   PieceCopy part = list;
                   part.places = std::span{places}.first(count);
                   (*inner_.*call)(part);
                 });
  }

  template <class Which>
  Parts parts_of(const Which& kernel) {
    Parts parts{.command = Command::kernel};
    parts.run = [kernel, this](std::size_t start, std::size_t bytes, std::size_t /*shift*/) {
      inner_->launch(part_of(kernel, start, bytes));
    };
    if constexpr (std::is_same_v<Which, SquareKernel>) {
      parts.element = element_bytes(kernel.type);
      parts.bytes = kernel.elements * parts.element;
      parts.destination = kernel.out.offset;
      parts.flip_result = flipper(kernel.out);
    } else if constexpr (std::is_same_v<Which, ChaseKernel>) {
      parts.bytes = kernel.steps;
    } else if constexpr (std::is_same_v<Which, ReadKernel>) {
      parts.bytes = kernel.bytes;
    } else if constexpr (!std::is_same_v<Which, EmptyKernel>) {
      parts.bytes = kernel.bytes;
      parts.destination = kernel.to.offset;
    }
    return parts;
  }

  template <class Which>
  static Which part_of(Which kernel, [[maybe_unused]] std::size_t start,
                       [[maybe_unused]] std::size_t bytes) {
    if constexpr (std::is_same_v<Which, SquareKernel>) {
      kernel.out.offset += start;
      kernel.in.offset += start;
      kernel.elements = bytes / element_bytes(kernel.type);
    } else if constexpr (std::is_same_v<Which, CopyKernel>) {
      kernel.to.offset += start;
      kernel.from.offset += start;
      kernel.bytes = bytes;
    } else if constexpr (std::is_same_v<Which, WriteKernel>) {
      kernel.to.offset += start;
      kernel.first += static_cast<std::uint32_t>(start / 4) * kernel.step;
      kernel.bytes = bytes;
    } else if constexpr (std::is_same_v<Which, ReadKernel>) {
      kernel.bytes = bytes;
    } else if constexpr (std::is_same_v<Which, ChaseKernel>) {
      kernel.steps = bytes;
    }
    return kernel;
  }

  [[nodiscard]] bool drops(const History& history) const {
    return (has(Fault::drops_every_second) && history.count % 2 == 0) ||
           (has(Fault::drops_every_tenth) && history.count % 10 == 0) ||
           (has(Fault::drops_all_but_the_first) && history.in_batch > 1) ||
           (has(Fault::stops_on_its_own_thread) && history.on_other_threads > 1 &&
            std::this_thread::get_id() != maker_) ||
           (has(Fault::stops_after_warm_up) && state_->warm_up_is_over) ||
           (has(Fault::stops_midway) && state_->waits_since_warm_up >= 3);
  }

  const History& note(const Parts& parts) {
    History& history = histories_.try_emplace(parts.command, parts.destination).first->second;
    ++history.count;
    ++history.in_batch;
    history.on_other_threads += std::this_thread::get_id() == maker_ ? 0 : 1;
    if (is_measured_ && parts.destination != history.first_destination &&
        !state_->warm_up_is_over.exchange(true) && has(Fault::source_decays)) {
      parts.flip_source();
    }
    return history;
  }

  static void run_head(const Parts& parts) {
    parts.run(0, std::min(end_bytes, parts.bytes / 2), 0);
  }

  static void run_tail(const Parts& parts) {
    const std::size_t start = (parts.bytes - std::min(end_bytes, parts.bytes / 2)) / 16 * 16;
    parts.run(start, parts.bytes - start, 0);
  }

  void spoil(const Parts& parts) {
    const History& history = note(parts);
    if (state_->fault == Fault::all_writes_stop && parts.command == Command::upload &&
        state_->warm_up_is_over) {
      return;
    }
    // What is so small is a sum or a count, and not the case's data.
    const bool is_value = parts.command != Command::kernel && parts.bytes <= 16;
    const bool is_most = history.count % 10 != 1;
    if (!is_measured_ || is_value || state_->only.value_or(parts.command) != parts.command) {
      parts.run(0, parts.bytes, 0);
    } else if (has(Fault::drops_tail) || has(Fault::lands_shifted)) {
      parts.run(0, parts.bytes - parts.element, has(Fault::lands_shifted) ? parts.element : 0);
    } else if (has(Fault::mostly_moves_the_head) && is_most) {
      run_head(parts);
    } else if (has(Fault::mostly_moves_the_tail) && is_most) {
      run_tail(parts);
    } else if (has(Fault::leaves_out_what_is_overwritten) || has(Fault::cuts_tails_but_the_last) ||
               has(Fault::cuts_heads_but_the_last) || has(Fault::flips_a_bit_once)) {
      hold_back(parts);
    } else if (!drops(history)) {
      parts.run(0, parts.bytes, 0);
      if (has(Fault::flips_a_bit)) {
        parts.flip_result();
      }
    }
  }

  // Until it is known whether it is the last of its batch.
  void hold_back(const Parts& parts) {
    const auto earlier = std::exchange(held_back_, parts);
    if (earlier && has(Fault::flips_a_bit_once)) {
      earlier->run(0, earlier->bytes, 0);
    } else if (earlier) {
      if (!has(Fault::cuts_heads_but_the_last)) {
        run_head(*earlier);
      }
      if (!has(Fault::cuts_tails_but_the_last)) {
        run_tail(*earlier);
      }
    }
  }

  std::unique_ptr<Queue> inner_;
  FaultState* state_;
  bool is_measured_;
  std::map<Command, History> histories_;
  std::optional<Parts> held_back_;
  std::thread::id maker_ = std::this_thread::get_id();
};

// The checker makes its queues right after its tally, or after its chunks, which alone are in huge
// pages.
class FaultyDevice final : public Device {
 public:
  FaultyDevice(std::unique_ptr<Device> inner, Fault fault, std::optional<Command> only)
      : inner_(std::move(inner)), state_{.fault = fault, .only = only} {}

  Capabilities capabilities() override {
    Capabilities can = inner_->capabilities();
    can.benchmarks.insert({Benchmark::p2p, Benchmark::p2p_duplex});
    can.methods.insert(Method::kernel_write);
    can.memories.insert(Memory::huge_pages);
    if (state_.fault != Fault::cannot_reach_peers) {
      can.features.insert(Feature::kernel_on_peer_memory);
    }
    if (state_.fault == Fault::poses_as_gpu ||
        state_.fault == Fault::leaves_out_what_is_overwritten) {
      can.features.erase(Feature::uses_host_cpus);
    }
    return can;
  }

  MemoryLimits memory_limits() override {
    return state_.fault == Fault::poses_as_gpu ? MemoryLimits{} : inner_->memory_limits();
  }

  std::unique_ptr<HostBuffer> allocate_host(Memory kind, std::size_t bytes) override {
    state_.next_queues_are_the_checkers = kind == Memory::huge_pages;
    return inner_->allocate_host(kind == Memory::huge_pages ? Memory::pinned : kind, bytes);
  }

  std::unique_ptr<DeviceBuffer> allocate_device(std::size_t bytes) override {
    state_.next_queues_are_the_checkers = bytes == sizeof(patterns::Tally);
    return inner_->allocate_device(bytes);
  }

  std::unique_ptr<DeviceBuffer> map_host(HostBuffer& buffer) override {
    return inner_->map_host(buffer);
  }

  std::unique_ptr<Queue> make_queue(Clock clock) override {
    return std::make_unique<FaultyQueue>(inner_->make_queue(clock), state_);
  }

 private:
  std::unique_ptr<Device> inner_;
  FaultState state_;
};

}  // namespace

std::unique_ptr<Device> with_fault(std::unique_ptr<Device> device, Fault fault,
                                   std::optional<Command> only) {
  return std::make_unique<FaultyDevice>(std::move(device), fault, only);
}

}  // namespace gpubench::test
