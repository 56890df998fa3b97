#include "output/caches.hpp"

#include "output/html/parts.hpp"

namespace gpubench::html {

std::string caches(std::span<const Source> sources) {
  std::string cards;
  for (const Source& source : sources) {
    for (const CacheLevels& sweep : cache_levels_of(source.report->record)) {
      cards += titled_card(sweep.name, source, *sweep.device, table_and_notes(section_of(sweep)));
    }
  }
  return section("Caches",
                 "Each level is a stretch of sizes over which a load takes the same time.", cards);
}

}  // namespace gpubench::html
