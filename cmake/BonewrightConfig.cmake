# Defines Bonewright::bonewright, the shared library, and Bonewright::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/BonewrightTargets.cmake)
