#pragma once

#include <optional>
#include <string>

#include "model/case.hpp"

// Which values of the axes go together. Each function gives the cause and the remedy if they do
// not.
namespace gpubench {

// Of the method, the piece, the pitch and the queues.
std::optional<std::string> conflict_of_axes(const Case& work);

// Of the size, in a case whose axes go together.
std::optional<std::string> conflict_of_size(const Case& work);

}  // namespace gpubench
