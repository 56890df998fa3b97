#pragma once

#include <map>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "model/case.hpp"

namespace gpubench::opencl {

// The packets that one work-item of the read kernel loads.
inline constexpr std::size_t read_loads = 16;

// One for each file in kernels/opencl, but square.cl is built for each element type.
enum class Program : std::uint8_t { memory, patterns, square_f32, square_f64, square_c64 };

Program square_program(ElementType type);

struct BuiltKernel {
  cl::Kernel kernel;
  std::size_t largest_group = 0;
  std::vector<std::size_t> largest_sides;
  std::size_t compute_units = 0;
  bool is_on_a_cpu = false;
};

// Builds each program for one device when it is first needed.
class Programs {
 public:
  Programs(cl::Context context, cl::Device device)
      : context_(std::move(context)), device_(std::move(device)) {}

  // Setting a kernel's arguments is not thread-safe, so each queue makes its own.
  BuiltKernel make_kernel(const char* name, Program program);

 private:
  [[nodiscard]] cl::Program build(Program which) const;

  cl::Context context_;
  cl::Device device_;
  std::mutex guard_;
  std::map<Program, cl::Program> programs_;
};

}  // namespace gpubench::opencl
