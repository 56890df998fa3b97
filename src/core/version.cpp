#include "core/version.hpp"

namespace gpubench {

std::string_view gpubench_version() {
  return GPUBENCH_VERSION;
}

}  // namespace gpubench
