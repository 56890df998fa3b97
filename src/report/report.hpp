#pragma once

#include <ctime>
#include <map>
#include <set>
#include <string>

#include "machine/host.hpp"
#include "model/record.hpp"
#include "model/version.hpp"

namespace gpubench {

using Labels = std::map<std::string, std::string>;

// It names the tools whose log a report was made from.
inline constexpr const char* imported_label = "imported_from";

struct Report {
  // Of the gpubench that wrote it.
  std::string version{gpubench_version()};
  BuildInfo build;
  std::optional<std::time_t> started;
  std::optional<double> elapsed_seconds;
  bool complete = false;
  Labels labels;
  // As JSON text, since a later release's spec need not be one that this release understands.
  std::string spec = "null";
  // Empty if the spec has none.
  std::string spec_name;
  HostInfo host;
  Record record;
  // A saved report's list of the APIs that were asked, as JSON text. Its record has none.
  std::string saved_backends = "[]";
  // The ids of those that `show --device` leaves out. They stay in the record, since the limit of
  // a copy depends on its peer.
  std::set<std::string> hidden_devices;
  // Where it was read from, if it was.
  std::string file;

  [[nodiscard]] bool is_imported() const { return !started && labels.contains(imported_label); }

  // For messages.
  [[nodiscard]] const std::string& name() const { return file.empty() ? host.name : file; }
};

}  // namespace gpubench
