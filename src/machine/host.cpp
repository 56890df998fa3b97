#include "machine/host.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <map>

#include "core/descriptor.hpp"
#include "core/size.hpp"
#include "core/text.hpp"

namespace gpubench {

HostInfo describe_host(const SystemFiles& files) {
  utsname system{};
  checked(uname(&system), "reading the host's name");
  std::string os = fmt::format("{} {} {}", std::data(system.sysname), std::data(system.release),
                               std::data(system.machine));
  if (auto distribution = files.field("/etc/os-release", "PRETTY_NAME")) {
    std::erase(*distribution, '"');
    os = *distribution + ", " + os;
  }
  return {.name = std::data(system.nodename),
          .cpu = files.field("/proc/cpuinfo", "model name"),
          .os = os};
}

std::optional<std::uint64_t> cpu_cache_bytes(const SystemFiles& files) {
  // By level, then by the CPUs that share it, so that a shared cache counts once.
  std::map<std::uint64_t, std::map<std::string, std::uint64_t>> caches;
  for (unsigned cpu = 0;; ++cpu) {
    const std::filesystem::path folder = fmt::format("/sys/devices/system/cpu/cpu{}", cpu);
    std::error_code unreadable;
    if (!std::filesystem::exists(files.resolve(folder), unreadable)) {
      break;
    }
    for (unsigned index = 0;; ++index) {
      const auto cache = folder / "cache" / fmt::format("index{}", index);
      const auto level = parse_unsigned(files.read(cache / "level").value_or(""));
      const auto size = parse_unsigned(split(files.read(cache / "size").value_or(""), 'K').front());
      if (!level || !size) {
        break;
      }
      caches[*level][files.read(cache / "shared_cpu_list").value_or("")] = *size * kib;
    }
  }
  if (caches.empty()) {
    return std::nullopt;
  }
  std::uint64_t total = 0;
  for (const auto& [sharers, bytes] : caches.rbegin()->second) {
    total += bytes;
  }
  return total;
}

std::optional<std::string> nvidia_driver_version(const SystemFiles& files) {
  const auto line = files.field("/proc/driver/nvidia/version", "NVRM version");
  for (const std::string& word : split(line.value_or(""), ' ')) {
    if (contains(word, '.') && word.find_first_not_of("0123456789.") == std::string::npos) {
      return word;
    }
  }
  return std::nullopt;
}

}  // namespace gpubench
