#pragma once

#include <nlohmann/json_fwd.hpp>

// For headers. The whole of nlohmann/json takes a second to compile, wherever it is included.
namespace gpubench {

using Json = nlohmann::ordered_json;

}  // namespace gpubench
