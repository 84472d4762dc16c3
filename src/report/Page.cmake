# The report's page, as part of the solver's library.
file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
set(page_bytes ${CMAKE_CURRENT_BINARY_DIR}/generated/page_bytes.inc)
add_custom_command(OUTPUT ${page_bytes} DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_LIST_DIR}/page -DOUT=${page_bytes}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
target_sources(bonewright_solver PRIVATE ${page_bytes}
  report/html.cpp report/preview.cpp report/thinning.cpp solve/film.cpp)
target_include_directories(bonewright_solver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
