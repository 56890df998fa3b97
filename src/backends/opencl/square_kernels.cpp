#include "backends/opencl/square_kernels.hpp"

#include <fmt/format.h>

#include "square_source.hpp"

namespace gpubench::opencl {
namespace {

constexpr std::size_t packet_bytes = 16;
constexpr std::size_t group_items = 256;
constexpr std::size_t naive_group_side = 5;

}  // namespace

cl::NDRange SquareKernel::global_range(std::size_t elements) const {
  const std::size_t per_group = group_width * group_height * elements_per_item;
  return {(elements + per_group - 1) / per_group * group_width, group_height};
}

cl::Program SquarePrograms::build(ElementType type) const {
  if (query<cl_bool>(device_, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    throw Unsupported("the device has no OpenCL compiler");
  }
  cl_int status = CL_SUCCESS;
  cl::Program program(context_, std::string{square_source}, false, &status);
  check(status, "loading the square kernel");
  status = program.build({device_}, fmt::format("-DTYPE_{}", name_of(type)).c_str());
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    std::string log;
    check(program.getBuildInfo(device_, CL_PROGRAM_BUILD_LOG, &log), "reading the build log");
    throw DeviceError(fmt::format("building the square kernel: {}", trim(log)), status);
  }
  check(status, "building the square kernel");
  return program;
}

SquareKernel SquarePrograms::make_kernel(ElementType type, Method method) {
  const std::scoped_lock lock(guard_);
  if (!programs_.contains(type)) {
    programs_.emplace(type, build(type));
  }
  cl_int status = CL_SUCCESS;
  const cl::Kernel kernel(programs_.at(type),
                          method == Method::tuned ? "square_packets" : "square_elements", &status);
  check(status, "creating the square kernel");
  std::size_t largest_group = 0;
  check(kernel.getWorkGroupInfo(device_, CL_KERNEL_WORK_GROUP_SIZE, &largest_group),
        "asking for the largest work-group");
  const auto largest_sides =
      query<std::vector<std::size_t>>(device_, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const std::size_t widest = std::min(largest_group, largest_sides.at(0));

  if (method == Method::tuned) {
    return {.kernel = kernel,
            .group_width = std::min(group_items, widest),
            .elements_per_item = packet_bytes / element_bytes(type)};
  }
  if (method == Method::scalar) {
    return {.kernel = kernel, .group_width = std::min(group_items, widest)};
  }
  if (largest_group < naive_group_side * naive_group_side ||
      std::min(widest, largest_sides.at(1)) < naive_group_side) {
    throw Unsupported("the device cannot run work-groups of 5 x 5");
  }
  return {.kernel = kernel, .group_width = naive_group_side, .group_height = naive_group_side};
}

}  // namespace gpubench::opencl
