#include "model/code.hpp"

namespace gpubench {
namespace {

constexpr bool fault = true;
constexpr bool no_fault = false;

constexpr auto code_table = [] {
  using enum Code;
  using enum Severity;
  return std::to_array<CodeTraits>({
      {not_built, "not_built", info, no_fault},
      {no_driver, "no_driver", info, no_fault},
      {no_device, "no_device", info, no_fault},
      {no_loader, "no_loader", info, no_fault},
      {no_platform, "no_platform", info, no_fault},
      {icd_not_registered, "icd_not_registered", info, no_fault},
      {icd_broken, "icd_broken", info, fault},
      {no_offload_device, "no_offload_device", info, fault},
      {bad_setting, "bad_setting", error, fault},
      {no_device_copy, "no_device_copy", info, no_fault},
      {no_usm, "no_usm", info, no_fault},
      {gpu_too_old, "gpu_too_old", info, no_fault},
      {gpu_unreached, "gpu_unreached", info, fault},
      {driver_too_old, "driver_too_old", error, fault},
      {driver_mismatch, "driver_mismatch", error, fault},
      {driver_failed, "driver_failed", error, fault},
      {driver_not_loaded, "driver_not_loaded", error, fault},
      {gpu_busy, "gpu_busy", error, fault},
      {gpu_prohibited, "gpu_prohibited", error, fault},
      {gpu_lost, "gpu_lost", error, fault},
      {gpu_off_bus, "gpu_off_bus", error, fault},
      {runner_failed, "runner_failed", error, fault},

      {simulated, "simulated", info, no_fault},
      {cpu_fallback, "cpu_fallback", info, no_fault},
      {cases_left_out, "cases_left_out", info, no_fault},
      {model_unmatched, "model_unmatched", warning, no_fault},
      {conditions_differ, "conditions_differ", info, no_fault},
      {placement, "placement", info, no_fault},
      {rounds_missing, "rounds_missing", warning, no_fault},
      {cpu_starved, "cpu_starved", error, fault},
      {binding_narrow, "binding_narrow", warning, no_fault},
      {interrupted, "interrupted", warning, no_fault},
      {no_such_device, "no_such_device", error, fault},
      {device_given_up, "device_given_up", error, fault},
      {device_unmeasured, "device_unmeasured", error, fault},
      {case_unmeasured, "case_unmeasured", error, fault},
      {devices_apart, "devices_apart", error, fault},
      {nothing_measured, "nothing_measured", error, fault},
      {expect_unmet, "expect_unmet", error, no_fault},
      {run_failed, "run_failed", error, fault},

      {import_caveat, "import_caveat", info, no_fault},
      {not_imported, "not_imported", info, no_fault},
      {runs_differ, "runs_differ", warning, fault},
      {peer_access_slower, "peer_access_slower", warning, fault},
      {tool_failed, "tool_failed", error, fault},
      {log_cut_off, "log_cut_off", error, fault},

      {figure_edited, "figure_edited", info, no_fault},

      {link_narrow, "link_narrow", warning, fault,
       "reseat the card and its riser, and check the slot's wiring and its bifurcation in the "
       "firmware"},
      {link_slow, "link_slow", warning, fault,
       "check which generation the slot offers and the firmware sets, and look for AER errors in "
       "dmesg"},
      {slot_narrow, "slot_narrow", info, no_fault,
       "if that is not how the machine is built, check the slot's bifurcation in the firmware"},
      {slot_slow, "slot_slow", info, no_fault,
       "use a newer slot, or check which generation the firmware sets"},
      {uplink_narrow, "uplink_narrow", warning, fault,
       "reseat the switch's board and its cables, and look for AER errors in dmesg"},
      {uplink_limit, "uplink_limit", info, no_fault,
       "that is how the machine is built, unless its firmware holds the link back"},
      {nvlink_down, "nvlink_down", warning, fault,
       "see nvidia-smi nvlink -s and the Xid messages in dmesg; reset the GPU, and if the link "
       "stays down, reseat the card or its bridge"},
      {fabric_not_ready, "fabric_not_ready", warning, fault,
       "see Fabric in nvidia-smi -q and the log of nvidia-fabricmanager; restart that, in the "
       "driver's version, and reset the GPUs"},
      {memory_clock_low, "memory_clock_low", warning, fault,
       "see the set clocks and the memory's temperature in nvidia-smi -q"},
      {throttled, "throttled", warning, fault, "check the card's cooling and its power supply"},
      {gpu_shared, "gpu_shared", warning, no_fault, "measure again when nvidia-smi lists none"},
      {above_limit, "above_limit", warning, fault,
       "a cache served it or the limit is misreported, so do not use the figure; try a larger size "
       "or another method"},
      {far_under_link, "far_under_link", warning, fault,
       "look for other load on the host, a slower PCIe switch above the card (lspci -tv), the "
       "IOMMU and the NUMA placement"},
      {far_under_memory, "far_under_memory", warning, fault,
       "look at the memory clock, other processes and ECC errors in nvidia-smi -q"},
      {far_under_peer, "far_under_peer", warning, fault,
       "look for other load on both GPUs, and for errors in nvidia-smi nvlink -e"},
      {no_peer_access, "no_peer_access", warning, fault,
       "see nvidia-smi topo -p2p n, and check that nvidia-fabricmanager runs and that no option of "
       "the driver turns peer access off"},
      {far_numa_node, "far_numa_node", warning, no_fault,
       "for the best figure use --numa near, and give the job CPUs and memory on the GPU's node"},
      {noisy, "noisy", info, no_fault, "use more --rounds, or measure when the host is idle"},
      {fits_in_cache, "fits_in_cache", info, no_fault,
       "for the memory's figure, use buffers of four times that"},
      {pageable_cost, "pageable_cost", info, no_fault,
       "pin the buffers that you reuse, or copy through pinned chunks (--method staged)"},
      {cpu_not_gpu, "cpu_not_gpu", info, no_fault,
       "--device gpu measures GPUs alone, and fails if there is none"},

      {pcie_errors, "pcie_errors", warning, fault,
       "reseat the card and its riser, and look for AER errors in dmesg"},
      {nvlink_errors, "nvlink_errors", warning, fault,
       "find the link in nvidia-smi nvlink -e; reset the GPU, and if the errors go on, reseat the "
       "card or its bridge"},
      {ecc_errors, "ecc_errors", warning, fault,
       "see nvidia-smi -q -d ECC,ROW_REMAPPER; reset the GPU, and if the errors go on, replace it"},
      {earlier_errors, "earlier_errors", warning, fault,
       "look in dmesg for when they came, and watch whether the count still rises"},
      {xid, "xid", warning, fault, "see the Xid messages in dmesg, and NVIDIA's Xid catalog"},
      {remap_pending, "remap_pending", warning, fault, "reset the GPU, or reboot"},
      {remap_failed, "remap_failed", warning, fault,
       "replace the card; nvidia-smi -q -d ROW_REMAPPER has the proof"},
      {recovery_needed, "recovery_needed", warning, fault,
       "stop the GPU's jobs, and do what GPU Recovery Action in nvidia-smi -q says"},

      {network_slow, "network_slow", warning, fault,
       "look at that GPU's network card, its cable and its switch port, with ibstat and mlxlink; "
       "where only the path between two hosts is slow, at the switches between them"},
      {network_failed, "network_failed", warning, fault,
       "look in dmesg, at the ports in ibstat and at any firewall; NCCL_DEBUG=INFO with --verbose "
       "shows NCCL's own account"},
      {network_sockets, "network_sockets", warning, fault,
       "check that the ports are active, that the job has libibverbs and /dev/infiniband, and that "
       "NCCL_IB_HCA names them; if sockets are meant, set NCCL_IB_DISABLE=1"},
      {network_ports, "network_ports", warning, fault,
       "compare ibstat with a healthy host's, and look at the cable and the switch port"},

      {host_shared, "host_shared", info, no_fault},
      {wrong_data, "wrong_data", error, fault,
       "run no job on the card; look for ECC errors in nvidia-smi -q, and for Xid messages in "
       "dmesg"},
      {case_failed, "case_failed", error, fault,
       "look for Xid and GPU errors in dmesg, and reset the GPU"},
      {deadline, "deadline", error, fault,
       "look for Xid and GPU errors in dmesg; if the node only needs longer, raise --deadline"},
      {gpu_hung, "gpu_hung", error, fault},
      {not_judged, "not_judged", error, fault,
       "this says nothing against the hardware: fix that cause, and check again"},
      {gpu_count, "gpu_count", warning, fault,
       "compare lspci with nvidia-smi, and see CUDA_VISIBLE_DEVICES and dmesg"},
      {gpu_missing, "gpu_missing", warning, fault,
       "look for the card in lspci and dmesg; power-cycle the node, and check its seat and power"},
      {unlike_reference, "unlike_reference", warning, fault,
       "find how the node differs from the healthy one: cards, risers, bridges, firmware settings"},
      {no_nvlink, "no_nvlink", warning, fault,
       "see nvidia-smi nvlink -s and topo -m, and check that nvidia-fabricmanager runs"},
      {nvlink_slow, "nvlink_slow", warning, fault,
       "look for a link that is inactive in nvidia-smi nvlink -s, or has errors in nvlink -e"},
      {collective_slow, "collective_slow", warning, fault,
       "run gpubench check on the node to find the GPU or the link, and look at the job's NCCL_ "
       "variables"},
      {behind_siblings, "behind_siblings", warning, fault,
       "compare its link, clocks and errors with the others' in nvidia-smi -q; swap two cards to "
       "see whether it follows the card or the slot"},
      {slow_together, "slow_together", warning, fault,
       "look at ACS and the IOMMU in gpubench list topology, and at the firmware of the host and "
       "its switches"},
      {power_limit_low, "power_limit_low", warning, fault,
       "see nvidia-smi -q -d POWER, and check the card's power cables"},
      {rate_sagged, "rate_sagged", warning, fault,
       "look at the heat, the clocks and the errors of that time in gpubench show; for a link, "
       "also "
       "at other load on the host"},
      {rate_stalled, "rate_stalled", warning, fault,
       "look for Xid and AER messages of that time in dmesg"},
  });
}();

static_assert(std::ranges::all_of(code_table,
                                  [](const CodeTraits& row) {
                                    return &row ==
                                           &code_table.at(static_cast<std::size_t>(row.code));
                                  }),
              "the table has one row for each Code, in their order");

}  // namespace

std::span<const CodeTraits> codes() {
  return code_table;
}

const CodeTraits& traits_of(Code code) {
  return code_table.at(static_cast<std::size_t>(code));
}

}  // namespace gpubench
