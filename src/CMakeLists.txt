# Everything below the C API. What joins the solver to a card is listed in cuda/.
add_library(bonewright_solver STATIC)

function(bonewright_sources folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  target_sources(bonewright_solver PRIVATE ${ARGN})
endfunction()

bonewright_sources(core frames.cpp message.cpp skin.cpp threads.cpp)
bonewright_sources(cpu bodies.cpp candidates.cpp cpu_backend.cpp dispatch.cpp packed.cpp)
bonewright_sources(rig bone_names.cpp drive.cpp drivers.cpp exercise.cpp keys.cpp loop.cpp mix.cpp model.cpp play.cpp reduce.cpp)
bonewright_sources(solve clip_frames.cpp memory.cpp survey.cpp)
bonewright_sources(solve/decompose clusters.cpp decompose.cpp draft.cpp finish.cpp grow.cpp level.cpp pins.cpp
  polish.cpp prepare.cpp refiner.cpp rest_guard.cpp rest_normals.cpp resume.cpp roster.cpp sample.cpp schedule.cpp
  sketch.cpp spread.cpp surface.cpp unpose.cpp)
bonewright_sources(solve/bake assemble.cpp attach.cpp bake.cpp bake_facts.cpp baked.cpp bone_roles.cpp brief.cpp face.cpp
  footing.cpp graft.cpp jumps.cpp parenting.cpp quick_method.cpp rig_bones.cpp rig_check.cpp rig_motion.cpp ship.cpp
  targets.cpp wrap.cpp)
bonewright_sources(solve/measure compare.cpp film.cpp gap_sheet.cpp measure.cpp stretch.cpp)
bonewright_sources(solve/budget budget.cpp kinship.cpp refit.cpp)
bonewright_sources(solve/helpers grow.cpp keying.cpp motion.cpp sample.cpp)
bonewright_sources(solve/deform deformed.cpp delta_mush.cpp reference.cpp skinner.cpp welded_mesh.cpp)
bonewright_sources(solve/correct assess.cpp correct.cpp fit.cpp joints.cpp memory.cpp normals.cpp patches.cpp prune.cpp
  shapes.cpp syllabus.cpp)
bonewright_sources(report drivers_json.cpp html.cpp json.cpp json_tree.cpp preview.cpp thinning.cpp)
target_include_directories(bonewright_solver PUBLIC .)
target_link_libraries(bonewright_solver PUBLIC bonewright_settings deps::eigen Threads::Threads PRIVATE deps::json)

# The report's page, as bytes for the library to hold.
file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
set(page_bytes ${CMAKE_CURRENT_BINARY_DIR}/generated/page_bytes.inc)
add_custom_command(OUTPUT ${page_bytes} DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/report/page -DOUT=${page_bytes}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
target_sources(bonewright_solver PRIVATE ${page_bytes})
target_include_directories(bonewright_solver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The kernels, once for each instruction set, each in a namespace of its own.
function(bonewright_kernels namespace name)
  add_library(bonewright_${namespace} OBJECT
    cpu/kernel_table.cpp cpu/mush_kernels.cpp cpu/point_kernels.cpp cpu/pose_kernels.cpp cpu/shape_kernels.cpp
    cpu/weight_kernels.cpp)
  target_include_directories(bonewright_${namespace} PRIVATE .)
  target_compile_definitions(bonewright_${namespace} PRIVATE BW_SIMD=${namespace} BW_SIMD_NAME="${name}")
  target_compile_options(bonewright_${namespace} PRIVATE ${ARGN} $<IF:$<BOOL:${MSVC}>,/fp:contract,-ffp-contract=fast>)
  target_link_libraries(bonewright_${namespace} PRIVATE bonewright_settings deps::xsimd)
  target_sources(bonewright_solver PRIVATE $<TARGET_OBJECTS:bonewright_${namespace}>)
endfunction()

bonewright_kernels(baseline ${baseline_instruction_set} ${${baseline_instruction_set}_flags})
foreach(name IN LISTS wider_instruction_sets)
  bonewright_kernels(${name} ${name} ${${name}_flags})
endforeach()
if(wider_instruction_sets)
  target_compile_definitions(bonewright_solver PRIVATE BW_X86)
endif()
