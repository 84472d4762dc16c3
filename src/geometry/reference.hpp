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

/// A host's own reference.
struct GivenFrames {
    static constexpr uint32_t none = UINT32_MAX;

    std::vector<const Vec3f*> frames;      ///< of the first poses. In later ones the gaps are not known, and are zero
    std::vector<uint32_t> vertex_of_point; ///< in a frame. A point with `none` has no gap
};

/// What the reference is made of.
struct ReferenceSource {
    Deformer deformer;
    GivenFrames given{};            ///< if it has frames, they take the deformer's place
    Skin full_skin{};               ///< the skin that the deformer improves, if an engine leaves the body with less
    std::vector<float> strengths{}; ///< the fraction of each point's gap that counts; empty for the whole
};

class Reference {
public:
    /// Makes the pose with a number. It is called from several threads.
    using Poser = std::function<ModelPose(size_t)>;

    Reference(const WeldedMesh& body, Poser poser, ReferenceSource source, const cpu::Kernels& kernels,
              Threads& threads);

    [[nodiscard]] bool knows(size_t pose) const {
        return source_.given.frames.empty() || pose < source_.given.frames.size();
    }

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
    ReferenceSource source_;
    size_t lanes_;
    Threads& threads_;
    std::optional<DeltaMush> mush_;
};

/// Refuses a pose that is not finite. `sum` is of any value over all its points.
void require_finite_pose(float sum);

/// Moves each frame of posed vertices to its Delta Mush.
void apply_delta_mush(const WeldedMesh& body, std::span<Vec3f> frames, const ReferenceSource& source,
                      const cpu::Kernels& kernels, Threads& threads, const Progress& progress);

} // namespace bw
