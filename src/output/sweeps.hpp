#pragma once

#include "model/sweep.hpp"
#include "output/formats/document.hpp"

namespace gpubench {

// Without rows; `first_title` is that of the column which names each sweep.
Grid sweep_grid(std::string first_title);

// Adds nothing unless the series is a sweep.
void add_sweep(Grid& grid, std::string name, const Series& series);

}  // namespace gpubench
