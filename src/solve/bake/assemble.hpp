#pragma once

#include "rig/bone_names.hpp"
#include "solve/bake/baked.hpp"
#include "solve/decompose/decompose.hpp"

namespace bw {

/// The frames that get keys, counted over all clips: every Nth of each, and its last.
std::vector<uint32_t> key_frames(const Problem& problem, uint32_t every);

/// Their times, clip by clip.
std::vector<std::vector<float>> key_times(const Problem& problem, uint32_t every);

/// `offsets` are in unit space, and may be empty.
std::vector<Vec3f> moved_rest(std::vector<Vec3f> rest, std::span<const Vec3f> offsets, const UnitSpace& space);

/// The mesh with its rest offsets, normals and skin, which it takes from `solved`, but no joints yet.
Mesh bind_mesh(const std::shared_ptr<const Lists>& faces, Decomposition& solved, const UnitSpace& space,
               std::vector<Vec3f> rest, std::span<const Vec3f> normals);

/// The centre of each bone's skin. Keys interpolate a turn about it, which keeps that skin on its path.
std::vector<Vec3f> pivots_of(const Mesh& mesh, size_t bones);

/// Turns a decomposition into a skeleton under one root, a mesh and a clip for each of the problem's.
/// `rest` is the mesh that the solve started from, and `normals`, if any, are the artist's for it.
Baked assemble(const Problem& problem, Decomposition solved, const UnitSpace& space, std::vector<Vec3f> rest,
               std::span<const Vec3f> normals, const KeyOptions& options);

} // namespace bw
