file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# Compiles the C API, as the target NAME, with these definitions.
function(bonewright_capi name)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${name} PRIVATE BW_VERSION="${PROJECT_VERSION}" ${ARGN})
  target_link_libraries(${name} PRIVATE bonewright_solver)
endfunction()

bonewright_capi(bonewright_capi BW_BUILDING)
add_library(bonewright SHARED $<TARGET_OBJECTS:bonewright_capi>)
target_link_libraries(bonewright PRIVATE bonewright_solver)
bonewright_shared_library(bonewright bw_)

# The static library is one archive, with the solver's objects and those that the solver took in.
get_target_property(taken_in bonewright_solver SOURCES)
list(FILTER taken_in INCLUDE REGEX TARGET_OBJECTS)
add_library(bonewright_static STATIC $<TARGET_OBJECTS:bonewright_solver> ${taken_in})
if(WIN32) # a DLL's objects would make the host export the API
  bonewright_capi(bonewright_static_capi BW_API=)
  target_sources(bonewright_static PRIVATE $<TARGET_OBJECTS:bonewright_static_capi>)
  target_compile_definitions(bonewright_static INTERFACE BW_API=)
else()
  target_sources(bonewright_static PRIVATE $<TARGET_OBJECTS:bonewright_capi>)
  set_target_properties(bonewright_static PROPERTIES OUTPUT_NAME bonewright)
endif()
set_target_properties(bonewright_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE CXX)
target_link_libraries(bonewright_static INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

add_library(Bonewright::bonewright ALIAS bonewright)
add_library(Bonewright::static ALIAS bonewright_static)
foreach(library bonewright bonewright_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()
