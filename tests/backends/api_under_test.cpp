#include "api_under_test.hpp"

namespace gpubench::test {

std::string api_name() {
  return API_NAME;
}

std::string device_kinds() {
  return DEVICE_KINDS;
}

}  // namespace gpubench::test
