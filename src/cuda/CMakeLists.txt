# The CUDA backend. host/ is in the library and needs no toolkit; module/ and kernels/ make the module.
set(module_name ${CMAKE_SHARED_MODULE_PREFIX}bonewright_cuda${CMAKE_SHARED_MODULE_SUFFIX})
add_library(bonewright_cuda_host OBJECT
  host/cuda_backend.cpp host/detail_pass.cpp host/device.cpp host/face_store.cpp host/fit.cpp host/frame_store.cpp
  host/module.cpp host/normal_passes.cpp host/pose_steps.cpp host/report_passes.cpp host/surface_passes.cpp)
target_include_directories(bonewright_cuda_host PRIVATE .. ../../runtime)
target_compile_definitions(bonewright_cuda_host PRIVATE BW_VERSION="${PROJECT_VERSION}" BW_CUDA_MODULE="${module_name}")
target_link_libraries(bonewright_cuda_host PRIVATE bonewright_settings deps::eigen)
target_sources(bonewright_solver PRIVATE $<TARGET_OBJECTS:bonewright_cuda_host>)
target_link_libraries(bonewright_solver PRIVATE ${CMAKE_DL_LIBS})

# The modules that this computer can build, which may be none.
add_custom_target(bonewright_modules)
if(NOT CUDAToolkit_FOUND)
  return()
endif()

# All of the module but its kernels and the names of NVIDIA's libraries. The tests link it to an emulator too.
add_library(bonewright_cuda_runner OBJECT
  module/cards.cpp module/nvidia.cpp module/session.cpp module/table.cpp ../core/shared_library.cpp)
target_include_directories(bonewright_cuda_runner PUBLIC ..)
target_include_directories(bonewright_cuda_runner SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(bonewright_cuda_runner PRIVATE BW_VERSION="${PROJECT_VERSION}")
target_link_libraries(bonewright_cuda_runner PUBLIC bonewright_settings ${CMAKE_DL_LIBS})
if(BONEWRIGHT_SANITIZE)
  return()
endif()

# nvcc is called by hand, to keep its report of each kernel's registers. One PTX, for the oldest architecture, serves
# them all: it is compiled once, and the driver can compile it for any later card. No multiply and add
# are fused, so that every card does the emulator's arithmetic, and breaks ties between distances as the CPU does.
list(TRANSFORM BONEWRIGHT_CUDA_ARCHITECTURES PREPEND sm_ OUTPUT_VARIABLE machine_code)
list(JOIN machine_code "," machine_code)
set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 --fmad=false --resource-usage --compress-mode=size
  -ccbin ${CMAKE_CXX_COMPILER} -gencode arch=compute_75,code=[${machine_code},compute_75]
  -Xcompiler=$<IF:$<BOOL:${MSVC}>,/MT,-fPIC> -I${PROJECT_SOURCE_DIR}/src)
if(BONEWRIGHT_STRICT)
  list(APPEND nvcc -Werror=all-warnings)
endif()
foreach(name kernels sorting)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}${CMAKE_CXX_OUTPUT_EXTENSION})
  set(command ${nvcc} -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.cu -o ${object})
  add_custom_command(OUTPUT ${object} ${name}.txt
    COMMAND ${CMAKE_COMMAND} "-DRUN=${command}" -DLOG=${name}.txt -P ${PROJECT_SOURCE_DIR}/cmake/RunLogged.cmake
    DEPENDS kernels/${name}.cu DEPFILE ${object}.d COMMENT "Compiling ${name}.cu for ${machine_code}" VERBATIM)
  list(APPEND objects ${object})
endforeach()

add_library(bonewright_cuda MODULE module/library_names.cpp ${objects})
target_link_libraries(bonewright_cuda PRIVATE bonewright_cuda_runner CUDA::cudart_static)
bonewright_link_runtime(bonewright_cuda)
if(WIN32)
  set_target_properties(bonewright_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
else()
  target_link_options(bonewright_cuda PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/capi/exports.map LINKER:--no-undefined)
endif()
add_dependencies(bonewright_modules bonewright_cuda)
