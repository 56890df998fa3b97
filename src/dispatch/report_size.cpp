#include "dispatch/report_size.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace gpubench {
namespace {

constexpr std::uint64_t bytes_of_a_row_without_samples = 1000;
// The 14 samples that a case's time allows, each written with all its digits.
constexpr std::uint64_t bytes_of_a_round = 14ULL * 24;
// The findings of an expectation that is unmet.
constexpr std::uint64_t bytes_of_an_expectation = 800;

}  // namespace

void ReportSize::add_row() {
  ++rows_;
  add(bytes_of_a_row_without_samples + (rounds_ * bytes_of_a_round));
}

void ReportSize::add_expectation() {
  add(bytes_of_an_expectation);
}

void ReportSize::add(std::uint64_t bytes) {
  bytes_ += bytes;
  if (bytes_ > spec_or_report_limit.bytes) {
    throw InputError(fmt::format(
        "on these devices that makes {} rows or more, of {} each, and the report could pass the "
        "limit of {} that gpubench reads; use fewer sizes, devices or rounds, or several runs",
        rows_, counted(rounds_, "round"), exact_size(spec_or_report_limit.bytes)));
  }
}

}  // namespace gpubench
