# What every target of the project shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>") # a host may have loaded an older runtime

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(BONEWRIGHT_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "How many files are compiled as one")
endif()

# With paths taken from the root, any copy of the source shares the cache: pip's clone too.
find_program(BONEWRIGHT_CCACHE ccache)
if(BONEWRIGHT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT MSVC)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${BONEWRIGHT_CCACHE})
endif()

if(WIN32)
  set(CMAKE_SHARED_LIBRARY_PREFIX "") # MinGW's files have the same names as MSVC's
  set(CMAKE_SHARED_MODULE_PREFIX "")
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
endif()
if(APPLE AND CMAKE_CROSSCOMPILING) # CMake writes an rpath only when it runs on a Mac
  set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)
  set(CMAKE_SHARED_LIBRARY_RUNTIME_CXX_FLAG -Wl,-rpath,)
  set(CMAKE_EXECUTABLE_RUNTIME_CXX_FLAG -Wl,-rpath,)
endif()
if(MINGW) # GCC does not align the stack for AVX there
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wa,-muse-unaligned-vector-move,-mbig-obj>)
endif()

add_library(bonewright_settings INTERFACE)
if(MSVC)
  target_compile_options(bonewright_settings INTERFACE /W3 /utf-8 /permissive- /bigobj)
else()
  set(shadow -Wshadow)
  if(BONEWRIGHT_UNITY_BUILD) # one file's names may hide another's, and only GCC can warn of local names alone
    set(shadow $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>)
  endif()
  target_compile_options(bonewright_settings INTERFACE
    -Wall -Wextra -Wpedantic ${shadow} -Wconversion -fno-math-errno $<$<BOOL:${BONEWRIGHT_STRICT}>:-Werror>)
endif()

if(BONEWRIGHT_SANITIZE)
  add_compile_options(-fsanitize=${BONEWRIGHT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${BONEWRIGHT_SANITIZE})
endif()

# What ships carries its own C++ runtime.
function(bonewright_link_runtime target)
  if(MINGW)
    target_link_options(${target} PRIVATE -static)
  elseif(NOT MSVC AND NOT APPLE AND NOT BONEWRIGHT_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

# In an rpath, the folder of the file that has it.
set(own_folder $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

# Sets up a shared library that ships: it has the ABI's version in its name, carries its C++ runtime, exports only
# bw_*, and once installed finds the project's other libraries beside itself. The further arguments are the prefixes of
# its own functions: on macOS it would otherwise export again those of a library that it links.
function(bonewright_shared_library target)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${BONEWRIGHT_ABI_VERSION}
                                             INSTALL_NAME_DIR @rpath)
  if(NOT target STREQUAL "bonewright") # which links none of the others
    set_target_properties(${target} PROPERTIES INSTALL_RPATH ${own_folder})
  endif()
  bonewright_link_runtime(${target})

  # Hidden visibility does not reach the C++ runtime's symbols, which would clash with a host's.
  if(APPLE)
    foreach(prefix IN LISTS ARGN)
      target_link_options(${target} PRIVATE LINKER:-exported_symbol,_${prefix}*)
    endforeach()
  elseif(LINUX)
    target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/capi/exports.map)
    if(NOT BONEWRIGHT_SANITIZE)
      target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/capi/shared/unload.cpp)
    endif()
  endif()
endfunction()

# Makes a program's arguments, paths and messages UTF-8 on Windows too.
if(MINGW)
  enable_language(RC)
  if(BONEWRIGHT_PROGRAM AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    message(FATAL_ERROR "For Windows the program needs GCC 13 or later: earlier ones misread paths with accents")
  endif()
endif()
function(bonewright_use_utf8 target)
  if(NOT WIN32)
    return()
  endif()
  set(folder ${PROJECT_SOURCE_DIR}/cli/windows)
  set(manifest utf8.rc)
  if(MSVC)
    set(manifest utf8.manifest)
  endif()
  target_sources(${target} PRIVATE ${folder}/console.cpp ${folder}/${manifest})
  set_source_files_properties(${folder}/console.cpp TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
