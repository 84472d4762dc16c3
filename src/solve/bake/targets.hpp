// Other meshes on a bake's bones: a retopology, a thick version, levels of detail.
#pragma once

#include "core/message.hpp"
#include "solve/bake/assemble.hpp"
#include "solve/bake/wrap.hpp"

namespace bw {

/// A target as the source's surface carries it. That motion is what it is fitted to and measured against.
class Rider {
public:
    /// It may lie on any of `poses`, which are of the source; the first is the one that the solve starts from.
    Rider(const TargetMesh& target, const Lists& faces, std::span<const std::span<const Vec3f>> poses,
          Threads& threads);

    /// Refuses a target that lies off the source. For a mesh of the start that is only a note, and the answer is false.
    bool lies_on_source(Notes& notes) const;

    [[nodiscard]] const TargetMesh& target() const { return target_; }

    /// With weights on the decomposition's bones, and no joints yet. It moves with the rest pose, if that was solved.
    [[nodiscard]] Mesh skinned(const Decomposition& solved, Motion& motion, std::span<const Vec3f> rest,
                               size_t batch_points, const Machine& machine, const Progress& progress) const;

    [[nodiscard]] TargetFacts measure(const Problem& problem, Frames& frames, const Baked& baked, size_t mesh,
                                      Threads& threads, const Progress& progress) const;

    /// Its gap cannot show that, since what it is measured from tears too.
    void note_tears(Frames& frames, Notes& notes) const;

private:
    [[nodiscard]] Lists neighbours() const;
    void for_each_edge(const std::function<void(uint32_t, uint32_t)>& visit) const;
    [[nodiscard]] Skin solve_batch(std::span<const Anchor> anchors, std::span<const Vec3f> bind,
                                   const Decomposition& solved, Motion& motion, const Machine& machine) const;

    const TargetMesh& target_;
    std::vector<uint32_t> point_of_vertex_; ///< copies at a seam are one point, so that it stays shut
    std::vector<Anchor> anchors_;           ///< of each point
    std::vector<Vec3f> normals_;            ///< the artist's, in their anchors' axes; may be empty
    bool on_first_pose_ = true;
    double size_ = 0; ///< the source's
};

} // namespace bw
