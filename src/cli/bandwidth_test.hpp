#pragma once

#include <span>
#include <string>

#include "shell/console.hpp"

namespace gpubench {

// The command, and in any case of letters the name under which the executable is that command.
inline constexpr std::string_view bandwidth_test_name = "bandwidthtest";

// Every error ends as "Result = FAIL" and exit code 1, as in the original.
int bandwidth_test_command(std::span<const std::string> arguments, Console& console);

}  // namespace gpubench
