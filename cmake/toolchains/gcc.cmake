include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

# conda-forge's GCC 14. For Linux it compiles against glibc 2.28, and for Windows against the Universal C Runtime.
set(compilers ${toolchains}/gcc/bin/${triple})
set(CMAKE_C_COMPILER ${compilers}-gcc)
set(CMAKE_CXX_COMPILER ${compilers}-g++)

# No system has this compiler's C++ runtime, so the tests carry it too.
set(runtime "-static-libstdc++ -static-libgcc")
if(CMAKE_SYSTEM_NAME STREQUAL Windows)
  set(runtime -static)
endif()
set(CMAKE_EXE_LINKER_FLAGS_INIT ${runtime})
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${runtime})
