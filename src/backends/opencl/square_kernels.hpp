#pragma once

#include <map>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "device/device.hpp"

namespace gpubench::opencl {

// One square kernel and the shape of its work-groups. Setting arguments is not thread-safe, so each
// queue makes its own.
struct SquareKernel {
  cl::Kernel kernel;
  std::size_t group_width = 1;
  std::size_t group_height = 1;
  std::size_t elements_per_item = 1;

  [[nodiscard]] cl::NDRange local_range() const { return {group_width, group_height}; }
  [[nodiscard]] cl::NDRange global_range(std::size_t elements) const;
};

// Builds the program for an element type when it is first needed.
class SquarePrograms {
 public:
  SquarePrograms(cl::Context context, cl::Device device)
      : context_(std::move(context)), device_(std::move(device)) {}

  SquareKernel make_kernel(ElementType type, Method method);

 private:
  [[nodiscard]] cl::Program build(ElementType type) const;

  cl::Context context_;
  cl::Device device_;
  std::mutex guard_;
  std::map<ElementType, cl::Program> programs_;
};

}  // namespace gpubench::opencl
