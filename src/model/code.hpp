#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/names.hpp"

namespace gpubench {

enum class Severity : std::uint8_t { info, warning, error };
constexpr auto enum_names(Severity /*tag*/) {
  return names("info", "warning", "error");
}

// Every kind of finding. Each has a row in code.cpp, and one in the manual.
enum class Code : std::uint8_t {
  // Why an API or a device cannot be used.
  not_built,
  no_driver,
  no_device,
  no_loader,
  no_platform,
  icd_not_registered,
  icd_broken,
  no_offload_device,
  bad_setting,
  no_device_copy,
  no_usm,
  gpu_too_old,
  gpu_unreached,
  driver_too_old,
  driver_mismatch,
  driver_failed,
  driver_not_loaded,
  gpu_busy,
  gpu_prohibited,
  gpu_lost,
  gpu_off_bus,
  runner_failed,

  // The run.
  simulated,
  cpu_fallback,
  cases_left_out,
  model_unmatched,
  conditions_differ,
  placement,
  rounds_missing,
  cpu_starved,
  binding_narrow,
  interrupted,
  no_such_device,
  device_given_up,
  device_unmeasured,
  case_unmeasured,
  devices_apart,
  nothing_measured,
  expect_unmet,
  run_failed,

  // Imported logs.
  import_caveat,
  not_imported,
  runs_differ,
  peer_access_slower,
  tool_failed,
  log_cut_off,

  // Saved reports.
  figure_edited,

  // The card's state, and the figures.
  link_narrow,
  link_slow,
  slot_narrow,
  slot_slow,
  uplink_narrow,
  uplink_limit,
  nvlink_down,
  fabric_not_ready,
  memory_clock_low,
  throttled,
  gpu_shared,
  above_limit,
  far_under_link,
  far_under_memory,
  far_under_peer,
  no_peer_access,
  far_numa_node,
  noisy,
  fits_in_cache,
  pageable_cost,
  cpu_not_gpu,

  // The card's errors.
  pcie_errors,
  nvlink_errors,
  ecc_errors,
  earlier_errors,
  xid,
  remap_pending,
  remap_failed,
  recovery_needed,

  // A run across hosts.
  network_slow,
  network_failed,
  network_sockets,
  network_ports,

  // Those that only `check` gives.
  host_shared,
  wrong_data,
  case_failed,
  deadline,
  gpu_hung,
  not_judged,
  gpu_count,
  gpu_missing,
  unlike_reference,
  no_nvlink,
  nvlink_slow,
  collective_slow,
  behind_siblings,
  slow_together,
  power_limit_low,
  // And only of a soak.
  rate_sagged,
  rate_stalled,
};

struct CodeTraits {
  Code code;
  // As reports spell it.
  std::string_view name;
  // The usual one. Some findings are graded by their cause or their size.
  Severity severity;
  // Whether it tells of something broken. Such an error is exit 3, and any other error exit 1.
  bool is_fault;
  // Empty where the remedy depends on the cause, and so comes with the message.
  std::string_view remedy;
};

std::span<const CodeTraits> codes();
const CodeTraits& traits_of(Code code);

}  // namespace gpubench
