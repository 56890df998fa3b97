#include "model/serialization.hpp"

#include "base/json.hpp"
#include "model/axes.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): nlohmann finds these in the types' namespace
namespace gpubench {

void to_json(Json& json, const FindingCode& value) {
  json = value.name();
}

void from_json(const Json& json, FindingCode& value) {
  value = FindingCode::named(json.get<std::string>());
}

void to_json(Json& json, const Code& value) {
  json = FindingCode{value};
}

void from_json(const Json& json, Code& value) {
  const auto code = json.get<FindingCode>();
  if (code.traits() == nullptr) {
    throw InputError("unknown code " + code.name());
  }
  value = code.traits()->code;
}

GPUBENCH_DEFINE_JSON(PciHop, address, generation, width, max_generation, max_width)

// Most facts of a reading are null, and are left out.
void to_json(Json& json, const Facts& value) {
  json = Json::object();
  for_each_fact([&](const char* key, auto member) {
    if (value.*member) {
      json[key] = value.*member;
    }
  });
}

void from_json(const Json& json, Facts& value) {
  for_each_fact([&](const char* key, auto member) {
    if (json.contains(key)) {
      json.at(key).get_to(value.*member);
    }
  });
}

// By the table of axes, so that a new axis needs no line here.
void to_json(Json& json, const Case& value) {
  json = {{"benchmark", value.benchmark},
          {"bytes", value.bytes},
          {"hosts", value.hosts},
          {"step", value.step}};
  for (const Axis& axis : axes()) {
    json[std::string{axis.name}] = axis.get(value);
  }
}

void from_json(const Json& json, Case& value) {
  json.at("benchmark").get_to(value.benchmark);
  json.at("bytes").get_to(value.bytes);
  json.at("hosts").get_to(value.hosts);
  json.at("step").get_to(value.step);
  for (const Axis& axis : axes()) {
    if (const Json& cell = json.at(std::string{axis.name}); !cell.is_null()) {
      axis.set(axis, value, cell.get<std::string>());
    }
  }
}

GPUBENCH_DEFINE_JSON(Problem, code, cause, remedy, is_fault, is_in_surroundings)
GPUBENCH_DEFINE_JSON(DeviceInfo, backend, index, kind, name, driver, uuid, pci, vendor_id,
                     memory_bytes, cache_bytes, problem, facts, runtime, serial, is_in_use)
GPUBENCH_DEFINE_JSON(Discovery, backend, devices, problems, has_nvidia_driver, numa_nodes)
GPUBENCH_DEFINE_JSON(Extras, forward_gb_per_s, reverse_gb_per_s, together_gb_per_s, bus_gb_per_s,
                     direct_peer_access, huge_pages_granted, host_numa_nodes, transport, threads)
GPUBENCH_DEFINE_JSON(NcclSetup, version, variables)
GPUBENCH_DEFINE_JSON(NetworkPort, name, state, link_layer, gbit_per_s)
GPUBENCH_DEFINE_JSON(NetworkRun, id, hosts, ports)
GPUBENCH_DEFINE_JSON(Outcome, status, reason, verified, is_starved, samples, extras, placement_note,
                     under_load, nccl, start_seconds, pin_gb_per_s)
GPUBENCH_DEFINE_JSON(Progress, device, stage, under_load)
GPUBENCH_DEFINE_JSON(Flow, device, peer, work)
GPUBENCH_DEFINE_JSON(Membership, communicator_id, ranks, first_rank)
GPUBENCH_DEFINE_JSON(Job, devices, flows, is_independent, membership)
GPUBENCH_DEFINE_JSON(LapJob, devices, pairs, are_pairs_on_nvlink, bytes, seconds)
GPUBENCH_DEFINE_JSON(LapRate, gb_per_s, own_gb_per_s, longest_wait_seconds)
GPUBENCH_DEFINE_JSON(LapFailure, kind, load, peer, reason)
GPUBENCH_DEFINE_JSON(GpuLap, bytes, rates.values, reading, failures)
GPUBENCH_DEFINE_JSON(Lap, seconds, gpus)
GPUBENCH_DEFINE_JSON(Finding, code, severity, device, case_name, message, evidence, remedy)
GPUBENCH_DEFINE_JSON(Expectation, min_gb_per_s, max_seconds, min_percent_of_limit)
GPUBENCH_DEFINE_JSON(PlannedRow, device, peer, together_devices, work, expectations, peer_host)
GPUBENCH_DEFINE_JSON(PlannedJob, backend, job, device_ids, rows)
GPUBENCH_DEFINE_JSON(RowOutcome, row, outcome)
GPUBENCH_DEFINE_JSON(CardReading, device, facts)
GPUBENCH_DEFINE_JSON(Plan, backends, devices, rows, jobs, rounds, batch_seconds, is_parallel,
                     left_out, findings, network)

Json log_entry_to_json(const LogEntry& entry) {
  return std::visit([](const auto& which) { return Json(which); }, entry);
}

LogEntry log_entry_from(const Json& json) {
  if (json.contains("jobs")) {
    return json.get<Plan>();
  }
  if (json.contains("facts")) {
    return json.get<CardReading>();
  }
  return json.contains("outcome") ? LogEntry{json.get<RowOutcome>()} : json.get<Finding>();
}

}  // namespace gpubench
// NOLINTEND(misc-use-internal-linkage)
