# A user's project, in C alone. It knows only the installed package.
cmake_minimum_required(VERSION 3.20)
project(Outside C)

find_package(Bonewright 0.1 REQUIRED)

add_executable(with_shared bake.c)
target_link_libraries(with_shared PRIVATE Bonewright::bonewright $<$<BOOL:${UNIX}>:m>)

add_executable(with_static bake.c)
target_link_libraries(with_static PRIVATE Bonewright::static)

add_executable(with_files bake_file.c)
target_link_libraries(with_files PRIVATE Bonewright::files)

# A plug-in can take the static library in only if that is position-independent.
add_library(plug_in MODULE bake.c)
target_link_libraries(plug_in PRIVATE Bonewright::static)
