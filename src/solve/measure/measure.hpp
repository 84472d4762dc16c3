#pragma once

#include "core/problem.hpp"
#include "core/progress.hpp"
#include "core/threads.hpp"
#include "report/report.hpp"
#include "rig/play.hpp"

namespace bw {

class Accelerator;

/// Which parts of a model stand for a problem's mesh and clips.
struct Pairing {
    std::vector<uint32_t> meshes; ///< their vertices, one mesh after another, are the problem's
    std::vector<uint32_t> clips;  ///< one for each of the problem's

    /// A bake's own.
    static Pairing in_order(const Problem& problem);

    /// Meshes as `meshes_with` finds them; clips by name, or by place if they have none.
    static Pairing find(const Problem& problem, const Model& model);

    /// Of several single meshes of the problem's size, such as a target, takes the nearest on the first frame.
    void prefer_nearest(const Problem& problem, Frames& frames, const Model& model);
};

/// The last mesh, or run of meshes, with that many vertices; empty if there is none.
std::vector<uint32_t> meshes_with(const Model& model, size_t vertices);

/// The model at the moment of one of the problem's frames.
ModelPose paired_pose(const Problem& problem, const Model& model, const Pairing& pairing, size_t frame);

/// Plays the model on every frame of the problem, and compares. `with_looks` adds the angles and the stretch.
/// An accelerator does that in place of the threads.
Report measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing, bool with_looks,
               Threads& threads, const Progress& progress, Accelerator* accelerator = nullptr);

/// Sets the report's `bones` and `influences`.
void count_bones(const Model& model, std::span<const uint32_t> meshes, Report& report);

std::vector<ClipFacts> clip_facts(const Problem& problem);

/// How many frames are measured at once.
size_t measure_workers(size_t vertices, size_t threads);

} // namespace bw
