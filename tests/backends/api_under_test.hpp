#pragma once

#include <string>

// The conformance suite is compiled once, and linked with each back end and its own copy of these.
namespace gpubench::test {

std::string api_name();
// The kinds of device that the API can have: "cpu,gpu".
std::string device_kinds();

}  // namespace gpubench::test
