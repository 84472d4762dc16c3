# What `cmake --install` copies. The component `wheel` is installed only by name, into a wheel.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_custom_target(bonewright_product)
add_dependencies(bonewright_product bonewright bonewright_static bonewright_modules)

# ---- The libraries

install(TARGETS bonewright bonewright_static EXPORT Bonewright INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/licences DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/bonewright)

set(in_wheel DESTINATION bonewright EXCLUDE_FROM_ALL)

# A wheel holds no links, so a shared library is there once, under the name that the program asks for.
function(bonewright_library_in_wheel target)
  if(WIN32)
    install(TARGETS ${target} RUNTIME ${in_wheel} COMPONENT wheel ARCHIVE EXCLUDE_FROM_ALL COMPONENT unused)
    return()
  endif()
  install(TARGETS ${target} LIBRARY ${in_wheel} COMPONENT wheel NAMELINK_SKIP)
  set(folder [[$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bonewright]])
  install(CODE "file(RENAME \"${folder}/$<TARGET_FILE_NAME:${target}>\"
                            \"${folder}/$<TARGET_SONAME_FILE_NAME:${target}>\")" COMPONENT wheel EXCLUDE_FROM_ALL)
endfunction()

bonewright_library_in_wheel(bonewright)
install(DIRECTORY ${PROJECT_BINARY_DIR}/licences ${in_wheel} COMPONENT wheel)

if(TARGET bonewright_cuda)
  set(beside_library ${CMAKE_INSTALL_LIBDIR})
  if(WIN32)
    set(beside_library ${CMAKE_INSTALL_BINDIR})
  endif()
  install(TARGETS bonewright_cuda DESTINATION ${beside_library})
  install(TARGETS bonewright_cuda ${in_wheel} COMPONENT wheel)
endif()

# ---- The library of file formats, and the program. That finds the solver's library beside itself in a wheel, and from
# its own folder in a prefix.

if(BONEWRIGHT_PROGRAM)
  add_dependencies(bonewright_product bonewright_files bonewright_program)
  install(TARGETS bonewright_files EXPORT Bonewright)
  bonewright_library_in_wheel(bonewright_files)

  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(bonewright_program PROPERTIES INSTALL_RPATH "${own_folder};${own_folder}/${to_library}")
  configure_file(bindings/blender/LICENSE licences/blender-scripts.txt COPYONLY) # which both embed
  install(TARGETS bonewright_program)
  install(TARGETS bonewright_program ${in_wheel} COMPONENT wheel)
  install(FILES bindings/python/bonewright_command.py DESTINATION . COMPONENT wheel EXCLUDE_FROM_ALL)
endif()

# ---- The runtime as a game gets it: one source and one header, with the licence and the example.

set(from ${PROJECT_SOURCE_DIR})
set(to ${PROJECT_BINARY_DIR}/runtime)
set(copied ${from}/runtime/bonewright_runtime.h ${from}/LICENSE ${from}/examples/play.c
           ${from}/examples/arm.drivers.json)
file(GLOB parts CONFIGURE_DEPENDS runtime/parts/*.h)
add_custom_command(OUTPUT ${to}/bonewright_runtime.c VERBATIM
  DEPENDS ${from}/runtime/bonewright_runtime.c ${parts} ${copied} ${from}/cmake/JoinRuntime.cmake
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${from}/runtime/bonewright_runtime.c -DOUT=${to}/bonewright_runtime.c
          -P ${from}/cmake/JoinRuntime.cmake
  COMMAND ${CMAKE_COMMAND} -E copy ${copied} ${to})
add_custom_target(bonewright_runtime_source ALL DEPENDS ${to}/bonewright_runtime.c)
add_dependencies(bonewright_product bonewright_runtime_source)
install(DIRECTORY ${to} DESTINATION ${CMAKE_INSTALL_DATADIR}/bonewright)

# ---- The CMake package and pkg-config's files. Both still work after the prefix is moved.

# A host in C has to be told of the C++ runtime.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(TRANSFORM runtime REPLACE "^.*/lib([^/]+)\\.a$" "\\1") # where it is linked statically, it is listed as a file
list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(REMOVE_DUPLICATES runtime)
foreach(library IN LISTS runtime)
  target_link_libraries(bonewright_static INTERFACE $<INSTALL_INTERFACE:$<$<LINK_LANGUAGE:C>:${library}>>)
endforeach()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Bonewright)
install(EXPORT Bonewright NAMESPACE Bonewright:: FILE BonewrightTargets.cmake DESTINATION ${package})
write_basic_package_version_file(BonewrightConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/BonewrightConfig.cmake ${PROJECT_BINARY_DIR}/BonewrightConfigVersion.cmake DESTINATION ${package})

function(bonewright_pkg_config name cflags libs)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(GENERATE OUTPUT ${name}.pc CONTENT "libdir=\${pcfiledir}/..
includedir=\${pcfiledir}/${to_headers}

Name: ${name}
Description: ${PROJECT_DESCRIPTION}
Version: ${PROJECT_VERSION}
Cflags: -I\${includedir} ${cflags}
Libs: ${libs}
")
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(NOT MSVC)
  list(APPEND runtime ${CMAKE_DL_LIBS})
  list(JOIN runtime " -l" runtime)
  bonewright_pkg_config(bonewright "" "-L\${libdir} -lbonewright")
  if(BONEWRIGHT_PROGRAM)
    bonewright_pkg_config(bonewright-files "" "-L\${libdir} -lbonewright_files -lbonewright")
  endif()
  bonewright_pkg_config(bonewright-static $<$<PLATFORM_ID:Windows>:-DBW_API=>
                        "\${libdir}/$<TARGET_FILE_NAME:bonewright_static> -l${runtime} -pthread")
endif()
