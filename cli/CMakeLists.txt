add_executable(bonewright_program
  arguments.cpp bake_inputs.cpp commands.cpp correct_inputs.cpp devices.cpp flag_names.cpp flags.cpp input.cpp main.cpp
  options.cpp outputs.cpp report.cpp source_flags.cpp streams.cpp terminal.cpp)
target_link_libraries(bonewright_program PRIVATE bonewright_io deps::cli11 deps::json)
if(NOT MSVC) # no time is spent in this code, and it compiles much faster so
  target_compile_options(bonewright_program PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
set_target_properties(bonewright_program PROPERTIES OUTPUT_NAME bonewright)
bonewright_link_runtime(bonewright_program)
