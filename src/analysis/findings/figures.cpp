#include "analysis/findings/figures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/findings/card.hpp"
#include "analysis/tolerance.hpp"
#include "base/size.hpp"
#include "model/apis.hpp"
#include "model/limits.hpp"

namespace gpubench {
namespace {

// Healthy H100s reach 90% of their memory's limit. Of the link's they reach 85%, but only 45% on a
// crowded host.
constexpr double least_percent_of_memory = 60;
constexpr double least_percent_of_link = 40;
// Both ways at once they give 33 to 80% of twice the link.
constexpr double least_percent_of_both_ways = 25;
// Up to this many times the floor, a figure may be a crowded host's or a faulty link's, and is only
// a note.
constexpr double doubtful_factor = 1.25;
// From this size on, the cost of the call is negligible.
constexpr std::uint64_t large_transfer = 16 * mib;
constexpr double tolerances_of_unusable_noise = 3;
constexpr double notable_pageable_cost = 1.5;

struct CaseFigures {
  const Result* result = nullptr;
  Case work;
  Figures figures;
  std::optional<double> percent;
};

struct Subject {
  const DeviceInfo* device = nullptr;
  // By case name; of the copies between devices, just one.
  std::map<std::string, const CaseFigures*> rows_by_name;
};

// What a check says of one row.
struct Observation {
  Severity severity{};
  // The row with the highest weight is the one that the finding names.
  double weight = 0;
  std::string evidence;
};

struct Check {
  Code code;
  std::optional<Observation> (*examine)(const CaseFigures&, const Subject&);
};

bool is_plain_transfer(const Case& work) {
  return (work.benchmark == Benchmark::h2d || work.benchmark == Benchmark::d2h) &&
         work.method == Method::api && work.bytes >= large_transfer && !work.together &&
         !is_divided(work);
}

std::optional<Observation> below(const CaseFigures& row, double percent, double least,
                                 const char* what) {
  if (percent >= doubtful_factor * least) {
    return std::nullopt;
  }
  return Observation{.severity = percent < least ? Severity::warning : Severity::info,
                     .weight = -percent,
                     .evidence = fmt::format("reaches {:.1f} GB/s, {:.0f}% of what the {} allows",
                                             row.figures.gb_per_s.value_or(0), percent, what)};
}

// The share of the link at the width and speed that it ran at. A narrow or slow link has a finding
// of its own.
double percent_as_it_ran(const CaseFigures& row, const Subject& subject) {
  const auto best = subject.device->facts.path_limit_gb_per_s();
  const auto running = subject.device->facts.path_gb_per_s();
  const bool is_known = has_host_buffer(row.work) && best && running;
  return row.percent.value_or(0) * (is_known ? *best / *running : 1);
}

std::optional<Observation> far_under_link(const CaseFigures& row, const Subject& subject) {
  const Case& work = row.work;
  const bool fills_the_link = has_host_buffer(work) && work.memory != Memory::pageable &&
                              !kernel_touches_host(work) && work.bytes >= large_transfer &&
                              !work.together && work.offset == 0 && work.numa == "near";
  if (!row.percent || !fills_the_link || is_divided(work) ||
      is_portable_model(subject.device->backend)) {
    return std::nullopt;
  }
  return below(row, percent_as_it_ran(row, subject),
               overlaps_transfers(work) ? least_percent_of_both_ways : least_percent_of_link,
               "link");
}

std::optional<Observation> far_under_memory(const CaseFigures& row, const Subject& subject) {
  const Case& work = row.work;
  if (!row.percent || crosses_a_link(work) || work.method == Method::naive ||
      work.method == Method::scalar || work.bytes < 128 * mib || is_divided(work) ||
      is_portable_model(subject.device->backend)) {
    return std::nullopt;
  }
  // A healthy H20's copy call gets half of its memory's speed, where kernels get 80%.
  const bool is_held_back = subject.device->is_model("H20") && uses_copy_call(work);
  return below(row, *row.percent, least_percent_of_memory * (is_held_back ? 0.55 : 1), "memory");
}

std::optional<Observation> above_limit(const CaseFigures& row, const Subject& subject) {
  const Case& work = row.work;
  const double cached = cached_share(work, *subject.device);
  const double percent = percent_as_it_ran(row, subject);
  if (percent <= 100) {
    return std::nullopt;
  }
  return Observation{.severity = percent * (1 - cached) > 100 ? Severity::warning : Severity::info,
                     .weight = percent,
                     .evidence = fmt::format("shows {:.1f} GB/s, {:.0f}% of what the {} allows",
                                             row.figures.gb_per_s.value_or(0), percent,
                                             crosses_a_link(work) ? "link" : "memory")};
}

std::optional<Observation> far_node(const CaseFigures& row, const Subject& subject) {
  const auto& near = subject.device->facts.numa_node;
  const std::set<unsigned>& nodes = row.figures.extras.host_numa_nodes;
  if (!near || nodes.empty() || nodes == std::set{*near}) {
    return std::nullopt;
  }
  const bool is_unasked = row.work.numa == "near" && !nodes.contains(*near);
  return Observation{
      .severity = is_unasked ? Severity::warning : Severity::info,
      .evidence = fmt::format("has its host buffers on NUMA node {}, and the GPU is on {}",
                              fmt::join(nodes, " and "), *near)};
}

std::optional<Observation> in_cache(const CaseFigures& row, const Subject& subject) {
  const auto& cache = subject.device->cache_bytes;
  if (!cache || fits_in_cache(row.work, cache) != true) {
    return std::nullopt;
  }
  return Observation{.weight = static_cast<double>(row.work.bytes),
                     .evidence = fmt::format("fits in the cache of {}, and so measures that",
                                             rounded_size(*cache))};
}

std::optional<Observation> noise(const CaseFigures& row, const Subject& subject) {
  const double tolerance = default_tolerance(row.work, subject.device->kind);
  const double percent = row.figures.noise_percent.value_or(0);
  if (percent <= tolerance) {
    return std::nullopt;
  }
  return Observation{
      .severity =
          percent > tolerances_of_unusable_noise * tolerance ? Severity::warning : Severity::info,
      .weight = percent / tolerance,
      .evidence = fmt::format("varies by {:.1f}% between rounds, where {:g}% is the most "
                              "that a quiet machine shows",
                              percent, tolerance)};
}

std::optional<Observation> pageable_cost(const CaseFigures& row, const Subject& subject) {
  Case twin = row.work;
  if (!is_plain_transfer(twin) || twin.memory != Memory::pageable ||
      subject.device->kind == DeviceKind::cpu) {
    return std::nullopt;
  }
  twin.memory = Memory::pinned;
  const auto pinned = subject.rows_by_name.find(case_name(twin));
  if (pinned == subject.rows_by_name.end()) {
    return std::nullopt;
  }
  const double cost = row.figures.seconds / pinned->second->figures.seconds;
  if (cost < notable_pageable_cost) {
    return std::nullopt;
  }
  return Observation{.weight = cost,
                     .evidence = fmt::format("takes {:.1f} x as long as with pinned memory", cost)};
}

constexpr std::array checks{Check{Code::above_limit, above_limit},
                            Check{Code::far_under_link, far_under_link},
                            Check{Code::far_under_memory, far_under_memory},
                            Check{Code::far_numa_node, far_node},
                            Check{Code::noisy, noise},
                            Check{Code::fits_in_cache, in_cache},
                            Check{Code::pageable_cost, pageable_cost}};

std::optional<Finding> apply(const Check& check, std::span<const CaseFigures> rows,
                             const Subject& subject) {
  Observation worst;
  const Result* example = nullptr;
  std::size_t count = 0;
  for (const CaseFigures& row : rows) {
    auto symptom = check.examine(row, subject);
    if (symptom && (count++ == 0 || std::pair{symptom->severity, symptom->weight} >
                                        std::pair{worst.severity, worst.weight})) {
      worst = std::move(*symptom);
      example = row.result;
    }
  }
  if (example == nullptr) {
    return std::nullopt;
  }
  Finding finding = diagnosis(
      check.code, *subject.device,
      fmt::format("{} {}{}", with_peer(example->name(), example->peer), worst.evidence,
                  count > 1 ? fmt::format(" (and {})", counted(count - 1, "more case")) : ""));
  finding.severity = worst.severity;
  finding.case_name = example->name();
  return finding;
}

}  // namespace

bool is_out_of_line(const Result& result, const Record& record) {
  const DeviceInfo& device = record.device(result.device);
  const CaseFigures row{.result = &result,
                        .work = result.work.value(),
                        .figures = figures_of(result).value(),
                        .percent = percent_of_limit(result, record.devices)};
  const auto running = device.facts.path_gb_per_s();
  return (has_host_buffer(row.work) && running && running < device.facts.path_limit_gb_per_s()) ||
         std::ranges::any_of(std::array{above_limit, far_under_link, far_under_memory},
                             [&](auto examine) {
                               const auto symptom = examine(row, {.device = &device});
                               return symptom && symptom->severity == Severity::warning;
                             });
}

std::vector<Finding> diagnose_figures(const DeviceInfo& device, const Record& record) {
  std::vector<CaseFigures> rows;
  const std::string id = device.id();
  for (const Result& result : record.results) {
    if (auto figures = result.device == id ? figures_of(result) : std::nullopt;
        figures && result.work) {
      rows.push_back({.result = &result,
                      .work = *result.work,
                      .figures = std::move(*figures),
                      .percent = percent_of_limit(result, record.devices)});
    }
  }
  Subject subject{.device = &device};
  for (const CaseFigures& row : rows) {
    subject.rows_by_name[row.result->name()] = &row;
  }

  std::vector<Finding> findings;
  // Beside a GPU, the `host` device was chosen on purpose, and needs no note.
  if (device.kind == DeviceKind::cpu && !rows.empty() &&
      (device.backend != "host" || !record.has_gpu())) {
    findings.push_back(
        diagnosis(Code::cpu_not_gpu, device, "these are a CPU's figures, not a GPU's"));
  }
  for (const Check& check : checks) {
    if (auto finding = apply(check, rows, subject)) {
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace gpubench
