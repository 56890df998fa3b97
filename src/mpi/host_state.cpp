#include "mpi/host_state.hpp"

#include "base/json.hpp"
#include "model/protocol.hpp"

namespace gpubench::mpi {

std::string encode(const HostState& state) {
  const RunSettings& order = state.order;
  // A path need not be UTF-8, which JSON's strings are.
  const auto bytes = [](const std::string& path) {
    return std::vector<char>(path.begin(), path.end());
  };
  Json json{{"spec", order.spec},
            {"labels", order.labels},
            {"folder", bytes(order.folder)},
            {"timeout_seconds", order.timeout_seconds},
            {"is_verbose", order.is_verbose},
            {"is_dry_run", order.is_dry_run},
            {"host", state.host},
            {"inventories", Json::array()},
            {"report", state.report},
            {"saved_as", bytes(state.saved_as)},
            {"failures", state.failures},
            {"signal", state.signal},
            {"refusal", state.refusal},
            {"is_halted", state.is_halted}};
  for (const RankInventory& inventory : state.inventories) {
    Json backends = Json::object();
    for (const Discovery& backend : inventory.backends) {
      backends[backend.backend] = protocol::encode(backend);
    }
    json["inventories"].push_back({{"rank", inventory.rank},
                                   {"backends", backends},
                                   {"environment", inventory.environment},
                                   {"faults", inventory.faults}});
  }
  return to_text(json);
}

HostState decode_host_state(const std::string& line) {
  const Json json = parse_json(line);
  const auto path_at = [&](const char* key) {
    const auto bytes = json.at(key).get<std::vector<char>>();
    return std::string(bytes.begin(), bytes.end());
  };
  HostState state{.order = {.spec = json.at("spec").get<std::string>(),
                            .labels = json.at("labels").get<Labels>(),
                            .folder = path_at("folder"),
                            .timeout_seconds = json.at("timeout_seconds").get<double>(),
                            .is_verbose = json.at("is_verbose").get<bool>(),
                            .is_dry_run = json.at("is_dry_run").get<bool>()},
                  .host = json.at("host").get<std::string>(),
                  .report = json.at("report").get<std::string>(),
                  .saved_as = path_at("saved_as"),
                  .failures = json.at("failures").get<std::vector<std::string>>(),
                  .signal = json.at("signal").get<int>(),
                  .refusal = json.at("refusal").get<std::string>(),
                  .is_halted = json.at("is_halted").get<bool>()};
  for (const Json& each : json.at("inventories")) {
    RankInventory& inventory = state.inventories.emplace_back(
        RankInventory{.rank = each.at("rank").get<int>(),
                      .environment = each.at("environment").get<Labels>(),
                      .faults = each.at("faults").get<Labels>()});
    for (const auto& [name, text] : each.at("backends").items()) {
      inventory.backends.push_back(protocol::decode_discovery(text.get<std::string>(), name));
    }
  }
  return state;
}

}  // namespace gpubench::mpi
