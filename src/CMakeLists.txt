# Everything below the C API.
add_library(bonewright_solver STATIC
  core/frames.cpp core/skin.cpp core/threads.cpp
  cpu/bodies.cpp cpu/candidates.cpp cpu/cpu_backend.cpp cpu/dispatch.cpp cpu/packed.cpp
  rig/drive.cpp rig/drivers.cpp rig/exercise.cpp rig/keys.cpp rig/loop.cpp rig/mix.cpp rig/model.cpp rig/play.cpp
  rig/reduce.cpp
  solve/assemble.cpp solve/attach.cpp solve/bake.cpp solve/budget.cpp solve/clusters.cpp solve/decompose.cpp
  solve/draft.cpp solve/finish.cpp solve/kinship.cpp solve/level.cpp solve/measure.cpp solve/memory.cpp
  solve/prepare.cpp solve/quick_method.cpp solve/refiner.cpp solve/refit.cpp solve/rest_guard.cpp
  solve/rest_normals.cpp solve/rig_bones.cpp solve/rig_check.cpp solve/rig_motion.cpp solve/roster.cpp
  solve/sample.cpp solve/schedule.cpp solve/sketch.cpp solve/spread.cpp solve/stretch.cpp solve/surface.cpp
  solve/survey.cpp solve/unpose.cpp
  solve/bake_facts.cpp solve/baked.cpp solve/brief.cpp solve/face.cpp solve/footing.cpp solve/graft.cpp solve/grow.cpp
  solve/parenting.cpp solve/pins.cpp solve/polish.cpp solve/resume.cpp solve/ship.cpp solve/targets.cpp solve/wrap.cpp
  solve/compare.cpp solve/gap_sheet.cpp
  solve/correct/assess.cpp solve/correct/correct.cpp solve/correct/fit.cpp solve/correct/joints.cpp
  solve/correct/memory.cpp solve/correct/normals.cpp solve/correct/patches.cpp solve/correct/prune.cpp
  solve/correct/shapes.cpp solve/correct/syllabus.cpp
  solve/clip_frames.cpp solve/deform/deformed.cpp solve/deform/delta_mush.cpp solve/deform/reference.cpp
  solve/deform/skinner.cpp solve/deform/welded_mesh.cpp
  solve/helpers/grow.cpp solve/helpers/keying.cpp solve/helpers/motion.cpp solve/helpers/sample.cpp
  report/drivers_json.cpp report/json.cpp report/json_tree.cpp)
target_include_directories(bonewright_solver PUBLIC .)
target_link_libraries(bonewright_solver PUBLIC bonewright_settings deps::eigen Threads::Threads PRIVATE deps::json)
include(report/Page.cmake)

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

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(bonewright_solver PRIVATE BW_X86)
  bonewright_kernels(baseline sse2)
  if(MSVC)
    bonewright_kernels(sse4 sse4 /D__SSE4_2__)
    bonewright_kernels(avx2 avx2 /arch:AVX2)
    bonewright_kernels(avx512 avx512 /arch:AVX512)
  else()
    bonewright_kernels(sse4 sse4 -msse4.2)
    bonewright_kernels(avx2 avx2 -mavx2 -mfma)
    bonewright_kernels(avx512 avx512 -march=x86-64-v4
      $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>) # GCC 12 warns of its own header
  endif()
else()
  bonewright_kernels(baseline neon)
endif()
