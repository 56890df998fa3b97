#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "model/code.hpp"
#include "model/facts.hpp"

namespace gpubench {

inline constexpr std::uint32_t nvidia_vendor_id = 0x10DE;
inline constexpr std::uint32_t amd_vendor_id = 0x1002;
inline constexpr std::uint32_t intel_vendor_id = 0x8086;

// Why an API or a device cannot be used.
struct Problem {
  Code code{};
  std::string cause;
  std::string remedy;
  // A fault is something installed that fails, and fails the run. The rest is merely absent.
  bool is_fault = false;
  // It lies in gpubench's own files or its lack of CPU time or memory, and says nothing of the
  // hardware.
  bool is_in_surroundings = false;

  [[nodiscard]] std::string message() const { return cause + "; " + remedy; }
};

// A call into a GPU's driver failed in a way that has no remedy of its own.
Problem driver_fault(std::string_view error);

enum class DeviceKind : std::uint8_t { gpu, cpu, accelerator };
constexpr auto enum_names(DeviceKind /*tag*/) {
  return names("gpu", "cpu", "accelerator");
}

struct DeviceInfo {
  std::string backend;
  std::size_t index = 0;
  DeviceKind kind{};
  std::string name;
  std::optional<std::string> driver;
  std::optional<std::string> uuid;
  std::optional<std::string> pci;
  std::optional<std::uint32_t> vendor_id;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> cache_bytes;
  std::optional<Problem> problem;
  Facts facts;
  // That of the API's own library, where it is not part of the driver: "CUDA 13.0".
  std::optional<std::string> runtime;
  // What a program pays once, to start the API and open this device; and how fast it can pin.
  std::optional<double> start_seconds;
  std::optional<double> pin_gb_per_s;
  // These two are never saved in a report. The second is as the API listed the device.
  std::optional<std::string> serial;
  bool is_in_use = false;

  [[nodiscard]] std::string id() const { return backend + ":" + std::to_string(index); }
  // "cuda:0 (NVIDIA H200, 0000:3b:00.0, GPU-15d2923a-...)"
  [[nodiscard]] std::string description() const;
  // Whether its name has that word: "NVIDIA H20-3e" is an "H20", and no "H2".
  [[nodiscard]] bool is_model(std::string_view word) const;
  [[nodiscard]] bool is_mig_slice() const {
    return facts.mig == true || name.find(" MIG ") != std::string::npos;
  }
};

// Throws std::out_of_range if none has that id.
const DeviceInfo& find_device(const std::vector<DeviceInfo>& devices, const std::string& id);

enum class BackendStatus : std::uint8_t { ok, unavailable, failed };
constexpr auto enum_names(BackendStatus /*tag*/) {
  return names("ok", "unavailable", "failed");
}

// What one API found on this machine.
struct Discovery {
  std::string backend;
  std::vector<DeviceInfo> devices;
  std::vector<Problem> problems;
  // NVIDIA's driver library is installed for this API, so it ought to see NVIDIA's cards.
  bool has_nvidia_driver = false;
  // Those that its runner may use; none if they are not known.
  std::vector<unsigned> numa_nodes;

  [[nodiscard]] BackendStatus status() const;
  // All problems as one text; null if there is none.
  [[nodiscard]] std::optional<std::string> reason() const;
};

// "0000:3b:00.0", as Linux writes it.
std::string pci_address(std::uint64_t domain, std::uint64_t bus, std::uint64_t device,
                        std::uint64_t function);

// With the prefix that nvidia-smi gives it if the device is NVIDIA's; null if all zero.
using UuidBytes = std::array<unsigned char, 16>;
std::optional<std::string> uuid_text(const UuidBytes& bytes, const DeviceInfo& device);

}  // namespace gpubench
