#include "measure/proof.hpp"

#include <fmt/format.h>

#include <limits>
#include <mutex>
#include <set>

namespace gpubench {
namespace {

using End = Slots::End;

// Where the operations from one end leave their strips.
struct Strips {
  Strips(const Region& destination, SlotRange range, End end, std::size_t slot_stride)
      : stride(slot_stride),
        bytes(std::min(stride, destination.bytes)),
        position(end == End::low ? 0 : destination.bytes - bytes),
        area(destination.part((range.first * stride) + position,
                              ((range.count - 1) * stride) + bytes)) {}

  // Of a chunk that starts `at` bytes into the area, and may hold only part of a strip: gives each
  // part with its strip's number, and with its position in an operation's data.
  void for_parts_in(std::span<const std::byte> chunk, std::size_t at, const auto& work) const {
    for (std::size_t strip = at / stride; strip * stride < at + chunk.size(); ++strip) {
      const std::size_t begin = std::max(at, strip * stride);
      const std::size_t end = std::min(at + chunk.size(), (strip * stride) + bytes);
      if (begin < end) {
        work(strip, chunk.subspan(begin - at, end - begin), position + (begin % stride));
      }
    }
  }

  std::size_t stride;
  // Of one strip, and where in an operation's data it lies.
  std::size_t bytes;
  std::size_t position;
  // With a strip at every multiple of the stride.
  Region area;
};

}  // namespace

// Work without a destination proves itself by a value, and never runs out of slots.
Proof::Proof(const Operation& operation, std::size_t slot_count, const Case& work)
    : operation_(&operation),
      slot_count_(operation.destinations.empty() ? std::numeric_limits<std::size_t>::max() - 1
                                                 : slot_count),
      stride_(slot_stride(work)),
      bytes_(buffer_bytes(work)),
      slots_(slot_count_) {}

void Proof::poison_for(std::size_t operations) {
  slots_ = Slots(slot_count_);
  turn();
  poison(slots_.outermost(operations, end_), end_);
}

void Proof::poison_for_window() {
  slots_ = Slots(slot_count_);
  for (const End end : {End::low, End::high}) {
    poison(slots_.outermost(slot_count_, end), end);
  }
}

void Proof::turn() {
  end_ = end_ == End::low ? End::high : End::low;
}

// Poison is data that differs from the expected. Only the strips need it: elsewhere, what an
// earlier operation has left lies in another slot, and so is wrong too. Some is read back, since
// poison that never arrived would leave the strips of an earlier batch in place.
void Proof::poison(SlotRange range, End end) const {
  for (const auto* written : {&operation_->waypoints, &operation_->destinations}) {
    for (const Contents& contents : *written) {
      const Strips strips(contents.region, range, end, stride_);
      const Pattern poison = contents.pattern.inverted();
      contents.checker->fill(strips.area, poison);
      contents.checker->expect(strips.area.part(0, strips.bytes), poison,
                               "reading back the poison");
    }
  }
}

void Proof::check_quickly(std::string_view when) const {
  for (const Contents& destination : operation_->destinations) {
    // By the case's size, since it may have many small destinations.
    if (destination.checker->is_cheap_to_check(destination.region.part(0, bytes_),
                                               destination.pattern)) {
      destination.checker->expect(last_written(destination), destination.pattern, when);
    } else {
      destination.checker->expect_spots(last_written(destination), destination.pattern, when);
    }
    check_strips(destination, when);
  }
}

void Proof::check_fully(std::string_view when) const {
  for (const Contents& destination : operation_->destinations) {
    destination.checker->expect(last_written(destination), destination.pattern, when);
    destination.checker->expect_spots(last_written(destination), destination.pattern, when);
    check_strips(destination, when);
  }
}

void Proof::check_strips(const Contents& destination, std::string_view when) const {
  for (const End end : {End::low, End::high}) {
    const SlotRange range = slots_.taken(end);
    if (range.count == 0) {
      continue;
    }
    const Strips strips(destination.region, range, end, stride_);
    std::mutex guard;
    std::optional<Mismatch> total;
    std::set<std::size_t> wrong_strips;
    destination.checker->read(strips.area, [&](std::span<std::byte> chunk, std::size_t at) {
      strips.for_parts_in(chunk, at, [&](std::size_t strip, auto part, std::size_t position) {
        if (const auto mismatch = destination.pattern.compare(part, position)) {
          const std::scoped_lock lock(guard);
          merge_into(total, mismatch);
          wrong_strips.insert(strip);
        }
      });
    });
    if (total) {
      throw WrongData(
          fmt::format("{}; {} of {} did not leave their {} {}, and so were dropped, cut short or "
                      "damaged ({}, {})",
                      total->text(), wrong_strips.size(), counted(range.count, "repetition"),
                      end == End::low ? "first" : "last", counted(strips.bytes, "byte"),
                      destination.region.place, when));
    }
  }
}

Region Proof::last_written(const Contents& destination) const {
  return destination.region.part(slots_.last() * stride_, destination.region.bytes);
}

}  // namespace gpubench
