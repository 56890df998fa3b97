#include "output/formats/format.hpp"

#include <iterator>

#include "output/formats/markdown.hpp"
#include "output/formats/table.hpp"

namespace gpubench {

Format parse_format(std::string_view text, std::span<const Format> offered) {
  std::vector<std::string_view> valid;
  std::ranges::transform(offered, std::back_inserter(valid), name_of<Format>);
  if (!contains(valid, normalized(text))) {
    throw InputError(unknown_name_message("--format", text, valid));
  }
  return parse_name<Format>("--format", text);
}

std::string render(const Document& document, Format format, bool with_colour) {
  return format == Format::markdown ? to_markdown(document) : to_table(document, with_colour);
}

}  // namespace gpubench
