#include "base/json.hpp"

// Not inline, so that the parser and the printer are compiled only once.
namespace gpubench {

Json parse_json(std::string_view text) {
  return Json::parse(text, nullptr, true, true);
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gpubench
