add_executable(bonewright_program
  arguments.cpp budget.cpp commands.cpp correctives.cpp devices.cpp guidance.cpp guidance_flags.cpp input.cpp
  main.cpp model_output.cpp
  outputs.cpp source_flags.cpp summary.cpp terminal.cpp)
target_link_libraries(bonewright_program PRIVATE bonewright_io deps::cli11 deps::json)
set_target_properties(bonewright_program PROPERTIES OUTPUT_NAME bonewright)
bonewright_link_runtime(bonewright_program)
