set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20) # macOS 11
set(CMAKE_SYSTEM_PROCESSOR arm64)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/macos-clang.sh)
set(CMAKE_CXX_COMPILER ${CMAKE_C_COMPILER})
set(CMAKE_AR ${toolchains}/llvm/bin/llvm-ar)
set(CMAKE_RANLIB ${toolchains}/llvm/bin/llvm-ranlib)

# These two change a file as it is installed, and sign it again.
set(CMAKE_INSTALL_NAME_TOOL ${toolchains}/llvm/bin/llvm-install-name-tool)
set(CMAKE_STRIP ${toolchains}/llvm/bin/llvm-strip)

# A program exports nothing, or the loader would let other libraries use its operator new.
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-no_exported_symbols)
