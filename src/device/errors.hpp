#pragma once

#include <stdexcept>
#include <string>

namespace gpubench {

// The API or the device cannot do this at all.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It could be done with more memory.
class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A call into the API failed. The device may be unusable for the rest of the process.
class DeviceError : public std::runtime_error {
 public:
  DeviceError(const std::string& message, int native_code)
      : std::runtime_error(message), native_code_(native_code) {}

  [[nodiscard]] int native_code() const { return native_code_; }

 private:
  int native_code_;
};

}  // namespace gpubench
