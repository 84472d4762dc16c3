# Everything below the C API: each source in these folders. What joins it to a card is listed in cuda/.
set(patterns core model backend cpu geometry skeleton solver evaluate tools)
list(TRANSFORM patterns APPEND /*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX "/cpu/(kernel_table|[a-z]+_kernels)\\.cpp$")
add_library(bonewright_solver STATIC ${sources})
target_include_directories(bonewright_solver PUBLIC . ../runtime)
target_link_libraries(bonewright_solver PUBLIC bonewright_settings deps::eigen Threads::Threads PRIVATE deps::json deps::xsimd)

# The drivers' runtime, as a game compiles it. No multiply and add are fused, so that processors agree.
add_library(bonewright_runtime OBJECT ../runtime/bonewright_runtime.c)
set_target_properties(bonewright_runtime PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden
                                                    UNITY_BUILD OFF)
target_compile_options(bonewright_runtime PRIVATE $<IF:$<BOOL:${MSVC}>,/fp:precise,-ffp-contract=off>)
target_include_directories(bonewright_runtime INTERFACE ../runtime)
target_link_libraries(bonewright_runtime PRIVATE bonewright_settings)
target_sources(bonewright_solver PRIVATE $<TARGET_OBJECTS:bonewright_runtime>)

# The report's page, as bytes for the library to hold.
file(GLOB page_files CONFIGURE_DEPENDS evaluate/page/*)
set(page_bytes ${CMAKE_CURRENT_BINARY_DIR}/generated/page_bytes.inc)
add_custom_command(OUTPUT ${page_bytes} DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/evaluate/page -DOUT=${page_bytes}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
target_sources(bonewright_solver PRIVATE ${page_bytes})
target_include_directories(bonewright_solver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The kernels, once for each instruction set, each in a namespace of its own.
function(bonewright_kernels namespace name)
  add_library(bonewright_${namespace} OBJECT
    cpu/detail_kernels.cpp cpu/kernel_table.cpp cpu/measure_kernels.cpp cpu/mush_kernels.cpp cpu/packing_kernels.cpp
    cpu/point_kernels.cpp cpu/pose_kernels.cpp cpu/shape_kernels.cpp cpu/weight_kernels.cpp)
  target_include_directories(bonewright_${namespace} PRIVATE .)
  target_compile_definitions(bonewright_${namespace} PRIVATE BW_SIMD=${namespace} BW_SIMD_NAME="${name}")
  target_compile_options(bonewright_${namespace} PRIVATE ${ARGN} $<IF:$<BOOL:${MSVC}>,/fp:contract,-ffp-contract=fast>)
  # By default GCC keeps a struct of several SIMD registers in memory, and copies it in small pieces.
  target_compile_options(bonewright_${namespace} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=2048>)
  target_link_libraries(bonewright_${namespace} PRIVATE bonewright_settings deps::xsimd)
  target_sources(bonewright_solver PRIVATE $<TARGET_OBJECTS:bonewright_${namespace}>)
endfunction()

bonewright_kernels(baseline ${baseline_instruction_set} ${${baseline_instruction_set}_flags})
foreach(name IN LISTS wider_instruction_sets)
  bonewright_kernels(${name} ${name} ${${name}_flags})
endforeach()
if(wider_instruction_sets)
  target_compile_definitions(bonewright_solver PRIVATE BW_X86)
endif()
