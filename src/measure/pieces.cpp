#include "measure/pieces.hpp"

#include <numeric>

namespace gpubench::build {
namespace {

using Numbers = std::vector<std::uint32_t>;

constexpr std::size_t pieces_per_turn = 8;

struct Shuffle {
  std::shared_ptr<Numbers> places_by_piece;
  std::shared_ptr<Numbers> pieces_by_place;
};

// One random cycle, so that no piece lies where a plain copy would take it from.
Shuffle shuffle_of(std::size_t pieces) {
  Numbers cycle(pieces);
  std::iota(cycle.begin(), cycle.end(), 0U);
  std::ranges::sort(cycle, {}, patterns::scramble);
  Shuffle shuffle{.places_by_piece = std::make_shared<Numbers>(pieces),
                  .pieces_by_place = std::make_shared<Numbers>(pieces)};
  for (std::size_t i = 0; i < pieces; ++i) {
    const std::uint32_t next = cycle[(i + 1) % pieces];
    shuffle.places_by_piece->at(cycle[i]) = next;
    shuffle.pieces_by_place->at(next) = cycle[i];
  }
  return shuffle;
}

// With the room after it.
CopyEnd end_of(const Operand& operand) {
  const Region& region = operand.region;
  return region.is_on_host() ? CopyEnd{region.host_room()} : CopyEnd{operand.address};
}

Share by_kernel(WorkloadBuilder& builder, Queue* queue, const Operand& to, const Operand& from,
                const Numbers& places) {
  const auto list = std::as_bytes(std::span{places});
  const Operand on_device = builder.device_buffer(builder.context.own, list.size());
  queue->upload(on_device.address, list);
  queue->wait();
  const GatherKernel kernel{.to = to.address,
                            .from = from.address,
                            .piece_bytes = builder.work.piece,
                            .places = on_device.address.buffer,
                            .pieces = places.size(),
                            .crosses_link = crosses_a_link(builder.work)};
  return {.enqueue = [=](std::size_t shift, std::size_t /*turn*/) {
    GatherKernel shifted = kernel;
    shifted.to = kernel.to.plus(shift);
    queue->gather(shifted);
  }};
}

Share by_calls(const Case& work, Queue* queue, CopyEnd to, CopyEnd from,
               const std::shared_ptr<Numbers>& places) {
  const auto call = work.method == Method::batch ? &Queue::copy_batch : &Queue::copy_each;
  const std::size_t per_turn =
      work.method == Method::api && work.queues > 1 ? pieces_per_turn : places->size();
  return {.turns = round_up(places->size(), per_turn) / per_turn,
          .enqueue = [=, piece_bytes = work.piece](std::size_t shift, std::size_t turn) {
            const std::size_t first = turn * per_turn;
            const auto rest = std::span{*places}.subspan(first);
            (queue->*call)({.to = to.plus(shift + (first * piece_bytes)),
                            .from = from,
                            .piece_bytes = piece_bytes,
                            .places = rest.first(std::min(per_turn, rest.size()))});
          }};
}

}  // namespace

// The source holds the pattern's pieces out of order, so only the right order gives the pattern.
Share shuffled_pieces(WorkloadBuilder& builder, Queue* queue, const Operand& to,
                      const Operand& from) {
  const Case& work = builder.work;
  const Shuffle shuffle = shuffle_of(from.region.bytes / work.piece);
  const Pattern pattern = builder.new_pattern();
  builder.add_source(from, pattern.shuffled(work.piece, shuffle.pieces_by_place));
  builder.add_destination(to, pattern);
  return work.method == Method::kernel
             ? by_kernel(builder, queue, to, from, *shuffle.places_by_piece)
             : by_calls(work, queue, end_of(to), end_of(from), shuffle.places_by_piece);
}

// The two ends have different bytes in their gaps, so a copy that takes the gaps along is wrong.
Share rows(WorkloadBuilder& builder, Queue* queue, const Operand& to, const Operand& from) {
  const Case& work = builder.work;
  const Pattern pattern = builder.new_pattern();
  builder.add_source(from, pattern.in_rows(work.piece, work.pitch, std::byte{0x5a}));
  builder.add_destination(to, pattern.in_rows(work.piece, work.pitch, std::byte{0xa5}));
  const RowCopy copy{.to = end_of(to),
                     .from = end_of(from),
                     .row_bytes = work.piece,
                     .rows = from.region.bytes / work.pitch,
                     .pitch = work.pitch};
  return {.enqueue = [=](std::size_t shift, std::size_t /*turn*/) {
    RowCopy shifted = copy;
    shifted.to = copy.to.plus(shift);
    queue->copy_rows(shifted);
  }};
}

}  // namespace gpubench::build
