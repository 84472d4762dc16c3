set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20.1.0) # macOS 11
set(CMAKE_SYSTEM_PROCESSOR arm64)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/macos-clang.sh)
set(CMAKE_CXX_COMPILER ${CMAKE_C_COMPILER})
set(CMAKE_AR ${toolchains}/llvm/bin/llvm-ar)
set(CMAKE_RANLIB ${toolchains}/llvm/bin/llvm-ranlib)
set(CMAKE_INSTALL_NAME_TOOL ${toolchains}/llvm/bin/llvm-install-name-tool)

# The linker signs each file, so it also strips it and gives it its final paths: installing changes nothing.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
set(CMAKE_STRIP "" CACHE FILEPATH "")
set(CMAKE_SHARED_LINKER_FLAGS_INIT -Wl,-x)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-x -Wl,-no_exported_symbols") # or the loader would share its operator new
