#include "model/combinations.hpp"

#include <fmt/format.h>

#include "base/size.hpp"

namespace gpubench {

std::optional<std::string> conflict_of_axes(const Case& work) {
  // CUDA's 2D copy takes less than twice this.
  constexpr std::uint64_t widest_pitch = gib;
  if (work.piece == 0 && (work.pitch > 0 || work.method == Method::batch)) {
    return fmt::format("{} needs the size of a piece; add piece, such as 4KiB",
                       work.pitch > 0 ? "a pitch" : "the method batch");
  }
  if (work.pitch > 0 && work.method != Method::api) {
    return "rows are moved by the API's 2D copy; use the method api, or leave pitch out";
  }
  if (work.pitch > 0 && (work.pitch < work.piece || work.pitch > widest_pitch)) {
    return fmt::format("rows of {} cannot lie {} apart; use a pitch from the piece's size to {}",
                       exact_size(work.piece), exact_size(work.pitch), exact_size(widest_pitch));
  }
  if (work.piece > 0 && (work.method == Method::staged || uses_bulk_copy(work))) {
    return fmt::format(
        "the method {} moves no pieces; use api, batch or kernel, or leave piece out",
        name_of(work.method.value()));
  }
  if (work.queues > 1 && work.method == Method::staged) {
    return "the method staged has queues of its own; use another, or leave queues out";
  }
  return std::nullopt;
}

std::optional<std::string> conflict_of_size(const Case& work) {
  if (work.bytes % size_unit(work) != 0) {
    return fmt::format("{} is not a whole number of {}; use a multiple of {} bytes",
                       case_name(work), work.piece > 0 ? "pieces" : "elements", size_unit(work));
  }
  if (work.piece > 0 && work.bytes / work.piece > most_pieces) {
    return fmt::format("{} has more than {} pieces; use a size of at most {}, or larger pieces",
                       case_name(work), most_pieces, exact_size(most_pieces * work.piece));
  }
  if (work.queues > 1 && buffer_bytes(work) / share_unit(work) < work.queues) {
    return fmt::format("{} leaves a queue without work; use a larger size, or fewer queues",
                       case_name(work));
  }
  return std::nullopt;
}

}  // namespace gpubench
