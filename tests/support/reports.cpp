#include "support/reports.hpp"

#include <fmt/format.h>

#include <random>

#include "base/json.hpp"
#include "base/text_file.hpp"
#include "base/time.hpp"
#include "report/json.hpp"
#include "report/read.hpp"

namespace gpubench::test {

DeviceInfo gpu(const std::string& host, std::size_t index, const std::string& backend) {
  return {.backend = backend,
          .index = index,
          .name = "H100",
          .driver = "580",
          .uuid = fmt::format("GPU-{}-{}", host, index),
          .pci = pci_address(0, index + 1, 0, 0),
          .cache_bytes = 50U << 20U,
          .facts = {.link_max_generation = 5,
                    .link_max_width = 16,
                    .memory_limit_gb_per_s = 3352.32,
                    .link_generation = 5,
                    .link_width = 16}};
}

Result measured(const std::string& device, const Case& work, double seconds) {
  return {.device = device,
          .work = work,
          .status = Status::ok,
          .verified = true,
          .rounds = {{seconds * 0.999}, {seconds}, {seconds * 1.001}}};
}

Report healthy_report(const std::string& host, std::size_t gpus) {
  Report report{.started = 1'798'192'800, .complete = true, .host = {.name = host}};
  for (std::size_t index = 0; index < gpus; ++index) {
    const std::string id = report.record.devices.emplace_back(gpu(host, index)).id();
    report.record.results.push_back(measured(id, transfer(Benchmark::h2d, large), pinned_seconds));
    report.record.results.push_back(measured(id, d2d(large), d2d_seconds));
  }
  return report;
}

Report with_peer_copies(Report report) {
  const Case p2p{.benchmark = Benchmark::p2p, .method = Method::api, .bytes = large};
  for (const DeviceInfo& from : report.record.devices) {
    for (const DeviceInfo& to : report.record.devices) {
      if (&from != &to) {
        report.record.results.emplace_back(measured(from.id(), p2p, 0.001)).peer = to.id();
      }
    }
  }
  return report;
}

void slow_down(Result& result, double factor) {
  for (Samples& round : result.rounds) {
    for (double& seconds : round) {
      seconds *= factor;
    }
  }
}

void fail(Result& result, Status status) {
  result.status = status;
  result.reason = "it broke";
  result.rounds.clear();
}

void remove_gpu(Report& report, std::size_t index) {
  auto& [backends, devices, results, findings, nccl, network, soak] = report.record;
  const std::string id = devices.at(index).id();
  std::erase_if(results, [&](const Result& each) { return each.device == id || each.peer == id; });
  std::erase_if(devices, [&](const DeviceInfo& each) { return each.id() == id; });
  for (DeviceInfo& device : std::span{devices}.subspan(index)) {
    const std::string old = device.id();
    --device.index;
    for (Result& result : results) {
      result.device = result.device == old ? device.id() : result.device;
      result.peer = result.peer == old ? device.id() : result.peer;
    }
  }
}

Report as_host(Report report, const std::string& host) {
  report.host.name = host;
  for (DeviceInfo& device : report.record.devices) {
    device.uuid = gpu(host, device.index).uuid;
  }
  return report;
}

Report noisy_node(const std::string& host, int night) {
  Report report = with_peer_copies(healthy_report(host, 8));
  report.started.value() += night * seconds_per_day;
  for (const DeviceInfo& device : report.record.devices) {
    report.record.results.push_back(
        measured(device.id(), transfer(Benchmark::d2h, large), pinned_seconds));
  }
  std::mt19937_64 card(std::hash<std::string>{}(host));
  std::mt19937_64 run(std::hash<std::string>{}(fmt::format("{} {}", host, night)));
  for (Result& row : report.record.results) {
    const auto noise = [&](std::mt19937_64& random) {
      return std::normal_distribution(1.0,
                                      has_host_buffer(row.work.value()) ? 0.005 : 0.002)(random);
    };
    slow_down(row, noise(card) * noise(run));
    for (Samples& round : row.rounds) {
      round.front() *= noise(run);
    }
  }
  return report;
}

void slow_down(Report& report, double factor, const std::function<bool(const Result&)>& holds) {
  for (Result& row : report.record.results) {
    slow_down(row, holds(row) ? factor : 1);
  }
}

std::vector<Report> recorded_reports(const std::string& file) {
  const Json cases = Json::parse(read_text_file(SOURCE_DIR "/tests/data/" + file)).at("cases");
  Report frame = healthy_report("recorded", 0);
  frame.record.devices = {gpu("recorded", 0), gpu("recorded", 0, "opencl")};
  std::vector<Report> reports;
  for (std::size_t first = 0; first + 3 <= cases.at(0).at("quartiles").size(); first += 3) {
    Json report = Json::parse(to_json_text(frame));
    for (Json row : cases) {
      for (std::size_t round = first; round < first + 3; ++round) {
        // Five samples that have these very quartiles.
        const auto three = row.at("quartiles").at(round).get<Samples>();
        row["rounds"].push_back({three[0], three[0], three[1], three[2], three[2]});
      }
      row.erase("quartiles");
      row["status"] = "ok";
      report["results"].push_back(row);
    }
    reports.push_back(parse_report(report.dump(), file));
    reports.back().started.value() += std::ssize(reports);
  }
  return reports;
}

}  // namespace gpubench::test
