#include "output/offload.hpp"

#include <fmt/format.h>

#include "analysis/offload/verdict.hpp"
#include "base/json.hpp"
#include "base/size.hpp"
#include "output/numbers.hpp"

namespace gpubench {
namespace {

std::string speedup_text(double speedup) {
  return speedup < 0.01 ? "under 0.01 x" : fmt::format("{:.2f} x", speedup);
}

std::string strategy_text(const Strategy& strategy) {
  return fmt::format("{} memory, {}overlapped{}", name_of(strategy.memory),
                     strategy.is_overlapped ? "" : "not ",
                     strategy.keeps_data ? ", data kept on the device" : "");
}

Section section_of(const DevicePredictions& each) {
  Section section{.title = fmt::format("{}  {}", each.device->id(), each.device->name),
                  .grid = {.columns = {{.title = "data"},
                                       {.title = "memory"},
                                       {.title = "overlapped"},
                                       {.title = "time", .is_number = true},
                                       {.title = "speed-up", .is_number = true},
                                       {.title = "bottleneck"},
                                       {.title = "breaks even"}}}};
  for (const Prediction& prediction : each.predictions) {
    const auto& repeats = prediction.break_even_repeats;
    section.grid.rows.push_back(
        {.cells = {prediction.strategy.keeps_data ? "kept on the device" : "copied each repeat",
                   std::string{name_of(prediction.strategy.memory)},
                   prediction.strategy.is_overlapped ? "yes" : "no",
                   duration_text(prediction.seconds), speedup_text(prediction.speedup),
                   std::string{name_of(prediction.bottleneck)},
                   repeats ? "from " + counted(*repeats, "repeat") : "never"}});
  }
  return section;
}

std::string start_text_of(const OffloadVerdict& verdict) {
  const Prediction& best = *verdict.best;
  const bool pins =
      best.strategy.memory != HostMemory::pageable && verdict.device->kind != DeviceKind::cpu;
  const std::string what = "Starting " + verdict.device->backend + (pins ? " and pinning" : "");
  if (!best.start_seconds) {
    return fmt::format(
        "{} is left out, since the report lacks its cost; measure that with: gpubench run offload "
        "--device {}",
        what, verdict.device->id());
  }
  std::string cost =
      fmt::format("{} takes {} once in each process", what, duration_text(*best.start_seconds));
  if (!verdict.paid_back_after_jobs) {
    return cost;
  }
  const std::string jobs = counted(*verdict.paid_back_after_jobs, "job");
  return verdict.soonest_paid == &best
             ? fmt::format("{}, which is paid back after {}", cost, jobs)
             : fmt::format("{}; starting is paid back soonest on {} with {}, after {}", cost,
                           verdict.soonest_paid_device->id(),
                           strategy_text(verdict.soonest_paid->strategy), jobs);
}

std::string loss_text_of(const OffloadVerdict& verdict, const Offload& offload) {
  if (!verdict.soonest_repeats) {
    return "Offloading never pays";
  }
  if (offload.is_kernel_unknown) {
    return "Offloading does not pay here, even with a kernel that only waits for memory";
  }
  return fmt::format(
      "Offloading does not pay here; with the data kept on the device it breaks even at {}",
      counted(*verdict.soonest_repeats, "repeat"));
}

std::string conclusion_of(const OffloadVerdict& verdict, const Offload& offload) {
  const Prediction& best = *verdict.best;
  const std::string how =
      fmt::format("on {}, with {}", verdict.device->id(), strategy_text(best.strategy));
  switch (verdict.gain) {
    case Gain::about_even:
      return fmt::format("Offloading is about even: at best {} {}, and up to {:.0f}% may be noise",
                         speedup_text(best.speedup), how, 100 * (best.doubt - 1));
    case Gain::does_not_pay:
      return loss_text_of(verdict, offload);
    case Gain::depends_on_kernel:
      return fmt::format(
          "It depends on the kernel: offloading gains if one repeat takes under {} {}; give that "
          "time as --gpu-seconds. {}",
          duration_text(best.longest_kernel_seconds.value()), how, start_text_of(verdict));
    case Gain::pays:
      break;
  }
  const std::uint64_t jobs = verdict.paid_back_after_jobs.value_or(1);
  return fmt::format("Offloading pays{}: at best {} {}. {}",
                     jobs > 1 ? fmt::format(" only from {} jobs on", jobs) : "",
                     speedup_text(best.speedup), how, start_text_of(verdict));
}

std::string cpu_basis_of(const Offload& offload) {
  if (offload.job.cpu_seconds) {
    return "as given";
  }
  return offload.cpu_threads ? "on " + counted(*offload.cpu_threads, "thread") + ", its best number"
                             : "on threads that the report does not count";
}

}  // namespace

Document offload_document(const Offload& offload) {
  const OffloadJob& job = offload.job;
  Document document{
      .title = fmt::format("{} up, {} down, {} of {} of traffic", rounded_size(job.upload_bytes),
                           rounded_size(job.download_bytes), counted(job.repeats, "repeat"),
                           rounded_size(job.traffic_bytes)),
      .conclusion = conclusion_of(verdict_on(offload), offload)};
  add_notes(document, "On the CPU",
            {fmt::format("{} in all, {} for one repeat, {}", duration_text(offload.cpu_seconds),
                         duration_text(offload.cpu_seconds / static_cast<double>(job.repeats)),
                         cpu_basis_of(offload))});
  if (offload.is_kernel_unknown) {
    document.sections.back().notes.emplace_back(
        "Nothing shows that memory is this job's limit. The times below are the least possible: "
        "those with a kernel that only waits for memory.");
  }
  for (const DevicePredictions& each : offload.devices) {
    document.sections.push_back(section_of(each));
  }
  add_notes(document, "Notes", offload.notes);
  return document;
}

Json offload_json(const Offload& offload) {
  const OffloadVerdict verdict = verdict_on(offload);
  const bool depends = verdict.gain == Gain::depends_on_kernel;
  Json json{
      {"verdict", name_of(verdict.gain)},
      {"summary", conclusion_of(verdict, offload)},
      {"longest_kernel_seconds", depends ? verdict.best->longest_kernel_seconds : std::nullopt},
      {"paid_back_after_jobs", verdict.paid_back_after_jobs},
      {"upload_bytes", offload.job.upload_bytes},
      {"download_bytes", offload.job.download_bytes},
      {"traffic_bytes", offload.job.traffic_bytes},
      {"repeat", offload.job.repeats},
      {"cpu_seconds", offload.cpu_seconds},
      {"cpu_threads", offload.cpu_threads},
      {"gpu_seconds", offload.job.gpu_seconds},
      {"predictions", Json::array()},
      {"notes", offload.notes}};
  for (const DevicePredictions& each : offload.devices) {
    for (const Prediction& prediction : each.predictions) {
      json["predictions"].push_back({{"device", each.device->id()},
                                     {"memory", name_of(prediction.strategy.memory)},
                                     {"overlapped", prediction.strategy.is_overlapped},
                                     {"data", prediction.strategy.keeps_data ? "kept" : "copied"},
                                     {"seconds", prediction.seconds},
                                     {"speedup", prediction.speedup},
                                     {"bottleneck", name_of(prediction.bottleneck)},
                                     {"break_even_repeats", prediction.break_even_repeats},
                                     {"start_seconds", prediction.start_seconds}});
    }
  }
  return json;
}

}  // namespace gpubench
