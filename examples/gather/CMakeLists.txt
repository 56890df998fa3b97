cmake_minimum_required(VERSION 3.22)
project(gather LANGUAGES CUDA)

add_executable(gather gather.cu)
target_compile_features(gather PRIVATE cuda_std_17)
