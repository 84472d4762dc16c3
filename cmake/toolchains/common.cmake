# What `scripts/setup.sh cross` has fetched. None of this computer's own libraries may be linked.
cmake_path(SET toolchains NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/toolchains)
set(CMAKE_IGNORE_PATH /lib /usr/lib /usr/local/lib /lib/x86_64-linux-gnu /usr/lib/x86_64-linux-gnu)
if(EXISTS ${toolchains}/zlib/zlib.h)
  set(FETCHCONTENT_SOURCE_DIR_ZLIB ${toolchains}/zlib CACHE PATH "")
endif()
if(EXISTS ${toolchains}/draco/CMakeLists.txt)
  set(FETCHCONTENT_SOURCE_DIR_DRACO ${toolchains}/draco CACHE PATH "")
endif()
