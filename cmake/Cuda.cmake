# Finds NVIDIA's toolkit. Without it everything but the CUDA module is built.
option(BONEWRIGHT_CUDA "Build the CUDA module, if the toolkit is found" ON)

# Code for 80 also runs on 86 and 89, and code for 100 on 103.
set(architectures 75 80 90 100 120)
if(DEFINED ENV{BONEWRIGHT_CUDA_ARCHITECTURES})
  set(architectures $ENV{BONEWRIGHT_CUDA_ARCHITECTURES})
endif()
set(BONEWRIGHT_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The cards that get machine code, beside the PTX")

if(BONEWRIGHT_CUDA AND NOT CMAKE_CROSSCOMPILING AND NOT APPLE AND NOT MINGW)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(CUDAToolkit_FOUND)
  find_file(cusolver_header cusolverDn.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
  find_file(cublas_header cublas_v2.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
  if(NOT cusolver_header OR NOT cublas_header OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    set(CUDAToolkit_FOUND OFF)
  endif()
endif()
if(CUDAToolkit_FOUND) # CUB is compiled into the module. Its licence is the first comment of its headers
  find_file(cub_header cub/device/device_radix_sort.cuh PATHS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl
            NO_DEFAULT_PATH NO_CACHE REQUIRED)
  file(READ ${cub_header} notice)
  string(FIND "${notice}" "#pragma once" end)
  string(SUBSTRING "${notice}" 0 ${end} notice)
  file(WRITE ${PROJECT_BINARY_DIR}/licences/cub.txt "${notice}")
endif()
if(BONEWRIGHT_CUDA AND NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA toolkit 13 with nvcc, cuBLAS and cuSOLVER was found, so the CUDA module is not built")
endif()
