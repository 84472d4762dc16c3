# The decoders of compressed files, linked statically: deps::zlib and deps::libdeflate, and for glTF deps::meshoptimizer
# and deps::draco.

# Compiles some of another project's files, without its warnings.
function(bonewright_foreign_library name headers)
  add_library(bonewright_${name} STATIC ${ARGN})
  target_include_directories(bonewright_${name} SYSTEM PUBLIC ${headers})
  target_compile_options(bonewright_${name} PRIVATE $<IF:$<CXX_COMPILER_ID:MSVC>,/w,-w>)
  if(BONEWRIGHT_SANITIZE) # on damaged data, meshoptimizer's filters round NaN to an integer, which does no harm
    target_compile_options(bonewright_${name} PRIVATE -fno-sanitize=float-cast-overflow)
  endif()
  set_target_properties(bonewright_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_library(deps::${name} ALIAS bonewright_${name})
endfunction()

# Uses the system's static library, if it has one with that header.
function(bonewright_system_library name header library)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${library})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(deps::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

if(BONEWRIGHT_SYSTEM_PACKAGES)
  bonewright_system_library(zlib zlib.h libz.a)
  if(NOT CMAKE_TOOLCHAIN_FILE)
    bonewright_system_library(libdeflate libdeflate.h libdeflate.a)
    bonewright_system_library(draco draco/draco_features.h libdraco.a)
  endif()
endif()

if(NOT TARGET deps::zlib)
  bonewright_download(zlib https://github.com/madler/zlib.git v1.3.1)
  set(sources adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
  list(TRANSFORM sources PREPEND ${zlib_SOURCE_DIR}/)
  bonewright_foreign_library(zlib ${zlib_SOURCE_DIR} ${sources})
  set_target_properties(bonewright_zlib PROPERTIES UNITY_BUILD OFF)
  if(APPLE) # or zlib takes it for the classic Mac OS, and defines fdopen away
    target_compile_definitions(bonewright_zlib PRIVATE fdopen=fdopen)
  endif()
endif()
bonewright_licence(zlib LICENSE zlib1g-dev)

if(NOT TARGET deps::libdeflate)
  bonewright_download(libdeflate https://github.com/ebiggers/libdeflate.git v1.14)
  set(sources arm/cpu_features.c crc32.c deflate_decompress.c utils.c x86/cpu_features.c)
  list(TRANSFORM sources PREPEND ${libdeflate_SOURCE_DIR}/lib/)
  bonewright_foreign_library(libdeflate ${libdeflate_SOURCE_DIR} ${sources})
  set_target_properties(bonewright_libdeflate PROPERTIES UNITY_BUILD OFF)
endif()
bonewright_licence(libdeflate COPYING libdeflate-dev)

# Debian builds meshoptimizer only as a shared library, so `scripts/setup.sh build` installs its source.
if(BONEWRIGHT_SYSTEM_PACKAGES AND NOT FETCHCONTENT_SOURCE_DIR_MESHOPTIMIZER)
  find_path(meshoptimizer_SOURCE_DIR src/vertexcodec.cpp PATHS /usr/local/src/meshoptimizer NO_DEFAULT_PATH
            NO_CMAKE_FIND_ROOT_PATH)
endif()
if(FETCHCONTENT_SOURCE_DIR_MESHOPTIMIZER OR NOT meshoptimizer_SOURCE_DIR)
  bonewright_download(meshoptimizer https://github.com/zeux/meshoptimizer.git v1.0)
endif()
set(sources indexcodec.cpp vertexcodec.cpp vertexfilter.cpp)
list(TRANSFORM sources PREPEND ${meshoptimizer_SOURCE_DIR}/src/)
bonewright_foreign_library(meshoptimizer ${meshoptimizer_SOURCE_DIR}/src ${sources})
# Its plain code is fast enough, and compiles much sooner.
target_compile_definitions(bonewright_meshoptimizer PRIVATE MESHOPTIMIZER_NO_SIMD)
bonewright_licence(meshoptimizer LICENSE.md libmeshoptimizer-dev)

if(TARGET deps::draco)
  target_include_directories(deps::draco INTERFACE ${eigen_INCLUDE_DIR}) # its headers may use Eigen
else()
  # Its own build would also compile the encoder and the tools. This is its decoder for the meshes that glTF allows.
  bonewright_download(draco https://github.com/google/draco.git 1.5.7)
  set(folders attributes compression core mesh metadata point_cloud)
  list(TRANSFORM folders REPLACE ".+" "${draco_SOURCE_DIR}/src/draco/\\0/*.cc")
  file(GLOB_RECURSE sources ${folders})
  list(FILTER sources EXCLUDE REGEX "(test|encod|_builder|mesh_utils|mesh_splitter|mesh_features)[^/]*$")
  list(APPEND sources ${draco_SOURCE_DIR}/src/draco/core/encoder_buffer.cc) # attributes refer to these two
  list(APPEND sources ${draco_SOURCE_DIR}/src/draco/compression/bit_coders/rans_bit_encoder.cc)
  file(CONFIGURE OUTPUT draco/draco/draco_features.h CONTENT "#define DRACO_MESH_COMPRESSION_SUPPORTED
#define DRACO_NORMAL_ENCODING_SUPPORTED
#define DRACO_STANDARD_EDGEBREAKER_SUPPORTED
#define DRACO_PREDICTIVE_EDGEBREAKER_SUPPORTED
#define DRACO_BACKWARDS_COMPATIBILITY_SUPPORTED
")
  bonewright_foreign_library(draco "${draco_SOURCE_DIR}/src;${PROJECT_BINARY_DIR}/draco" ${sources})
endif()
bonewright_licence(draco LICENSE libdraco-dev)
