// Makes the mesh in its bind pose from a decomposition.
#pragma once

#include "model/model.hpp"
#include "solver/decomposition/decompose.hpp"

namespace bw {

/// `offsets` are in unit space, and may be empty.
std::vector<Vec3f> rest_with_offsets(std::vector<Vec3f> rest, std::span<const Vec3f> offsets, const UnitSpace& space);

/// The mesh with its rest offsets, normals and skin, which it takes from `solved`, but no joints yet.
/// `rest` is the mesh that the solve started from, and `normals`, if any, are the artist's for it.
Mesh bind_mesh(const std::shared_ptr<const Lists>& faces, Decomposition& solved, const UnitSpace& space,
               std::vector<Vec3f> rest, std::span<const Vec3f> normals, Passes& passes);

} // namespace bw
