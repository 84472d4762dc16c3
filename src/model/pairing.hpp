// Matches a model's meshes and clips to a problem's.
#pragma once

#include "model/play.hpp"
#include "model/problem.hpp"

namespace bw {

/// Which parts of a model stand for a problem's mesh and clips.
struct Pairing {
    std::vector<uint32_t> meshes; ///< their vertices, one mesh after another, are the problem's
    std::vector<uint32_t> clips;  ///< one for each of the problem's

    /// Meshes as `meshes_with` finds them; clips by name, or by place if they have none.
    static Pairing find(const Problem& problem, const Model& model);

    /// Of several single meshes of the problem's size, such as a target mesh, takes the nearest on the first frame.
    void prefer_nearest(const Problem& problem, Frames& frames, const Model& model);
};

/// The last mesh, or run of meshes, with that many vertices; empty if there is none.
std::vector<uint32_t> meshes_with(const Model& model, size_t vertices);

/// The model's clip for each of the problem's, as `Pairing::find` gives them. `owner` names the model in an error.
std::vector<uint32_t> paired_clips(const Problem& problem, const Model& model, const char* owner);

/// The model at the moment of one of the problem's frames.
ModelPose paired_pose(const Problem& problem, const Model& model, const Pairing& pairing, size_t frame);

} // namespace bw
