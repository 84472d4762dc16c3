target_sources(bonewright_tests PRIVATE card.cpp jobs.cpp test_passes.cpp test_solves.cpp)
target_link_libraries(bonewright_tests PRIVATE deps::json)
if(NOT MSVC)
  set_source_files_properties(test_passes.cpp test_solves.cpp test_troubles.cpp TARGET_DIRECTORY bonewright_tests PROPERTIES COMPILE_OPTIONS -O0)
endif()

# Runs the tests with a tag on the card behind a module. Under a sanitizer, the large ones would take minutes.
function(bonewright_card_test name module tag)
  if(BONEWRIGHT_SANITIZE)
    set(left_out ~[large])
  endif()
  add_test(NAME ${name} COMMAND bonewright_tests [${tag}]${left_out} --warn NoTests)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT BONEWRIGHT_TEST_MODULE=$<TARGET_FILE:${module}>)
endfunction()

if(TARGET bonewright_cuda)
  bonewright_card_test(gpu_steps bonewright_cuda backend)
  bonewright_card_test(gpu_solves bonewright_cuda cuda)
endif()

# The CUDA module's own sources, linked to an emulated card. It is built apart from the product, and never ships.
if(NOT TARGET bonewright_cuda_runner OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
add_library(bonewright_emulated MODULE emulator/algebra.cpp emulator/grid.cpp emulator/kernels.cpp emulator/memory.cpp
  emulator/runtime.cpp emulator/settings.cpp emulator/sorting.cpp)
target_link_libraries(bonewright_emulated PRIVATE bonewright_cuda_runner deps::eigen Threads::Threads)
set_target_properties(bonewright_emulated PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(bonewright_emulated PRIVATE LINKER:-soname,$<TARGET_FILE_NAME:bonewright_emulated>)
target_compile_definitions(bonewright_emulated PRIVATE BW_OWN_NAME="$<TARGET_FILE_NAME:bonewright_emulated>")
if(BONEWRIGHT_SANITIZE MATCHES address)
  target_compile_definitions(bonewright_emulated PRIVATE BW_ASAN)
elseif(BONEWRIGHT_SANITIZE MATCHES thread)
  target_compile_definitions(bonewright_emulated PRIVATE BW_TSAN)
endif()

target_sources(bonewright_tests PRIVATE test_troubles.cpp)
bonewright_card_test(emulated_steps bonewright_emulated backend)
bonewright_card_test(emulated_solves bonewright_emulated cuda)
bonewright_card_test(emulated_troubles bonewright_emulated emulated)

# The first speaks to the sanitizers itself, and the second checks each matrix's bounds.
set_source_files_properties(emulator/grid.cpp emulator/algebra.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")
