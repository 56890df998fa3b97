#pragma once

#include "analysis/cache_levels.hpp"
#include "output/formats/document.hpp"

namespace gpubench {

Section section_of(const CacheLevels& sweep);

}  // namespace gpubench
