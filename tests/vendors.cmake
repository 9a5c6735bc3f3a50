# Finds what the GPU tests need of the vendors' packages. For VENDOR in cuda and hip:
#   ${VENDOR}_found     its headers, its run-time compiler and a C++ compiler are here
#   ${VENDOR}_package   what to install if not
#   ${VENDOR}_headers   a target that brings in its headers

find_program(PANTILE_CXX NAMES g++ c++ clang++)
if(PANTILE_CXX)
  enable_language(CXX)
endif()

set(cuda_roots ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
find_path(CUDA_INCLUDE_DIR nvrtc.h HINTS ${cuda_roots} PATH_SUFFIXES include)
set(cuda_package "the CUDA toolkit and g++")
if(PANTILE_CXX AND CUDA_INCLUDE_DIR AND EXISTS ${CUDA_INCLUDE_DIR}/cuda.h)
  set(cuda_found TRUE)
  add_library(cuda_headers INTERFACE)
  target_include_directories(cuda_headers SYSTEM INTERFACE ${CUDA_INCLUDE_DIR})
endif()

set(hip_roots ENV ROCM_PATH /opt/rocm)
find_path(HIP_INCLUDE_DIR hip/hiprtc.h HINTS ${hip_roots} PATH_SUFFIXES include)
find_path(COMGR_INCLUDE_DIR amd_comgr.h HINTS ${hip_roots} PATH_SUFFIXES include include/amd_comgr)
set(hip_package "libamdhip64-dev, libamd-comgr-dev and g++")
if(PANTILE_CXX AND HIP_INCLUDE_DIR AND COMGR_INCLUDE_DIR)
  set(hip_found TRUE)
  add_library(hip_headers INTERFACE)
  target_include_directories(hip_headers SYSTEM INTERFACE ${HIP_INCLUDE_DIR} ${COMGR_INCLUDE_DIR})
  target_compile_definitions(hip_headers INTERFACE __HIP_PLATFORM_AMD__)
endif()

file(GLOB opencl_drivers /etc/OpenCL/vendors/*.icd)
set(opencl_package "opencl-c-headers and pocl-opencl-icd")
find_library(OPENCL_LOADER libOpenCL.so.1)
if(OPENCL_INCLUDE_DIR AND OPENCL_LOADER AND opencl_drivers)
  set(opencl_found TRUE)
endif()

# What makes each back end open its test double.
foreach(vendor cuda hip opencl)
  set(${vendor}_double_path ${PROJECT_BINARY_DIR}/tests/doubles/lib${vendor}_double.so)
endforeach()
set(cuda_double_environment PANTILE_CUDA_LIBRARY=${cuda_double_path} PANTILE_NVRTC_LIBRARY=${cuda_double_path})
set(hip_double_environment PANTILE_HIP_LIBRARY=${hip_double_path} PANTILE_HIPRTC_LIBRARY=${hip_double_path})
set(opencl_double_environment PANTILE_OPENCL_LIBRARY=${opencl_double_path})
