# The file formats. They reach the library only through its C API.
set(blender ${PROJECT_SOURCE_DIR}/bindings/blender)
set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedScripts.cmake)
file(GLOB scripts CONFIGURE_DEPENDS ${blender}/exchange/*.py ${blender}/scene/*.py)
add_custom_command(OUTPUT blender_scripts.cpp DEPENDS ${embed} ${scripts} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${blender} -DOUTPUT=blender_scripts.cpp -P ${embed})

# The files that use the JSON library come first, so that a unity build compiles it once.
add_library(bonewright_io STATIC
  blender/formats.cpp blender/session.cpp collider_file.cpp meshes/obj_materials.cpp meshes/obj_textures.cpp
  gltf/builder.cpp gltf/clips.cpp gltf/compression.cpp gltf/file.cpp gltf/materials.cpp gltf/meshes.cpp
  gltf/morph_targets.cpp gltf/spring_bones.cpp gltf/vrm.cpp gltf/weights.cpp gltf/writer.cpp
  gltf/between_frames.cpp gltf/clip_rate.cpp gltf/draco.cpp gltf/material_library.cpp gltf/mesh_part.cpp gltf/meshopt.cpp
  gltf/reader.cpp gltf/seams.cpp gltf/skin_repair.cpp gltf/source.cpp gltf/tinygltf.cpp gltf/triangulate.cpp
  character.cpp character_output.cpp corrective_targets.cpp driven_names.cpp driver_table.cpp driver_table_output.cpp
  file_problem.cpp merge_parts.cpp parts.cpp source.cpp source_mesh.cpp unit_notes.cpp vertex_lists.cpp
  caches/maya_cache.cpp caches/maya_description.cpp caches/npz.cpp caches/npz_source.cpp caches/point_cache.cpp
  files/bytes.cpp files/column_major_table.cpp files/image.cpp files/output_file.cpp files/process.cpp
  files/temporary.cpp files/tokenizer.cpp files/zip.cpp
  meshes/frame_files.cpp meshes/mtl.cpp meshes/obj.cpp meshes/ply.cpp meshes/sequence.cpp meshes/sequence_topology.cpp
  blender_scripts.cpp)
target_include_directories(bonewright_io PUBLIC ..)
target_compile_definitions(bonewright_io PRIVATE
  TINYGLTF_NO_INCLUDE_JSON TINYGLTF_NO_STB_IMAGE TINYGLTF_NO_STB_IMAGE_WRITE)
target_link_libraries(bonewright_io PUBLIC bonewright bonewright_settings
  PRIVATE deps::draco deps::json deps::libdeflate deps::meshoptimizer deps::stb deps::tinygltf deps::zlib)
# These bring macros.
set_source_files_properties(files/image.cpp files/process.cpp gltf/draco.cpp gltf/tinygltf.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# With a target of its own, that file does not wait for the library to be linked, and nor do those of this folder.
add_custom_target(bonewright_blender_scripts DEPENDS blender_scripts.cpp)
add_dependencies(bonewright_io bonewright_blender_scripts)

# The same formats for other hosts, behind include/bonewright/files.h.
if(BONEWRIGHT_PROGRAM)
  add_library(bonewright_files SHARED capi/boundary.cpp capi/characters.cpp capi/sources.cpp)
  target_compile_definitions(bonewright_files PRIVATE BW_BUILDING_FILES)
  target_link_libraries(bonewright_files PUBLIC bonewright PRIVATE bonewright_io)
  set_target_properties(bonewright_files PROPERTIES EXPORT_NAME files)
  bonewright_shared_library(bonewright_files bw_source_ bw_character_)
  add_library(Bonewright::files ALIAS bonewright_files)
endif()
