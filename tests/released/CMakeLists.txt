# The program includes the copy of the header that lies beside it, and is linked to the present library.
add_executable(bonewright_released program.c)
set_target_properties(bonewright_released PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(bonewright_released PRIVATE bonewright bonewright_settings $<$<BOOL:${UNIX}>:m>)
add_test(NAME released_c_program COMMAND bonewright_released)
