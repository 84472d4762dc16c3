# Each dependency comes from the system if it is there, and is otherwise downloaded at a pinned version.
# Offline, FETCHCONTENT_SOURCE_DIR_<NAME> names a copy of its source.

include(FetchContent)
option(BONEWRIGHT_SYSTEM_PACKAGES "Look for dependencies on the system before downloading them" ON)

# Sets <name>_SOURCE_DIR. Only the source is wanted, so its own build is not added.
macro(bonewright_download name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON GIT_SUBMODULES ""
                       SOURCE_SUBDIR no-build)
  FetchContent_MakeAvailable(${name})
endmacro()

# Keeps the licence of a dependency that ships, from its downloaded source or its Debian package.
function(bonewright_licence name in_source package)
  set(file /usr/share/doc/${package}/copyright)
  if(${name}_SOURCE_DIR)
    set(file ${${name}_SOURCE_DIR}/${in_source})
  endif()
  if(EXISTS ${file})
    configure_file(${file} ${PROJECT_BINARY_DIR}/licences/${name}.txt COPYONLY)
  endif()
endfunction()
configure_file(LICENSE licences/bonewright.txt COPYONLY)

# Defines the target deps::<name> for a library that is only headers.
function(bonewright_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;SYSTEM_SUFFIX;REPOSITORY;TAG;INCLUDE;LICENCE;DEBIAN" "")
  if(BONEWRIGHT_SYSTEM_PACKAGES)
    find_path(${name}_INCLUDE_DIR ${arg_HEADER} PATH_SUFFIXES ${arg_SYSTEM_SUFFIX} NO_CMAKE_FIND_ROOT_PATH
              PATHS /usr/include)
  endif()
  set(headers ${${name}_INCLUDE_DIR})
  if(NOT headers)
    bonewright_download(${name} ${arg_REPOSITORY} ${arg_TAG})
    set(headers ${${name}_SOURCE_DIR}/${arg_INCLUDE})
  elseif(CMAKE_TOOLCHAIN_FILE AND headers STREQUAL /usr/include) # which also has the headers of the wrong C library
    string(REGEX MATCH "^[^/]+" top ${arg_HEADER})
    set(headers ${PROJECT_BINARY_DIR}/headers)
    file(MAKE_DIRECTORY ${headers})
    file(CREATE_LINK /usr/include/${top} ${headers}/${top} SYMBOLIC)
  endif()
  add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(deps::${name} INTERFACE ${headers})
  if(arg_LICENCE)
    bonewright_licence(${name} ${arg_LICENCE} ${arg_DEBIAN})
  endif()
endfunction()

find_package(Threads REQUIRED)
bonewright_headers(eigen HEADER Eigen/Core SYSTEM_SUFFIX eigen3 LICENCE COPYING.MPL2 DEBIAN libeigen3-dev
                   REPOSITORY https://gitlab.com/libeigen/eigen.git TAG 3.4.0)
bonewright_headers(xsimd HEADER xsimd/xsimd.hpp INCLUDE include LICENCE LICENSE DEBIAN libxsimd-dev
                   REPOSITORY https://github.com/xtensor-stack/xsimd.git TAG 8.1.0)
bonewright_headers(json HEADER nlohmann/json.hpp INCLUDE single_include LICENCE LICENSE.MIT DEBIAN nlohmann-json3-dev
                   REPOSITORY https://github.com/nlohmann/json.git TAG v3.11.2)
# Eigen gets a namespace of its own, or a static link would mix its inline code with that of a host's Eigen.
target_compile_definitions(deps::eigen INTERFACE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE Eigen=bw_eigen)

if(BONEWRIGHT_PROGRAM OR BONEWRIGHT_TESTS OR BONEWRIGHT_BENCHMARKS)
  bonewright_headers(cli11 HEADER CLI/CLI.hpp INCLUDE include LICENCE LICENSE DEBIAN libcli11-dev
                     REPOSITORY https://github.com/CLIUtils/CLI11.git TAG v2.1.2)
  bonewright_headers(tinygltf HEADER tiny_gltf.h LICENCE LICENSE DEBIAN libtinygltf-dev
                     REPOSITORY https://github.com/syoyo/tinygltf.git TAG v2.7.0)
  # stb is in the public domain. It has no releases to pin, so the copy in tinygltf's is taken.
  bonewright_headers(stb HEADER stb_image.h SYSTEM_SUFFIX stb
                     REPOSITORY https://github.com/syoyo/tinygltf.git TAG v2.7.0)

  include(${CMAKE_CURRENT_LIST_DIR}/Compression.cmake)
endif()

if(BONEWRIGHT_TESTS)
  bonewright_headers(catch2 HEADER catch2/catch.hpp INCLUDE single_include
                     REPOSITORY https://github.com/catchorg/Catch2.git TAG v2.13.10)
endif()
