# Installs the finished build in the folder BUILT, and compiles nothing. Through this, scikit-build-core packs the very
# files that were tested, whichever platform they are for.
cmake_minimum_required(VERSION 3.25)
project(Built NONE)
install(SCRIPT ${BUILT}/cmake_install.cmake ALL_COMPONENTS)
