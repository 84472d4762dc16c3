# The file formats. They reach the library only through its C API.
set(blender ${PROJECT_SOURCE_DIR}/bindings/blender)
set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedScripts.cmake)
file(GLOB scripts CONFIGURE_DEPENDS ${blender}/exchange/*.py ${blender}/scene/*.py)
add_custom_command(OUTPUT blender_scripts.cpp DEPENDS ${embed} ${scripts} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${blender} -DOUTPUT=blender_scripts.cpp -P ${embed})

add_library(bonewright_io STATIC
  bytes.cpp output_file.cpp process.cpp temporary.cpp transposed.cpp vertex_lists.cpp words.cpp zip.cpp
  character.cpp first_frame.cpp parts.cpp source.cpp
  maya_cache.cpp maya_description.cpp npz.cpp npz_source.cpp obj.cpp ply.cpp point_cache.cpp sequence.cpp
  gltf_file.cpp gltf_model.cpp gltf_source.cpp tinygltf.cpp
  glb_clips.cpp glb_weights.cpp glb_builder.cpp glb_correctives.cpp glb_editor.cpp glb_materials.cpp glb_writer.cpp
  seams.cpp triangulate.cpp
  blender.cpp blender_files.cpp blender_scripts.cpp)
target_include_directories(bonewright_io PUBLIC ..)
target_compile_definitions(bonewright_io PRIVATE
  TINYGLTF_NO_INCLUDE_JSON TINYGLTF_NO_STB_IMAGE TINYGLTF_NO_STB_IMAGE_WRITE)
target_link_libraries(bonewright_io PUBLIC bonewright bonewright_settings PRIVATE deps::json deps::tinygltf deps::zlib)
set_source_files_properties(process.cpp tinygltf.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # they bring macros

# With a target of its own, that file does not wait for the library to be linked, and nor do those of this folder.
add_custom_target(bonewright_blender_scripts DEPENDS blender_scripts.cpp)
add_dependencies(bonewright_io bonewright_blender_scripts)
