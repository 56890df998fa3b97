#include <gmock/gmock.h>

#include "backends/cuda/diagnosis.hpp"
#include "backends/cuda/status.hpp"
#include "device/errors.hpp"

namespace gpubench::cuda {
namespace {

void expect_problem(const Problem& problem, bool is_fault, const std::string& text) {
  EXPECT_EQ(problem.is_fault, is_fault) << text;
  EXPECT_THAT(problem.message(), testing::HasSubstr(text));
}

TEST(CudaDiagnosis, WhatIsMerelyAbsentIsNoFault) {
  expect_problem(diagnose_start(cudaErrorInsufficientDriver, 0, 13000), false, "no NVIDIA driver");
  expect_problem(diagnose_start(cudaErrorStubLibrary, 13000, 13000), false, "stub");
  expect_problem(diagnose_start(cudaErrorNoDevice, 13000, 13000), false, "CUDA_VISIBLE_DEVICES");
  expect_problem(diagnose_architecture(61, 75).value(), false,
                 "compute capability 6.1, and the kernels need 7.5");
  EXPECT_FALSE(diagnose_architecture(75, 75).has_value());
}

TEST(CudaDiagnosis, AnInstalledDriverThatFailsIsAFault) {
  expect_problem(diagnose_start(cudaErrorInsufficientDriver, 12020, 13000), true,
                 "supports CUDA 12.2, and gpubench was built with 13.0");
  expect_problem(diagnose_start(cudaErrorSystemDriverMismatch, 0, 13000), true, "reboot");
  expect_problem(diagnose_start(cudaErrorSystemNotReady, 13000, 13000), true, "fabricmanager");
  expect_problem(diagnose_start(cudaErrorUnknown, 13000, 13000), true, "cudaErrorUnknown (999)");
  expect_problem(diagnose_context(cudaErrorDevicesUnavailable, cudaComputeModeExclusiveProcess),
                 true, "exclusive mode");
  expect_problem(diagnose_context(cudaErrorDevicesUnavailable, cudaComputeModeProhibited), true,
                 "prohibits");
  expect_problem(diagnose_context(cudaErrorMemoryAllocation, cudaComputeModeDefault), true,
                 "too full");
}

TEST(CudaStatus, OnlyALackOfMemoryIsExcused) {
  EXPECT_THROW(check(cudaErrorMemoryAllocation, "trying"), OutOfMemory);
  EXPECT_THROW(check(cudaErrorNoKernelImageForDevice, "trying"), DeviceError);
  EXPECT_THROW(check(cudaErrorUnsupportedPtxVersion, "trying"), DeviceError);
  EXPECT_THAT([] { check(cudaErrorECCUncorrectable, "trying"); },
              testing::Throws<DeviceError>(testing::Property(&DeviceError::native_code, 214)));
}

}  // namespace
}  // namespace gpubench::cuda
