#pragma once

#include <map>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "model/case.hpp"

namespace gpubench::opencl {

// The packets that one work-item of the read kernel loads.
inline constexpr std::size_t read_loads = 16;

struct BuiltKernel {
  cl::Kernel kernel;
  std::size_t largest_group = 0;
  std::vector<std::size_t> largest_sides;
};

// Builds each program for one device when it is first needed.
class Programs {
 public:
  Programs(cl::Context context, cl::Device device)
      : context_(std::move(context)), device_(std::move(device)) {}

  // From square.cl if there is an element type, else from memory.cl. Setting a kernel's arguments
  // is not thread-safe, so each queue makes its own.
  BuiltKernel make_kernel(const char* name, std::optional<ElementType> type);

 private:
  [[nodiscard]] cl::Program build(std::optional<ElementType> type) const;

  cl::Context context_;
  cl::Device device_;
  std::mutex guard_;
  std::map<std::optional<ElementType>, cl::Program> programs_;
};

}  // namespace gpubench::opencl
