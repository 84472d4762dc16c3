if(NOT UNIX) # it measures each case's memory in a process of its own
  return()
endif()
add_executable(bonewright-bench cases.cpp commands.cpp correctives.cpp garments.cpp gpu.cpp kernels.cpp main.cpp
                                npz_writer.cpp program.cpp run.cpp spin.cpp suites.cpp)
set_source_files_properties(spin.cpp PROPERTIES COMPILE_OPTIONS "-march=native;-ffp-contract=fast")
target_link_libraries(bonewright-bench PRIVATE
  bonewright_io bonewright_solver deps::cli11 deps::json deps::libdeflate deps::xsimd)
