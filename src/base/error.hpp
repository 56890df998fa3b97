#pragma once

#include <stdexcept>

namespace gpubench {

// A bad flag, spec, report or output path. The message names the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpubench
