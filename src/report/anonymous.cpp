#include "report/anonymous.hpp"

#include <fmt/format.h>

#include <cctype>
#include <functional>

#include "base/json.hpp"

namespace gpubench {
namespace {

constexpr std::string_view withheld = "the text is left out, as it may name other hosts";

bool is_in_a_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

// What host names, UUIDs and addresses are made of.
bool is_in_a_name(char letter) {
  return is_in_a_word(letter) || letter == '-' || letter == '.' || letter == '_';
}

bool has_only(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

std::string_view without_uuid_prefix(std::string_view name) {
  while (name.starts_with("gpu-") || name.starts_with("mig-")) {
    name.remove_prefix(4);
  }
  return name;
}

// After its prefix, any start of one will do to choose a card.
bool is_like_a_uuid(std::string_view name) {
  const std::string_view digits = without_uuid_prefix(name);
  return has_only(digits, "0123456789abcdef-") &&
         (digits.size() < name.size() || std::ranges::count(digits, '-') == 4);
}

bool is_in_ipv6(char letter) {
  return std::isxdigit(static_cast<unsigned char>(letter)) != 0 || letter == ':';
}

bool is_ip_address(std::string_view name) {
  return (has_only(name, "0123456789.") && std::ranges::count(name, '.') == 3) ||
         (std::ranges::all_of(name, is_in_ipv6) &&
          (name.find("::") != std::string_view::npos || std::ranges::count(name, ':') == 7));
}

// What comes before its first digit; empty if it has none.
std::string stem_of(const std::string& name) {
  const std::size_t digit = name.find_first_of("0123456789");
  return digit == std::string::npos ? "" : name.substr(0, digit);
}

// Such texts are made from what other hosts or other tools said, whose names the report lacks.
bool may_name_others(const Finding& finding, const Report& report) {
  using enum Code;
  const bool is_of_several =
      std::ranges::any_of(std::array{network_slow, network_failed, network_sockets, network_ports,
                                     devices_apart, tool_failed},
                          [&](Code code) { return finding.code == code; });
  return is_of_several || (report.record.network && finding.severity == Severity::error) ||
         (finding.code == run_failed && finding.message.find("host") != std::string::npos);
}

std::uint64_t hash_of_figures(const Report& report) {
  std::string text =
      fmt::format("{} {}", report.started.value_or(0), report.elapsed_seconds.value_or(0));
  for (const Result& result : report.record.results) {
    text += result.status == Status::ok ? fmt::to_string(round_medians(result).front()) : "-";
  }
  return std::hash<std::string>{}(text);
}

}  // namespace

// Replaces the names in the texts of one report.
class Anonymizer::Scrubber {
 public:
  Scrubber(Anonymizer& aliases, const Report& report) : aliases_(&aliases) {
    add_host(report.host.name);
    for (const Result& result : report.record.results) {
      add_host(result.peer_host.value_or(""));
    }
    for (const DeviceInfo& device : report.record.devices) {
      if (device.uuid) {
        known_[normalized(*device.uuid)] = aliases.uuid_alias(*device.uuid);
      }
      if (device.serial) {
        known_[normalized(*device.serial)] = "(serial number)";
      }
    }
  }

  void scrub(std::string& text) { replace_names(text, true); }
  void scrub(std::optional<std::string>& text) {
    if (text) {
      scrub(*text);
    }
  }

  void scrub_values(Labels& variables) {
    for (auto& [name, value] : variables) {
      scrub(value);
    }
  }

  void scrub_finding(Finding& finding, bool is_withheld) {
    scrub(finding.message);
    scrub(finding.evidence);
    scrub(finding.remedy);
    if (is_withheld) {
      finding.message = withheld;
      finding.evidence = finding.evidence ? std::optional{finding.message} : std::nullopt;
    }
  }

  void scrub_result(Result& result) {
    if (result.status != Status::ok && (result.step() > 0 || result.tool)) {
      result.reason = result.reason.starts_with(another_host) ? another_host : withheld;
    } else {
      scrub(result.reason);
    }
    if (result.peer_host) {
      result.peer_host = aliases_->host_alias(*result.peer_host);
    }
  }

  void scrub_device(DeviceInfo& device) {
    device.uuid = device.uuid ? std::optional{aliases_->uuid_alias(*device.uuid)} : std::nullopt;
    device.serial.reset();
    if (device.problem) {
      scrub(device.problem->cause);
    }
  }

  // A host may be called "gpu" or "host", so in selectors only UUIDs are replaced.
  std::string scrubbed_json(const std::string& text) {
    Json json = parse_json(text);
    std::vector<std::pair<Json*, bool>> left{{&json, false}};
    while (!left.empty()) {
      const auto [value, is_prose] = left.back();
      left.pop_back();
      if (value->is_string()) {
        replace_names(value->get_ref<std::string&>(), is_prose);
      } else if (value->is_structured()) {
        for (const auto& item : value->items()) {
          const std::string key = normalized(item.key());
          const bool is_of_spec = value == &json && (key == "name" || key == "description");
          left.emplace_back(&item.value(), is_of_spec || key == "reason");
        }
      }
    }
    return to_text(json);
  }

 private:
  void add_host(const std::string& name) {
    if (!name.empty()) {
      const std::string short_name = normalized(short_host_name(name));
      known_[normalized(name)] = known_[short_name] = aliases_->host_alias(name);
      if (const std::string stem = stem_of(short_name); stem.size() > 1) {
        stems_.insert(stem);
      }
      if (const std::string domain = normalized(name).substr(short_name.size()); !domain.empty()) {
        domains_.insert(domain);
      }
    }
  }

  // The alias of a name that holds a known one, such as "node17-ib" or "node17.json".
  [[nodiscard]] std::optional<std::string> known_in(const std::string& name) const {
    for (const auto& [known, alias] : known_) {
      const std::size_t at = name.find(known);
      const std::size_t end = at + known.size();
      const bool is_no_word = stem_of(known).size() > 1;
      if (at != std::string::npos && (at == 0 || is_no_word || !is_in_a_word(name[at - 1])) &&
          (end == name.size() || !is_in_a_word(name[end]))) {
        return alias;
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> alias_of(const std::string& name, bool with_hosts) {
    if (with_hosts && known_.contains(name)) {
      return known_.at(name);
    }
    if (is_like_a_uuid(name)) {
      return aliases_->uuid_alias(name);
    }
    if (!with_hosts) {
      return std::nullopt;
    }
    const bool is_a_sibling = stems_.contains(stem_of(name)) ||
                              std::ranges::any_of(domains_, [&](const std::string& domain) {
                                return name.ends_with(domain);
                              });
    const auto known = known_in(name);
    return !known && (is_a_sibling || is_ip_address(name)) ? aliases_->host_alias(name) : known;
  }

  void replace_names(std::string& text, bool with_hosts) {
    std::string result;
    for (auto at = text.begin(); at != text.end();) {
      const auto start = std::find_if(at, text.end(), is_in_a_word);
      auto end = std::find_if_not(start, text.end(), is_in_a_name);
      while (end != start && !is_in_a_word(*std::prev(end))) {
        --end;
      }
      constexpr std::ptrdiff_t longest_ipv6 = 39;
      if (const auto colons = std::find_if_not(
              start, start + std::min(longest_ipv6, text.end() - start), is_in_ipv6);
          colons > end && is_ip_address(normalized(std::string(start, colons)))) {
        end = colons;
      }
      const std::string name(start, end);
      result.append(at, start).append(alias_of(normalized(name), with_hosts).value_or(name));
      at = end;
    }
    text = std::move(result);
  }

  Anonymizer* aliases_;
  // In lower case, with their aliases.
  std::map<std::string, std::string> known_;
  // "node" of "node17": a cluster's hosts differ in their numbers.
  std::set<std::string> stems_;
  // ".lab.example" of "node17.lab.example"
  std::set<std::string> domains_;
};

std::uint64_t Anonymizer::next_number() {
  return std::hash<std::string>{}(fmt::format("{} {} {}", seed_, hosts_.size(), uuids_.size()));
}

std::string Anonymizer::host_alias(const std::string& name) {
  return hosts_.try_emplace(normalized(name), fmt::format("host-{:08x}", next_number() >> 32U))
      .first->second;
}

// The start of a UUID gets the alias of the whole.
std::string Anonymizer::uuid_alias(const std::string& uuid) {
  const std::string name = normalized(uuid);
  const std::string digits{without_uuid_prefix(name)};
  if (const auto whole = uuids_.lower_bound(digits);
      whole != uuids_.end() &&
      (whole->first == digits || (digits.size() < 36 && whole->first.starts_with(digits)))) {
    return whole->second;
  }
  std::string prefix = name.starts_with("gpu-") ? "GPU-" : "";
  prefix = name.starts_with("mig-") ? "MIG-" : prefix;
  const std::uint64_t number = next_number();
  return uuids_[digits] = fmt::format("{}{:08x}-0000-0000-0000-{:012x}", prefix, number >> 32U,
                                      number << 32U >> 32U);
}

void Anonymizer::apply(Report& report) {
  seed_ = hash_of_figures(report);
  Scrubber scrubber(*this, report);
  Record& record = report.record;
  for (Finding& finding : record.findings) {
    scrubber.scrub_finding(finding, may_name_others(finding, report));
  }
  std::ranges::for_each(record.results, std::bind_front(&Scrubber::scrub_result, &scrubber));
  std::ranges::for_each(record.devices, std::bind_front(&Scrubber::scrub_device, &scrubber));
  // A check that has just measured looks through these for the cards that were not chosen.
  for (Discovery& backend : record.backends) {
    std::ranges::for_each(backend.devices, std::bind_front(&Scrubber::scrub_device, &scrubber));
    for (Problem& problem : backend.problems) {
      scrubber.scrub(problem.cause);
    }
  }
  for (SoakEvent& event : record.soak ? record.soak->events : std::span<SoakEvent>{}) {
    scrubber.scrub(event.evidence);
  }
  scrubber.scrub_values(report.host.environment);
  if (record.nccl) {
    scrubber.scrub_values(record.nccl->variables);
  }
  // That one names a tool, and tells what kind of report it is.
  std::erase_if(report.labels, [&](const auto& label) {
    return label.first != imported_label || report.started.has_value();
  });
  report.spec = scrubber.scrubbed_json(report.spec);
  report.saved_backends = scrubber.scrubbed_json(report.saved_backends);
  scrubber.scrub(report.spec_name);
  scrubber.scrub(report.host.os);
  report.host.name = host_alias(report.host.name);
  report.file.clear();
}

}  // namespace gpubench
