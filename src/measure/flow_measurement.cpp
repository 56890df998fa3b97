#include "measure/flow_measurement.hpp"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "device/host_pages.hpp"
#include "measure/memory_check.hpp"

namespace gpubench {

void FlowMeasurement::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Unsupported& error) {
    outcome.end_as(Status::unsupported, error.what());
  } catch (const OutOfMemory& error) {
    outcome.end_as(may_lack_memory_ ? Status::skipped : Status::failed,
                   fmt::format("too little memory: {}", error.what()));
  } catch (const WrongData& error) {
    outcome.end_as(Status::failed,
                   fmt::format("wrong data in {} {}", case_name(*work_), error.what()));
    outcome.verified = false;
  } catch (const std::system_error& error) {
    const bool lacks_threads = error.code() == std::errc::resource_unavailable_try_again;
    outcome.end_as(Status::failed,
                   fmt::format("{}{}", error.what(),
                               lacks_threads ? "; raise the limit on threads (ulimit -u)" : ""));
  } catch (const std::exception& error) {
    outcome.end_as(Status::failed, error.what());
  }
}

void FlowMeasurement::bind() {
  Binding binding = host_->bind(work_->numa, device, context.is_concurrent);
  wanted_nodes_ = std::move(binding.nodes);
  outcome.placement_note = std::move(binding.shortfall);
  cpus = cpus_of_this_thread();
}

std::function<void()> FlowMeasurement::binder() const {
  return [this] { host_->bind(work_->numa, device, true); };
}

void FlowMeasurement::start(std::uint64_t reused_bytes) {
  may_lack_memory_ = true;
  auto free_bytes = host_->free_memory_bytes();
  if (free_bytes) {
    *free_bytes += reused_bytes;
  }
  for (Device* end : {context.own.device, context.peer.device}) {
    if (end != nullptr) {
      require_memory(*work_, end->memory_limits(), free_bytes);
    }
  }
  trial_.emplace(*work_, context).start();
  may_lack_memory_ = false;
}

Facts FlowMeasurement::warm_up(double min_seconds, Pace pace) {
  if (!host_->can_read(device)) {
    trial().warm_up(min_seconds, pace);
    return {};
  }
  auto reading = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(std::chrono::duration<double>(min_seconds / 2));
    // A copy between devices may take NVLink, and leave the link to the host idle.
    return host_->read_under_load(device, has_host_buffer(*work_));
  });
  trial().warm_up(min_seconds, pace);
  while (reading.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    trial().run_a_batch();
  }
  return reading.get();
}

void FlowMeasurement::conclude() {
  trial().verify();
  if (work_->bytes > 0) {
    outcome.verified = true;
  }
  Extras& extras = outcome.extras;
  for (const HostBuffer* buffer : trial().workload().host_buffers) {
    for (const unsigned node : host_->nodes_of(buffer->bytes().subspan(work_->offset))) {
      extras.host_numa_nodes.insert(node);
      if (!wanted_nodes_.empty() && !contains(wanted_nodes_, node) && !outcome.placement_note) {
        outcome.placement_note =
            fmt::format("host pages landed on node {}; is the wanted one full?", node);
      }
    }
    if (work_->memory == Memory::huge_pages && extras.huge_pages_granted != false) {
      extras.huge_pages_granted = is_in_huge_pages(*buffer);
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
