#pragma once

#include "io/gltf/builder.hpp"
#include "io/gltf/reader.hpp"
#include "io/gltf/seams.hpp"

namespace bw::io {

/// Gives the file's meshes a morph target for each shape key that they have gained in `changed`.
void add_new_shape_keys(GlbBuilder& glb, const GltfModel& original, const bw_model* changed);

std::vector<bw_shape> shapes_of(const bw_model* model, size_t mesh);

/// Whether a shape changes any of the `count` vertices from `first`.
bool any_changes(std::span<const bw_shape> shapes, size_t first, size_t count);

/// The morph targets of a new primitive, of the part that begins at the mesh's vertex `first`.
Json add_primitive_targets(GlbBuilder& glb, std::span<const bw_shape> shapes, size_t first, const PartMesh& part,
                           const Primitive& primitive);

/// Gives a new mesh its shapes' names and amounts.
void name_morph_targets(Json& mesh, std::span<const bw_shape> shapes);

} // namespace bw::io
