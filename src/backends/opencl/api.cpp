#include "backends/opencl/api.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"
#include "device/errors.hpp"

namespace gpubench::opencl {
namespace {

// OpenCL has no call that names a status. These are the ones a machine, not a bug, can cause.
constexpr std::array<std::pair<cl_int, std::string_view>, 14> status_names{{
    {CL_DEVICE_NOT_FOUND, "CL_DEVICE_NOT_FOUND"},
    {CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_NOT_AVAILABLE"},
    {CL_COMPILER_NOT_AVAILABLE, "CL_COMPILER_NOT_AVAILABLE"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
    {CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES"},
    {CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY"},
    {CL_PROFILING_INFO_NOT_AVAILABLE, "CL_PROFILING_INFO_NOT_AVAILABLE"},
    {CL_BUILD_PROGRAM_FAILURE, "CL_BUILD_PROGRAM_FAILURE"},
    {CL_MAP_FAILURE, "CL_MAP_FAILURE"},
    {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"},
    {CL_INVALID_DEVICE, "CL_INVALID_DEVICE"},
    {CL_INVALID_COMMAND_QUEUE, "CL_INVALID_COMMAND_QUEUE"},
    {CL_INVALID_WORK_GROUP_SIZE, "CL_INVALID_WORK_GROUP_SIZE"},
    {CL_INVALID_BUFFER_SIZE, "CL_INVALID_BUFFER_SIZE"},
}};

}  // namespace

std::string describe(cl_int status) {
  for (const auto& [code, name] : status_names) {
    if (code == status) {
      return fmt::format("{} ({})", name, status);
    }
  }
  return fmt::format("OpenCL error {}", status);
}

void check(cl_int status, std::string_view attempt) {
  if (status == CL_SUCCESS) {
    return;
  }
  const std::string message = fmt::format("{}: {}", attempt, describe(status));
  // Not CL_OUT_OF_RESOURCES: drivers also answer that for a fault, which must fail the run.
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    throw OutOfMemory(message);
  }
  throw DeviceError(message, status);
}

DeviceKind kind_of(const cl::Device& device) {
  const auto type = query<cl_device_type>(device, CL_DEVICE_TYPE);
  // CPU first: a simulator claims every type, and a CPU's figure must not pass for a GPU's.
  if ((type & CL_DEVICE_TYPE_CPU) != 0) {
    return DeviceKind::cpu;
  }
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::gpu : DeviceKind::accelerator;
}

bool has_extension(const cl::Device& device, std::string_view extension) {
  return contains(split(query<std::string>(device, CL_DEVICE_EXTENSIONS), ' '), extension);
}

}  // namespace gpubench::opencl
