set(triple x86_64-conda-linux-gnu)
include(${CMAKE_CURRENT_LIST_DIR}/gcc.cmake)
