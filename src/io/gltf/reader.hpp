// A glTF file's nodes, meshes and clips, as a model of the library's.
#pragma once

#include <vector>

#include "io/character.hpp"
#include "io/gltf/file.hpp"

namespace bw::io {

/// The field in a node's extras that marks a mesh which a bake added to a character. Its value has a `version`.
/// In the extras of a clip of baked shape keys, its value also names the `shapes`.
constexpr const char* added_mark = "bonewright";
constexpr int mark_version = 1;

/// A field in that value, for a target mesh that was added to a file after the bake's source. It is read as coming
/// first, like other target meshes, because the last mesh of a source's size is taken to be the source's.
constexpr const char* target_mesh_mark = "target";

/// A field in that value, on a bone that was saved with a driver. It shows when the driver table has been lost.
constexpr const char* driven_bone_mark = "driven";

/// Where a mesh's vertices were split or reordered for glTF, this attribute has the original index of each.
constexpr const char* vertex_id_attribute = "_ID";

/// What the file says of one of the model's meshes, and the model does not.
struct GltfMesh {
    uint32_t node;
    bool is_body;                        ///< it is skinned, and no bake added it
    bool weights_repaired;               ///< the file's are not valid, so they are written again
    std::vector<size_t> primitive_faces; ///< how many each primitive adds
    std::vector<uint32_t> weld;          ///< the model's vertex for each of the file's; none if they are not welded
};

/// Nodes and clips keep their indices. Each node that has a mesh gives one, in the nodes' order, with its primitives
/// joined.
struct GltfModel {
    std::shared_ptr<bw_model> model;
    std::shared_ptr<const GltfFile> file; ///< as it was read, so that it may be changed or deleted before saving
    std::vector<GltfMesh> meshes{};
    std::vector<std::string> ignored_features{}; ///< what the file has that would make a viewer show something else
    std::vector<std::string> notes{};            ///< sentences for the user, whatever the command
    std::vector<std::string> driven_bones{};     ///< the nodes with `driven_bone_mark`
    bool is_vrm = false;                         ///< by its data or by its name
    bool is_vrm_0 = false;
};

/// Every character is read from glTF: Blender converts the other formats to it.
struct OriginalFile : GltfModel {};

GltfModel read_gltf_model(GltfFile file);

/// With `outside_files`, its buffers and images may lie outside its folder.
Character character_from_gltf(const std::filesystem::path& file, bool outside_files, const CharacterOptions& how);

/// The character as its file gives it with other options, and with its drivers. Nothing is read from the disk.
Character read_again(Character character, const CharacterOptions& how);

} // namespace bw::io
