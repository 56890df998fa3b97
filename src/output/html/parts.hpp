#pragma once

#include "output/html/markup.hpp"

// Each returns a section of the page, or nothing if the reports have nothing for it.
namespace gpubench::html {

std::string verdicts(std::span<const Source> sources);
std::string findings(std::span<const Source> sources);
std::string timelines(std::span<const Source> sources);
std::string bars(std::span<const Source> sources);
std::string sweeps(std::span<const Source> sources);
std::string pieces(std::span<const Source> sources);
std::string caches(std::span<const Source> sources);
std::string heat_maps(std::span<const Source> sources);

}  // namespace gpubench::html
