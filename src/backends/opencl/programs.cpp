#include "backends/opencl/programs.hpp"

#include <fmt/format.h>

#include "common_source.hpp"
#include "device/errors.hpp"
#include "memory_source.hpp"
#include "square_source.hpp"

namespace gpubench::opencl {

cl::Program Programs::build(std::optional<ElementType> type) const {
  if (query<cl_bool>(device_, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    throw Unsupported("the device has no OpenCL compiler");
  }
  cl_int status = CL_SUCCESS;
  cl::Program program(context_, std::string{common_source} + (type ? square_source : memory_source),
                      false, &status);
  check(status, "loading the kernels");
  const std::string options =
      type ? fmt::format("-DTYPE_{}", name_of(*type)) : fmt::format("-DREAD_LOADS={}", read_loads);
  status = program.build({device_}, options.c_str());
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    std::string log;
    check(program.getBuildInfo(device_, CL_PROGRAM_BUILD_LOG, &log), "reading the build log");
    throw DeviceError(fmt::format("building the kernels: {}", trim(log)), status);
  }
  check(status, "building the kernels");
  return program;
}

BuiltKernel Programs::make_kernel(const char* name, std::optional<ElementType> type) {
  const std::scoped_lock lock(guard_);
  if (!programs_.contains(type)) {
    programs_.emplace(type, build(type));
  }
  cl_int status = CL_SUCCESS;
  BuiltKernel built{
      .kernel = cl::Kernel(programs_.at(type), name, &status),
      .largest_sides = query<std::vector<std::size_t>>(device_, CL_DEVICE_MAX_WORK_ITEM_SIZES)};
  check(status, "creating a kernel");
  check(built.kernel.getWorkGroupInfo(device_, CL_KERNEL_WORK_GROUP_SIZE, &built.largest_group),
        "asking for the largest work-group");
  return built;
}

}  // namespace gpubench::opencl
