// The bones that a bake is given, and the model that they belong to. It is made in one of three ways: `root_skeleton`
// for a bake on its own, `skeleton_of_rig`, or `skeleton_of_start`. All that follows is the same for the three.
#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "model/pairing.hpp"
#include "skeleton/bone.hpp"
#include "skeleton/skin_binding.hpp"

namespace bw {

/// A vertex of a character's own skin.
struct BodyPoint {
    Vec3d position;
    uint32_t node; ///< its heaviest bone
};

struct Skeleton {
    const char* name = "";              ///< as messages call it
    std::shared_ptr<const Model> model; ///< with a clip for each of the problem's

    /// The first bones of the solve, in its order: those whose motion is given, then those that are solved. With none,
    /// new bones hang from node 0.
    std::vector<Bone> bones;
    std::vector<Affine<double>> binds; ///< each node's matrix into the world that the solve's rest pose lies in

    /// The model's clip for each of the problem's, and its meshes that are the problem's. With none, that mesh is
    /// added.
    Pairing pairing;
    std::vector<Affine<double>> mesh_binds; ///< of those meshes, into that world
    bool keeps_weights = false;             ///< whether those meshes stay as they are

    SkinBinding first_joints;    ///< that a new mesh lists before the bones that carry it
    std::vector<BodyPoint> body; ///< in the bind pose; a new bone prefers a parent whose skin is near it

    /// Adds a node as the next bone.
    void add_bone(uint32_t node, BoneRole role);

    /// How many bones' motion is given.
    [[nodiscard]] size_t fixed_or_locked() const;
};

/// Only a root, and an empty clip for each of the problem's.
Skeleton root_skeleton(const Problem& problem, const std::string& prefix, const UnitSpace& space);

/// The bones' motion on these frames of the problem, for a solve to hold fixed or to use as a warm start. Those
/// that are solved may `scale`.
Poses sample_poses(const Skeleton& skeleton, const Problem& problem, std::span<const uint32_t> frames,
                   const UnitSpace& space, BoneScale scale);

} // namespace bw
