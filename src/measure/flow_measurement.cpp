#include "measure/flow_measurement.hpp"

#include <fmt/format.h>

#include <future>

#include "device/host_pages.hpp"
#include "measure/errors.hpp"
#include "measure/memory_check.hpp"

namespace gpubench {
namespace {

std::optional<unsigned> threads_of(const Workload& workload) {
  unsigned threads = workload.staging ? workload.staging->threads().threads_used() : 0;
  for (const auto& queue : workload.queues) {
    threads += queue->threads_used();
  }
  return threads > 0 ? std::optional{threads} : std::nullopt;
}

}  // namespace

void FlowMeasurement::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const CutShort&) {
    // Processes take turns on a GPU, and a single operation may wait for the other's whole turn.
    if (const Facts now = host_->read_under_load(device, false); now.other_processes > 0U) {
      reading_under_load.absorb(now);
      outcome.end_as(Status::skipped,
                     "another process is using the GPU, so its repetitions cannot be proven; "
                     "measure again when nvidia-smi lists none");
    } else {
      end_with_current_error(outcome, *work_, trial_, may_lack_memory_);
    }
  } catch (const std::exception&) {
    end_with_current_error(outcome, *work_, trial_, may_lack_memory_);
  }
}

void FlowMeasurement::bind(bool this_thread_only) {
  Binding binding = host_->bind(work_->numa, device, this_thread_only);
  context.placement = {.numa = work_->numa, .nodes = std::move(binding.nodes)};
  outcome.placement_note = std::move(binding.shortfall);
  cpus = host_->cpus();
}

std::function<void()> FlowMeasurement::binder() const {
  return [this] { host_->bind(work_->numa, device, true); };
}

std::uint64_t FlowMeasurement::allocate(Pace pace, std::uint64_t claimed_bytes,
                                        const std::function<void()>& free_spare_buffers) {
  may_lack_memory_ = true;
  context.slot_count = slot_count(*work_, pace.batch_seconds, context.is_concurrent);
  context.slot_stride = slot_stride(*work_);
  const auto try_allocating = [&] {
    auto free_bytes = host_->free_memory_bytes();
    if (free_bytes) {
      *free_bytes -= std::min(*free_bytes, claimed_bytes);
    }
    std::uint64_t needed = 0;
    for (Device* end : {context.own.device, context.peer.device}) {
      if (end != nullptr) {
        needed = require_memory(*work_, context.room(), end->memory_limits(), free_bytes);
      }
    }
    trial_.emplace(*work_, make_workload(*work_, context), context, pace);
    return needed;
  };
  try {
    return try_allocating();
  } catch (const OutOfMemory&) {
    free_spare_buffers();
    return try_allocating();
  }
}

void FlowMeasurement::start() {
  trial().start();
  may_lack_memory_ = false;
}

void FlowMeasurement::warm_up(double min_seconds) {
  if (!host_->can_read(device)) {
    trial().warm_up(min_seconds);
    return;
  }
  auto reading = std::async(std::launch::async, [&] {
    host_->sleep(min_seconds / 2);
    return host_->read_under_load(
        device,
        has_host_buffer(*work_) || (has_peer(*work_) && host_->reaches_peers_by_pcie(device)));
  });
  trial().warm_up(min_seconds);
  while (reading.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    trial().run_a_batch();
  }
  reading_under_load = reading.get();
}

void FlowMeasurement::conclude() {
  outcome.extras.threads = threads_of(trial().workload());
  trial().verify_value();
  if (work_->bytes > 0) {
    outcome.verified = true;
  }
  Extras& extras = outcome.extras;
  const std::vector<unsigned>& wanted_nodes = context.placement.nodes;
  for (const auto& buffer : trial().workload().host_buffers) {
    for (const unsigned node :
         host_->nodes_of(buffer->bytes().subspan(work_->offset, buffer_bytes(*work_)))) {
      extras.host_numa_nodes.insert(node);
      if (!wanted_nodes.empty() && !contains(wanted_nodes, node) && !outcome.placement_note) {
        outcome.placement_note =
            fmt::format("host pages landed on node {}; is the wanted one full?", node);
      }
    }
    if (work_->memory == Memory::huge_pages && extras.huge_pages_granted != false) {
      extras.huge_pages_granted = is_in_huge_pages(*buffer);
    }
  }
  // Such a kernel has timed the GPU's own memory, and not the link.
  if (kernel_touches_host(*work_)) {
    const auto own_nodes = host_->numa_nodes();
    if (!own_nodes.empty() && !std::ranges::includes(own_nodes, extras.host_numa_nodes)) {
      throw Unsupported("the driver moved the host's pages to the GPU; use --memory pinned");
    }
  }
  // The node's number is in the case's name, so another node's figure must not stand there.
  const auto named_node = parse_unsigned(work_->numa);
  if (named_node && !extras.host_numa_nodes.empty() &&
      !contains(extras.host_numa_nodes, *named_node)) {
    throw Unsupported(fmt::format(
        "no host page landed on node {}; is it full, or closed to this process?", *named_node));
  }
}

}  // namespace gpubench
