#include "model/result.hpp"

#include "base/statistics.hpp"

namespace gpubench {

namespace {

// Null unless every round has it.
template <class Value>
std::optional<Value> over_rounds(const std::vector<Extras>& rounds,
                                 std::optional<Value> Extras::* member) {
  std::vector<double> values;
  for (const Extras& round : rounds) {
    if (const auto& value = round.*member) {
      values.push_back(static_cast<double>(*value));
    }
  }
  if (values.empty() || values.size() < rounds.size()) {
    return std::nullopt;
  }
  return static_cast<Value>(std::is_same_v<Value, bool> ? std::ranges::min(values)
                                                        : median(values));
}

Extras combined(const std::vector<Extras>& rounds) {
  Extras extras{.forward_gb_per_s = over_rounds(rounds, &Extras::forward_gb_per_s),
                .reverse_gb_per_s = over_rounds(rounds, &Extras::reverse_gb_per_s),
                .together_gb_per_s = over_rounds(rounds, &Extras::together_gb_per_s),
                .direct_peer_access = over_rounds(rounds, &Extras::direct_peer_access),
                .huge_pages_granted = over_rounds(rounds, &Extras::huge_pages_granted)};
  for (const Extras& round : rounds) {
    extras.host_numa_nodes.insert(round.host_numa_nodes.begin(), round.host_numa_nodes.end());
  }
  return extras;
}

}  // namespace

std::string with_peer(const std::string& text, const std::optional<std::string>& peer) {
  return peer ? text + " to " + *peer : text;
}

std::string Result::name() const {
  return saved.case_name.empty() ? case_name(work) : saved.case_name;
}

std::string Result::status_text() const {
  return std::string{name_of(status)} + (reason.empty() ? "" : ": " + reason);
}

std::string Result::title() const {
  return with_peer(device, peer) + " " + name();
}

std::vector<double> round_medians(const Result& result) {
  if (result.rounds.empty()) {
    return {result.saved.seconds.value()};
  }
  std::vector<double> medians;
  medians.reserve(result.rounds.size());
  for (const Samples& round : result.rounds) {
    medians.push_back(median(round));
  }
  return medians;
}

std::optional<double> gb_per_s(std::uint64_t traffic_bytes, double seconds) {
  if (traffic_bytes == 0) {
    return std::nullopt;
  }
  return static_cast<double>(traffic_bytes) / seconds / 1e9;
}

std::optional<Figures> figures_of(const Result& result) {
  if (result.status != Status::ok) {
    return std::nullopt;
  }
  const std::vector<double> medians = round_medians(result);
  const double seconds = median(medians);
  const auto deviation = relative_deviation(medians);
  return Figures{.seconds = seconds,
                 .gb_per_s = gb_per_s(traffic_bytes(result.work), seconds),
                 .noise_percent = deviation ? std::optional{*deviation * 100} : std::nullopt,
                 .extras = combined(result.extras_of_rounds)};
}

}  // namespace gpubench
