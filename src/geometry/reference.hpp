// The reference: the better deformation that a fit is to match, given as its gap from plain skinning.
#pragma once

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "geometry/delta_mush.hpp"

namespace bw {

/// One pose of the body, with each point relative to the skinner's origin.
struct ReferencePose {
    size_t pose;
    const ModelPose& model_pose;
    const Skinner& skinner;
    std::span<const Vec3f> plain;
    std::span<const Vec3f> gaps; ///< from there to the reference
};

class Reference {
public:
    /// Makes the pose with a number. It is called from several threads.
    using Poser = std::function<ModelPose(size_t)>;

    /// `given` has the host's own reference for each pose, vertex by vertex, or nothing.
    Reference(const WeldedMesh& body, Poser poser, std::vector<const Vec3f*> given, const Deformer& deformer,
              const cpu::Kernels& kernels, Threads& threads);

    /// Calls `visit(posed, worker)` for each of these poses, in parallel. `worker` is below `workers`.
    void for_each(std::span<const uint32_t> poses, const Progress& progress,
                  const std::function<void(const ReferencePose&, size_t worker)>& visit) const;

    /// How many workers to use. Each takes about 50 bytes for each point and SIMD lane, so a large body gets fewer than
    /// there are threads.
    static size_t workers(size_t points, size_t threads);

private:
    class Worker;

    const WeldedMesh& body_;
    Poser poser_;
    std::vector<const Vec3f*> given_;
    Skinning skinning_;
    size_t lanes_;
    Threads& threads_;
    std::optional<DeltaMush> mush_;
};

/// Refuses a pose that is not finite. `sum` is of any value over all its points.
void require_finite_pose(float sum);

/// Moves each frame of posed vertices to its Delta Mush.
void apply_delta_mush(const Model& character, std::span<Vec3f> frames, const Deformer& deformer,
                      const cpu::Kernels& kernels, Threads& threads, const Progress& progress);

} // namespace bw
