#include "model/extras_json.hpp"

#include "base/json.hpp"

namespace gpubench {

Json extras_to_json(const Extras& extras) {
  return {{"forward_gb_per_s", or_null(extras.forward_gb_per_s)},
          {"reverse_gb_per_s", or_null(extras.reverse_gb_per_s)},
          {"together_gb_per_s", or_null(extras.together_gb_per_s)},
          {"direct_peer_access", or_null(extras.direct_peer_access)},
          {"huge_pages_granted", or_null(extras.huge_pages_granted)},
          {"host_numa_nodes",
           extras.host_numa_nodes.empty() ? Json(nullptr) : Json(extras.host_numa_nodes)}};
}

Extras extras_from_json(const Json& json) {
  using Nodes = std::set<unsigned>;
  return {.forward_gb_per_s = optional_at<double>(json, "forward_gb_per_s"),
          .reverse_gb_per_s = optional_at<double>(json, "reverse_gb_per_s"),
          .together_gb_per_s = optional_at<double>(json, "together_gb_per_s"),
          .direct_peer_access = optional_at<bool>(json, "direct_peer_access"),
          .huge_pages_granted = optional_at<bool>(json, "huge_pages_granted"),
          .host_numa_nodes = optional_at<Nodes>(json, "host_numa_nodes").value_or(Nodes{})};
}

}  // namespace gpubench
