#include "model/version.hpp"

#include <fmt/format.h>

namespace gpubench {

std::string_view gpubench_version() {
  return GPUBENCH_VERSION;
}

std::string newer_format_message(std::string_view format_version) {
  return fmt::format("format_version {} is newer than this gpubench reads ({}); update gpubench",
                     format_version, report_format_version);
}

}  // namespace gpubench
