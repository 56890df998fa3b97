#include "output/offload.hpp"

#include <fmt/format.h>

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
                                       {.title = "pays"}}}};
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

std::string conclusion_of(const Offload& offload) {
  const Prediction* best = nullptr;
  const DeviceInfo* device = nullptr;
  std::optional<std::uint64_t> soonest;
  for (const DevicePredictions& each : offload.devices) {
    for (const Prediction& prediction : each.predictions) {
      if (best == nullptr || prediction.seconds < best->seconds) {
        best = &prediction;
        device = each.device;
      }
      if (const auto& repeats = prediction.break_even_repeats) {
        soonest = std::min(soonest.value_or(*repeats), *repeats);
      }
    }
  }
  if (best == nullptr || !soonest) {
    return "Offloading never pays";
  }
  if (best->speedup <= 1) {
    return fmt::format(
        "Offloading does not pay here; with the data kept on the device it does from {}",
        counted(*soonest, "repeat"));
  }
  return fmt::format("Offloading pays: at best {} on {}, with {}", speedup_text(best->speedup),
                     device->id(), strategy_text(best->strategy));
}

}  // namespace

Document offload_document(const Offload& offload) {
  const OffloadJob& job = offload.job;
  Document document{
      .title = fmt::format("{} up, {} down, {} of {} of traffic", rounded_size(job.upload_bytes),
                           rounded_size(job.download_bytes), counted(job.repeats, "repeat"),
                           rounded_size(job.traffic_bytes)),
      .conclusion = conclusion_of(offload)};
  add_notes(document, "On the CPU",
            {fmt::format("{} in all, {} for one repeat, {}", duration_text(offload.cpu_seconds),
                         duration_text(offload.cpu_seconds / static_cast<double>(job.repeats)),
                         job.cpu_seconds ? "as given" : "on all its cores")});
  for (const DevicePredictions& each : offload.devices) {
    document.sections.push_back(section_of(each));
  }
  add_notes(document, "Notes", offload.notes);
  return document;
}

Json offload_json(const Offload& offload) {
  Json json{{"upload_bytes", offload.job.upload_bytes},
            {"download_bytes", offload.job.download_bytes},
            {"traffic_bytes", offload.job.traffic_bytes},
            {"repeat", offload.job.repeats},
            {"cpu_seconds", offload.cpu_seconds},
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
                                     {"break_even_repeats", prediction.break_even_repeats}});
    }
  }
  return json;
}

}  // namespace gpubench
