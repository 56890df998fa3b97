#pragma once

#include "base/resource.hpp"
#include "machine/nvml_errors.hpp"

namespace gpubench {

// NVIDIA's management library, for reading alone. Whatever it cannot tell is null.
class Nvml : public Resource {
 public:
  explicit Nvml(const std::string& library);
  ~Nvml() override;

  // This also begins to watch for the card's Xid events.
  [[nodiscard]] Facts describe(const DeviceInfo& device);
  [[nodiscard]] std::optional<std::string> serial_of(const DeviceInfo& device) const;
  // Of a device that has been described: its error counters and states, and its Xid events since.
  [[nodiscard]] Facts read_errors(const DeviceInfo& device);
  // Its NVLinks and its fabric.
  [[nodiscard]] Facts read_links(const DeviceInfo& device) const;
  // The calling process must be at work on the device.
  [[nodiscard]] Facts read_under_load(const DeviceInfo& device) const;
  // Whether any process is known to compute on it. An idle server of MPS does not.
  [[nodiscard]] bool is_in_use(const DeviceInfo& device) const;
  // Whether NVLink-C2C joins the device to the CPU.
  [[nodiscard]] bool has_c2c(const DeviceInfo& device) const;

 private:
  [[nodiscard]] nvml::Card card_of(const DeviceInfo& device) const;

  SharedLibrary library_;
  bool is_ready_;
  // It must end before the library shuts down.
  std::optional<XidWatch> xids_;
};

}  // namespace gpubench
