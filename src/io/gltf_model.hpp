#pragma once

#include <optional>
#include <vector>

#include "io/library.hpp"
#include "io/source.hpp"

namespace bw::io {

/// The key in a node's extras that marks a mesh which a bake added to a character. Its value has a `version`.
constexpr const char* added_mark = "bonewright";

/// A key in that value, for a target that joined a file after its source. It counts as coming first, as other targets
/// do: the last mesh of a source's size is taken to be the source's.
constexpr const char* late_target_mark = "target";

/// Where a mesh's vertices were split or reordered for glTF, this attribute says which each came from.
constexpr const char* origin_attribute = "_ID";

/// A primitive's share of its mesh.
struct MaterialRun {
    size_t faces;
    int material; ///< below zero for none
};

/// A glTF file as the library plays it. Its nodes and clips keep their numbers. Each node that has a mesh gives
/// one, in the nodes' order, with its primitives joined.
struct GltfModel {
    ModelHandle model;
    HeldFile file;
    std::vector<std::vector<float>> uvs{}; ///< of each mesh: two for each vertex, or none
    std::vector<std::vector<MaterialRun>> materials{};
    std::vector<std::vector<uint32_t>> welds{}; ///< of each mesh: its vertex for each of the file's; none if not welded
    std::vector<uint32_t> mesh_nodes{};
    std::vector<uint32_t> body{};        ///< the skinned meshes that no bake added
    std::vector<std::string> unplayed{}; ///< what the file has that would make a viewer show something else

    double metres_per_unit = 1;    ///< of the model, by what the user said of the file
    std::optional<double> fps{};   ///< of the file that this was converted from
    std::vector<Lists> polygons{}; ///< that file's, for writing FBX
};

/// With `welded` or `parts`, the model's vertices or meshes are not the file's: it is to be played, not edited.
struct ModelOptions {
    bool needs_mesh = true;
    bool welded = false;           ///< vertices are joined and ordered by their `origin_attribute`, where there is one
    std::span<const Part> parts{}; ///< if it has a mesh of each one's name and size, only those, in that order
};

/// With `outside_files`, its buffers and images may lie outside its folder.
GltfModel read_gltf_model(const HeldFile& file, bool outside_files, const ModelOptions& how = {});

} // namespace bw::io
