#pragma once

#include <string>
#include <string_view>

namespace gpubench {

// For an element or a quoted attribute, in XML or HTML. What XML cannot hold is replaced.
std::string xml_text(std::string_view raw);

}  // namespace gpubench
