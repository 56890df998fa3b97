#include "model/protocol.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "model/serialization.hpp"
#include "model/version.hpp"

namespace gpubench::protocol {

// NOLINTBEGIN(misc-use-internal-linkage): nlohmann finds these in the types' namespace
GPUBENCH_DEFINE_JSON(Request, serial, job, batch_seconds, most_pinned_bytes, reads_errors,
                     preparation, lap, collective_timeout_seconds)
GPUBENCH_DEFINE_JSON(Readiness, refusal, communicator_id)
GPUBENCH_DEFINE_JSON(Reply, serial, outcomes, errors, readiness, lap)
// NOLINTEND(misc-use-internal-linkage)

namespace {

bool fits_its_flow(const Outcome& outcome, const Flow& flow) {
  if (outcome.status != Status::ok) {
    return !outcome.reason.empty();
  }
  const bool has_data = flow.work.bytes > 0;
  return (has_data ? outcome.verified == true : !outcome.verified) && !outcome.samples.empty() &&
         std::ranges::all_of(outcome.samples, [](double seconds) { return seconds > 0; });
}

// One that took no time and had no failure would be asked for without end.
bool makes_sense(const Lap& lap, const LapJob& job) {
  const bool has_failure =
      std::ranges::any_of(lap.gpus, [](const GpuLap& gpu) { return !gpu.failures.empty(); });
  return lap.gpus.size() == job.devices.size() && (lap.seconds >= job.seconds || has_failure);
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
  Json json = discovery;
  json["gpubench_version"] = gpubench_version();
  return to_line(json);
}

std::string encode(const Request& request) {
  return to_line(request);
}

std::string encode(const Progress& progress) {
  return to_line(progress);
}

std::string encode(const Reply& reply) {
  return to_line(reply);
}

Discovery decode_discovery(std::string_view line, std::string_view backend) {
  Discovery discovery = decode(line, [](const Json& json) {
    const auto version = json.at("gpubench_version").get<std::string>();
    if (version != gpubench_version()) {
      throw OtherVersion(
          fmt::format("is from gpubench {}, not {}", in_quotes(version), gpubench_version()));
    }
    return json.get<Discovery>();
  });
  discovery.backend = backend;
  for (std::size_t index = 0; index < discovery.devices.size(); ++index) {
    discovery.devices[index].backend = backend;
    discovery.devices[index].index = index;
  }
  return discovery;
}

Request decode_request(std::string_view line) {
  return decode(line, [](const Json& json) { return json.get<Request>(); });
}

std::variant<Progress, Reply> decode_answer(std::string_view line, const Request& request) {
  return decode(line, [&](const Json& json) -> std::variant<Progress, Reply> {
    if (json.contains("stage")) {
      auto progress = json.get<Progress>();
      if (progress.device >= request.job.devices.size()) {
        refuse(line);
      }
      return progress;
    }
    auto reply = json.get<Reply>();
    if (reply.serial != request.serial) {
      throw Error("answered for another case");
    }
    if (!std::ranges::equal(reply.outcomes, request.job.flows, fits_its_flow) ||
        reply.errors.size() != (request.reads_errors ? request.job.devices.size() : 0) ||
        !makes_sense(reply.lap, request.lap.value_or(LapJob{}))) {
      refuse(line);
    }
    return reply;
  });
}

}  // namespace gpubench::protocol
