add_library(bonewright_test_support OBJECT cpp/arm.cpp cpp/main.cpp cpp/motions.cpp)
target_include_directories(bonewright_test_support PUBLIC ../include ../src)
target_link_libraries(bonewright_test_support PUBLIC bonewright_settings deps::catch2)

add_executable(bonewright_tests
  cpp/reference.cpp
  cpp/test_api.cpp cpp/test_backend.cpp cpp/test_colliders.cpp cpp/test_correctives.cpp cpp/test_files.cpp
  cpp/test_math.cpp cpp/test_measure.cpp cpp/test_options.cpp cpp/test_page.cpp cpp/test_regression.cpp
  cpp/test_threads.cpp)
target_link_libraries(bonewright_tests PRIVATE bonewright_solver bonewright_io bonewright_test_support)
bonewright_use_utf8(bonewright_tests)
target_compile_definitions(bonewright_tests PRIVATE EXAMPLE="${PROJECT_SOURCE_DIR}/examples/skirt_walk.npz")
if(NOT MSVC)
  set_source_files_properties(cpp/main.cpp cpp/test_api.cpp cpp/test_colliders.cpp cpp/test_correctives.cpp
    cpp/test_files.cpp cpp/test_measure.cpp cpp/test_options.cpp cpp/test_page.cpp cpp/test_regression.cpp
    PROPERTIES COMPILE_OPTIONS -O0) # builds faster
endif()
foreach(tag api backend colliders correctives files math measure options page regression threads)
  add_test(NAME ${tag} COMMAND bonewright_tests [${tag}] --warn NoTests)
endforeach()

add_executable(bonewright_example ../examples/bake.c)
set_target_properties(bonewright_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(bonewright_example PRIVATE bonewright bonewright_settings $<$<BOOL:${UNIX}>:m>)
add_test(NAME c_example COMMAND bonewright_example)
set_tests_properties(c_example PROPERTIES PASS_REGULAR_EXPRESSION "^6 bones, worst gap [0-4]\\.[0-9]+ mm")

if(TARGET bonewright_files)
  add_executable(bonewright_files_example ../examples/bake_file.c)
  set_target_properties(bonewright_files_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_link_libraries(bonewright_files_example PRIVATE bonewright_files bonewright_settings)
endif()

add_executable(bonewright_runtime_example ../examples/play.c)
set_target_properties(bonewright_runtime_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(bonewright_runtime_example PRIVATE bonewright_runtime bonewright_settings $<$<BOOL:${UNIX}>:m>)
add_test(NAME runtime_example COMMAND bonewright_runtime_example ${PROJECT_SOURCE_DIR}/examples/arm.drivers.json)
set_tests_properties(runtime_example PROPERTIES PASS_REGULAR_EXPRESSION "elbow 45: .*p30 0\\.50 .*p60 0\\.50")
