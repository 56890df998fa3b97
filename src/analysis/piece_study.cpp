#include "analysis/piece_study.hpp"

#include <fmt/format.h>

#include "base/size.hpp"

namespace gpubench {
namespace {

// Two runs of one copy differ by about this much.
constexpr double level_share = 0.97;

std::optional<double> rate_of(const Result& result) {
  const auto figures = figures_of(result);
  return figures ? figures->gb_per_s : std::nullopt;
}

std::string copy_name(Case work) {
  work.method.reset();
  work.piece = work.pitch = 0;
  work.queues = 1;
  return case_name(work);
}

// Their ways are still empty.
std::vector<PieceStudy> results_by_copy(const Record& record) {
  std::vector<PieceStudy> copies;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const Result& result : record.results) {
    if (!result.work || result.peer) {
      continue;
    }
    const Case& work = *result.work;
    const std::string name = copy_name(work);
    const auto [place, is_new] = places.try_emplace({result.device, name}, copies.size());
    if (is_new) {
      copies.push_back({.device = &record.device(result.device), .name = name});
    }
    if (work.piece > 0) {
      copies[place->second].results.push_back(&result);
    } else if (work.method == Method::api && work.queues == 1) {
      copies[place->second].whole_gb_per_s = rate_of(result);
    }
  }
  return copies;
}

bool has_rows_at_several_pitches(std::span<const Result* const> results) {
  std::map<std::uint64_t, std::uint64_t> pitches;
  return std::ranges::any_of(results, [&](const Result* result) {
    const Case& work = result->work.value();
    return work.pitch > 0 &&
           pitches.try_emplace(work.piece, work.pitch).first->second != work.pitch;
  });
}

std::string way_name(const Case& work, bool names_pitch) {
  std::string name{work.pitch > 0 ? "rows" : name_of(work.method.value())};
  if (work.pitch > 0 && names_pitch) {
    name += fmt::format(" {} apart", exact_size(work.pitch));
  }
  return work.queues > 1 ? fmt::format("{} on {} queues", name, work.queues) : name;
}

std::vector<PieceStudy::Way> ways_of(std::span<const Result* const> results) {
  std::vector<PieceStudy::Way> ways;
  const bool names_pitch = has_rows_at_several_pitches(results);
  for (const Result* result : results) {
    if (result->status == Status::unsupported) {
      continue;
    }
    const Case& work = result->work.value();
    const std::string name = way_name(work, names_pitch);
    auto way = std::ranges::find(ways, name, &PieceStudy::Way::name);
    if (way == ways.end()) {
      way = ways.insert(way, {.name = name, .is_of_rows = work.pitch > 0});
    }
    way->gb_per_s_by_piece[work.piece] = rate_of(*result);
  }
  return ways;
}

// The figures of shuffled pieces of that size, the best first.
std::multimap<double, std::string, std::greater<>> ranking(const PieceStudy& study,
                                                           std::uint64_t piece) {
  std::multimap<double, std::string, std::greater<>> names;
  for (const PieceStudy::Way& way : study.ways) {
    if (const auto rate = way.gb_per_s(piece); rate && !way.is_of_rows) {
      names.emplace(*rate, way.name);
    }
  }
  return names;
}

}  // namespace

std::optional<double> PieceStudy::Way::gb_per_s(std::uint64_t piece) const {
  const auto found = gb_per_s_by_piece.find(piece);
  return found == gb_per_s_by_piece.end() ? std::nullopt : found->second;
}

std::set<std::uint64_t> PieceStudy::pieces() const {
  std::set<std::uint64_t> sizes;
  for (const Way& way : ways) {
    for (const auto& [piece, rate] : way.gb_per_s_by_piece) {
      sizes.insert(piece);
    }
  }
  return sizes;
}

std::vector<std::string> PieceStudy::winners(std::uint64_t piece) const {
  const auto ranked = ranking(*this, piece);
  std::vector<std::string> names;
  for (const auto& [rate, way] : ranked) {
    if (ranked.size() > 1 && rate >= level_share * ranked.begin()->first) {
      names.push_back(way);
    }
  }
  return names;
}

std::optional<PieceStudy::PlainCalls> PieceStudy::plain_calls() const {
  const auto calls = std::ranges::find(ways, name_of(Method::api), &Way::name);
  if (calls == ways.end()) {
    return std::nullopt;
  }
  std::optional<PlainCalls> verdict;
  for (const auto& [piece, rate] : calls->gb_per_s_by_piece) {
    const auto ranked = ranking(*this, piece);
    if (!rate || (ranked.size() < 2 && !whole_gb_per_s)) {
      continue;
    }
    const double best = whole_gb_per_s.value_or(ranked.begin()->first);
    const PlainCalls before = verdict.value_or(PlainCalls{.smallest = piece});
    verdict = {.good_from = 100 * *rate >= good_enough_percent * best
                                ? std::optional{before.good_from.value_or(piece)}
                                : std::nullopt,
               .smallest = before.smallest,
               .largest = piece};
  }
  return verdict;
}

std::vector<PieceStudy> piece_studies(const Record& record) {
  std::vector<PieceStudy> studies;
  const auto has_pieces = [](const Result& result) {
    return result.work && result.work->piece > 0;
  };
  if (std::ranges::none_of(record.results, has_pieces)) {
    return studies;
  }
  for (PieceStudy& study : results_by_copy(record)) {
    if (std::ranges::count(study.results, Status::ok, &Result::status) >= 2) {
      study.ways = ways_of(study.results);
      studies.push_back(std::move(study));
    }
  }
  return studies;
}

std::set<const Result*> results_in(std::span<const PieceStudy> studies) {
  std::set<const Result*> results;
  for (const PieceStudy& study : studies) {
    results.insert(study.results.begin(), study.results.end());
  }
  return results;
}

}  // namespace gpubench
