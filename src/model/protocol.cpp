#include "model/protocol.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "model/axes.hpp"
#include "model/extras_json.hpp"
#include "model/facts_json.hpp"
#include "model/version.hpp"

namespace gpubench::protocol {
namespace {

Json to_json(const Problem& problem) {
  return {{"code", problem.code},
          {"cause", problem.cause},
          {"remedy", problem.remedy},
          {"is_fault", problem.is_fault}};
}

Problem problem_from(const Json& json) {
  return {.code = json.at("code").get<std::string>(),
          .cause = json.at("cause").get<std::string>(),
          .remedy = json.at("remedy").get<std::string>(),
          .is_fault = json.at("is_fault").get<bool>()};
}

Json to_json(const DeviceInfo& device) {
  return {{"kind", name_of(device.kind)},
          {"name", device.name},
          {"driver", or_null(device.driver)},
          {"uuid", or_null(device.uuid)},
          {"pci", or_null(device.pci)},
          {"vendor_id", or_null(device.vendor_id)},
          {"memory_bytes", or_null(device.memory_bytes)},
          {"cache_bytes", or_null(device.cache_bytes)},
          {"problem", device.problem ? to_json(*device.problem) : Json(nullptr)},
          {"facts", facts_to_json(device.facts)}};
}

template <class Enum>
Enum enum_at(const Json& json, const char* key) {
  return parse_name<Enum>(key, json.at(key).get<std::string>());
}

DeviceInfo device_from(const Json& json, std::string_view backend, std::size_t index) {
  const Json& problem = json.at("problem");
  return {.backend = std::string{backend},
          .index = index,
          .kind = enum_at<DeviceKind>(json, "kind"),
          .name = json.at("name").get<std::string>(),
          .driver = optional_at<std::string>(json, "driver"),
          .uuid = optional_at<std::string>(json, "uuid"),
          .pci = optional_at<std::string>(json, "pci"),
          .vendor_id = optional_at<std::uint32_t>(json, "vendor_id"),
          .memory_bytes = optional_at<std::uint64_t>(json, "memory_bytes"),
          .cache_bytes = optional_at<std::uint64_t>(json, "cache_bytes"),
          .problem = problem.is_null() ? std::nullopt : std::optional{problem_from(problem)},
          .facts = facts_from_json(json.value("facts", Json::object()))};
}

Json to_json(const Outcome& outcome) {
  return {{"status", name_of(outcome.status)},
          {"reason", outcome.reason},
          {"verified", or_null(outcome.verified)},
          {"samples", outcome.samples},
          {"extras", extras_to_json(outcome.extras)},
          {"placement_note", or_null(outcome.placement_note)},
          {"under_load", facts_to_json(outcome.under_load)}};
}

Outcome outcome_from(const Json& json) {
  return {.status = enum_at<Status>(json, "status"),
          .reason = json.at("reason").get<std::string>(),
          .verified = optional_at<bool>(json, "verified"),
          .samples = json.at("samples").get<Samples>(),
          .extras = extras_from_json(json.at("extras")),
          .placement_note = optional_at<std::string>(json, "placement_note"),
          .under_load = facts_from_json(json.value("under_load", Json::object()))};
}

bool makes_sense(const Outcome& outcome, const Case& work) {
  if (outcome.status != Status::ok) {
    return !outcome.reason.empty();
  }
  const bool has_data = work.bytes > 0;
  return (has_data ? outcome.verified == true : !outcome.verified) && !outcome.samples.empty() &&
         std::ranges::all_of(outcome.samples, [](double seconds) { return seconds > 0; });
}

[[noreturn]] void refuse(std::string_view line) {
  throw Error(fmt::format("sent a line that is not in the protocol: {}", in_quotes(line)));
}

template <class Read>
auto decode(std::string_view line, Read read) {
  try {
    return read(parse_json(line));
  } catch (const Json::exception&) {
    refuse(line);
  } catch (const InputError&) {
    refuse(line);
  }
}

std::string to_line(const Json& json) {
  return to_text(json) + '\n';
}

}  // namespace

std::string encode(const Discovery& discovery) {
  Json json{{"gpubench_version", gpubench_version()},
            {"has_nvidia_driver", discovery.has_nvidia_driver},
            {"numa_nodes", discovery.numa_nodes},
            {"devices", Json::array()},
            {"problems", Json::array()}};
  for (const DeviceInfo& device : discovery.devices) {
    json["devices"].push_back(to_json(device));
  }
  for (const Problem& problem : discovery.problems) {
    json["problems"].push_back(to_json(problem));
  }
  return to_line(json);
}

std::string encode(const Request& request) {
  Json json{{"serial", request.serial},
            {"devices", request.devices},
            {"benchmark", name_of(request.work.benchmark)},
            {"bytes", request.work.bytes},
            {"batch_seconds", request.batch_seconds}};
  for (const Axis& axis : axes()) {
    json[std::string{axis.name}] = or_null(axis.get(request.work));
  }
  return to_line(json);
}

std::string encode(const Reply& reply) {
  Json json{{"serial", reply.serial}, {"outcomes", Json::array()}};
  for (const Outcome& outcome : reply.outcomes) {
    json["outcomes"].push_back(to_json(outcome));
  }
  return to_line(json);
}

Discovery decode_discovery(std::string_view line, std::string_view backend) {
  return decode(line, [&](const Json& json) {
    const auto version = json.at("gpubench_version").get<std::string>();
    if (version != gpubench_version()) {
      throw Error(fmt::format("{} {}, not {}", other_version_words, in_quotes(version),
                              gpubench_version()));
    }
    Discovery discovery{.backend = std::string{backend},
                        .has_nvidia_driver = json.at("has_nvidia_driver").get<bool>(),
                        .numa_nodes = json.at("numa_nodes").get<std::vector<unsigned>>()};
    for (const Json& device : json.at("devices")) {
      discovery.devices.push_back(device_from(device, backend, discovery.devices.size()));
    }
    for (const Json& problem : json.at("problems")) {
      discovery.problems.push_back(problem_from(problem));
    }
    return discovery;
  });
}

Request decode_request(std::string_view line) {
  return decode(line, [](const Json& json) {
    Request request{.serial = json.at("serial").get<std::uint64_t>(),
                    .devices = json.at("devices").get<std::vector<std::size_t>>(),
                    .work = {.benchmark = enum_at<Benchmark>(json, "benchmark"),
                             .bytes = json.at("bytes").get<std::uint64_t>()},
                    .batch_seconds = json.at("batch_seconds").get<double>()};
    for (const Axis& axis : axes()) {
      if (const Json& value = json.at(std::string{axis.name}); !value.is_null()) {
        axis.set(axis, request.work, value.get<std::string>());
      }
    }
    return request;
  });
}

Reply decode_reply(std::string_view line, const Request& request) {
  Reply reply = decode(line, [](const Json& json) {
    Reply read{.serial = json.at("serial").get<std::uint64_t>()};
    for (const Json& outcome : json.at("outcomes")) {
      read.outcomes.push_back(outcome_from(outcome));
    }
    return read;
  });
  if (reply.serial != request.serial) {
    throw Error("answered for another case");
  }
  if (reply.outcomes.size() != (request.work.together ? request.devices.size() : 1) ||
      !std::ranges::all_of(reply.outcomes, [&](const Outcome& outcome) {
        return makes_sense(outcome, request.work);
      })) {
    refuse(line);
  }
  return reply;
}

}  // namespace gpubench::protocol
