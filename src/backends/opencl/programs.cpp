#include "backends/opencl/programs.hpp"

#include <fmt/format.h>

#include "common_source.hpp"
#include "device/errors.hpp"
#include "memory_source.hpp"
#include "patterns_source.hpp"
#include "square_source.hpp"

namespace gpubench::opencl {
namespace {

struct ProgramSource {
  std::string text;
  std::string options;
};

ProgramSource source_of(Program program, DeviceKind kind) {
  switch (program) {
    case Program::memory:
      return {.text = memory_source,
              .options = fmt::format("-DREAD_LOADS={}{}", read_loads,
                                     kind == DeviceKind::cpu ? " -DON_A_CPU" : "")};
    case Program::patterns:
      return {.text = patterns_source};
    case Program::square_f32:
      return {.text = square_source, .options = "-DTYPE_f32"};
    case Program::square_f64:
      return {.text = square_source, .options = "-DTYPE_f64"};
    case Program::square_c64:
      break;
  }
  return {.text = square_source, .options = "-DTYPE_c64"};
}

}  // namespace

Program square_program(ElementType type) {
  if (type == ElementType::f32) {
    return Program::square_f32;
  }
  return type == ElementType::f64 ? Program::square_f64 : Program::square_c64;
}

cl::Program Programs::build(Program which) const {
  if (query<cl_bool>(device_, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    throw Unsupported("the device has no OpenCL compiler");
  }
  cl_int status = CL_SUCCESS;
  const ProgramSource source = source_of(which, kind_of(device_));
  cl::Program program(context_, common_source + source.text, false, &status);
  check(status, "loading the kernels");
  status = program.build({device_}, source.options.c_str());
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    std::string log;
    check(program.getBuildInfo(device_, CL_PROGRAM_BUILD_LOG, &log), "reading the build log");
    // PoCL compiles through files, and its log does not say when it could not write them.
    const cl::Platform platform(query<cl_platform_id>(device_, CL_DEVICE_PLATFORM));
    const bool is_pocl =
        query<std::string>(platform, CL_PLATFORM_NAME).starts_with("Portable Computing");
    throw DeviceError(fmt::format("building the kernels: {}{}{}", trim(log), is_pocl ? "; " : "",
                                  is_pocl ? pocl_cache_remedy : ""),
                      status);
  }
  check(status, "building the kernels");
  return program;
}

BuiltKernel Programs::make_kernel(const char* name, Program program) {
  const std::scoped_lock lock(guard_);
  if (!programs_.contains(program)) {
    programs_.emplace(program, build(program));
  }
  cl_int status = CL_SUCCESS;
  BuiltKernel built{
      .kernel = cl::Kernel(programs_.at(program), name, &status),
      .largest_sides = query<std::vector<std::size_t>>(device_, CL_DEVICE_MAX_WORK_ITEM_SIZES),
      .compute_units = query<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS),
      .is_on_a_cpu = kind_of(device_) == DeviceKind::cpu};
  check(status, "creating a kernel");
  check(built.kernel.getWorkGroupInfo(device_, CL_KERNEL_WORK_GROUP_SIZE, &built.largest_group),
        "asking for the largest work-group");
  return built;
}

}  // namespace gpubench::opencl
