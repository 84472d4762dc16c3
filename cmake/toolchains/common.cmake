# What `scripts/setup.sh cross` has fetched. None of this computer's own libraries may be linked.
cmake_path(SET toolchains NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/toolchains)
set(CMAKE_IGNORE_PATH /lib /usr/lib /usr/local/lib /lib/x86_64-linux-gnu /usr/lib/x86_64-linux-gnu)
if(EXISTS ${toolchains}/zlib/zlib.h)
  set(FETCHCONTENT_SOURCE_DIR_ZLIB ${toolchains}/zlib CACHE PATH "")
endif()

# conda-forge's GCC for a processor, which compiles against glibc 2.28.
macro(use_old_glibc processor)
  set(triple ${processor}-conda-linux-gnu)
  set(CMAKE_C_COMPILER ${toolchains}/linux/bin/${triple}-gcc)
  set(CMAKE_CXX_COMPILER ${toolchains}/linux/bin/${triple}-g++)
endmacro()
