include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)
use_old_glibc(x86_64)
