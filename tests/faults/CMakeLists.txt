add_executable(bonewright_reload reload.c)
target_include_directories(bonewright_reload PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bonewright_reload PRIVATE bonewright_settings ${CMAKE_DL_LIBS})
add_test(NAME reload COMMAND bonewright_reload $<TARGET_FILE:bonewright>)
# glibc counts the freed blocks in a thread's cache as in use, and how many those are is chance.
set_tests_properties(reload PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

if(NOT LINUX) # allocations are caught with GNU ld's --wrap
  return()
endif()
add_executable(bonewright_faults allocations.cpp test_faults.cpp uses.cpp)
target_compile_options(bonewright_faults PRIVATE -O0) # builds faster
target_link_libraries(bonewright_faults PRIVATE bonewright_test_support bonewright_static)
target_link_options(bonewright_faults PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)
foreach(tag allocations cancel crowd)
  add_test(NAME ${tag} COMMAND bonewright_faults [${tag}] --warn NoTests)
endforeach()

# Where each would take minutes, only one allocation in this many fails, and one report of a stage cancels.
if(BONEWRIGHT_SANITIZE OR CMAKE_CROSSCOMPILING)
  target_compile_definitions(bonewright_faults PRIVATE FAULT_STRIDE=97)
else()
  target_compile_definitions(bonewright_faults PRIVATE FAULT_STRIDE=1)
endif()
