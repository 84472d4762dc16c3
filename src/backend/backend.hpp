// The interface between the solver and a device. A backend runs single steps of the skinning decomposition, on data
// that stays on the device. The code in solver/ decides which steps run, on which points and how often.
//
// The model is linear blend skinning, and these steps alternate:
//   - `Fit::solve_poses` solves the bones' rotations and translations. Its arithmetic is in backend/pose_step.hpp.
//   - `Fit::solve_weights` solves the weights and the rest pose. Its arithmetic is in backend/weight_step.hpp.
//   - `Fit::solve_shapes` solves detail keys, if there are any. Its arithmetic is in backend/shape_step.hpp.
//
// Everything is in unit space. A point's *target* is where the source has it on a frame, its *gap* is the vector from
// its skinned position to that target, and its *error* is its squared gap, as a mean over the frames.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "backend/passes.hpp"
#include "backend/step_data.hpp"
#include "backend/unit_space.hpp"
#include "core/lists.hpp"
#include "model/frames.hpp"
#include "model/skin.hpp"

namespace bw {

/// Three vertices around a point. Their triangle gives its normal on any frame.
using NormalStencil = std::array<uint32_t, 3>;

/// The vertices that a fit works on: a sample of the mesh, or a part of it.
struct Points {
    std::vector<uint32_t> vertices;
    std::vector<Vec3f> rest;             ///< the given rest pose; a fit solves offsets from it
    std::vector<float> spacing;          ///< squared distance to the neighbours
    Lists neighbours;                    ///< as indices of these points; a point with none is its own neighbour
    std::vector<NormalStencil> stencils; ///< empty for a fit to positions alone
    std::vector<Vec3f> rest_normals;     ///< empty if `stencils` is

    [[nodiscard]] size_t size() const { return vertices.size(); }
};

/// Every bone's transform from the rest pose to every frame.
struct Poses {
    size_t frames = 0;
    std::vector<Affine<float>> transforms; ///< [bone][frame]
    /// Flags the bones whose motion is given. Their transforms may be of any kind, and they have no joint.
    std::vector<uint8_t> fixed;
    std::vector<BoneScaling> scalings;
    std::vector<BallJoint> joints;

    Poses() = default;
    Poses(size_t bones, size_t frame_count)
        : frames(frame_count), transforms(bones * frame_count, Affine<float>::identity()), fixed(bones),
          scalings(bones), joints(bones) {}

    [[nodiscard]] size_t bones() const { return fixed.size(); }

    [[nodiscard]] bool any_scales() const {
        return std::ranges::any_of(scalings, [](const BoneScaling& bone) { return bone.kind != BoneScale::none; });
    }

    [[nodiscard]] bool any_joints() const {
        return std::ranges::any_of(joints, [](const BallJoint& joint) { return joint.parent >= 0; });
    }

    /// The same bones on that many frames, all at rest.
    [[nodiscard]] Poses at_rest(size_t frame_count) const {
        Poses poses(bones(), frame_count);
        poses.fixed = fixed;
        poses.scalings = scalings;
        poses.joints = joints;
        return poses;
    }

    /// Adds free bones.
    void add(size_t count, const BoneScaling& scaling = {}) {
        fixed.resize(bones() + count);
        scalings.resize(bones(), scaling);
        joints.resize(bones());
        transforms.resize(bones() * frames, Affine<float>::identity());
    }

    [[nodiscard]] std::span<Affine<float>> operator[](size_t bone) { return {&transforms[bone * frames], frames}; }
    [[nodiscard]] std::span<const Affine<float>> operator[](size_t bone) const {
        return {&transforms[bone * frames], frames};
    }
};

struct PoseStep {
    /// The cost of a squared difference between unit normals, relative to that of a squared gap.
    float normal_weight = 0;
    /// A gap g has the weight `1 + tail_weight * g^4`, up to its point's weight cap. See backend/objective.hpp.
    float tail_weight = 0;
    /// Levenberg-Marquardt damping: this fraction of each bone's diagonal block is added to the normal equations.
    float damping = 1e-3F;
    /// The most iterations of conjugate gradients, for a backend that solves the normal equations that way.
    int effort = 8;
    /// The result is extrapolated by this fraction of its difference from the previous step's result.
    float momentum = 0;
    ChainStiffness stiffness{}; ///< counts only if some bone has a joint
};

/// How many bones a point chooses its influences from.
constexpr int candidate_count(int influences) {
    return influences <= 2 ? 6 : influences <= 4 ? 8 : influences <= 8 ? 12 : 16;
}

struct WeightStep {
    int influences = 4;
    float least_weight = 1e-4F;
    /// Weights are rounded to multiples of `1 / rounding`. Zero leaves them unrounded.
    uint32_t rounding = 0;
    /// A further influence is added only if it lowers the error by this much. It must be above zero.
    float least_gain = 0;
    /// The cost of the squared distance between a point's weights and the mean of its neighbours' weights.
    float smoothness = 0;
    float normal_weight = 0; ///< as in `PoseStep`
    float tail_weight = 0;   ///< as in `PoseStep`, but with no cap; one Newton step is taken on that loss

    /// A point's candidate bones are its own influences, then its neighbours', and then bones from the list that its
    /// heaviest bone has here, beginning at index `first_trial`.
    const Lists* trial_bones = nullptr;
    uint32_t first_trial = 0;

    /// Whether to move the rest pose too. A point's offset is pulled towards its neighbours' mean,
    /// `rest_stiffness / spacing` times as hard as the frames pull it.
    bool solve_rest = false;
    float rest_stiffness = 0;
};

/// A number for each detail key on each frame.
struct DetailAmounts {
    size_t keys = 0, frames = 0;
    std::vector<float> values{}; ///< [key][frame]

    [[nodiscard]] std::span<float> operator[](size_t key) { return {&values[key * frames], frames}; }
    [[nodiscard]] std::span<const float> operator[](size_t key) const { return {&values[key * frames], frames}; }
};

struct ShapeStep {
    const DetailAmounts& amounts; ///< orthonormal: as vectors over the frames, of unit length and at right angles
    float normal_weight = 0;      ///< as in `PoseStep`
    bool moves_normals = false;   ///< whether the bind mesh's normals take the mean of what they miss
    /// A point's offsets are taken off its target only if they lower its error by more than this. So the bones go on
    /// fitting what they can, and the keys stay sparse.
    float least_gain = 0;
};

struct PointGaps {
    std::vector<float> error;
    std::vector<float> worst; ///< squared gap on the worst frame
};

struct PointSkin {
    Skin skin;
    std::vector<Vec3f> offsets;
};

/// What is known at the points of a sample, each of which stands for a region of the surface.
struct SampleValues {
    const Lists& neighbours;
    std::span<const Vec3f> rest;
    const Skin& skin;
    std::span<const Vec3f> offsets;
    size_t bones;
};

/// A skin, a rest pose and poses for one set of points, and the steps that improve them.
class Fit {
public:
    virtual ~Fit() = default;

    virtual void set_skin(Skin skin) = 0;
    virtual void set_offsets(std::vector<Vec3f> offsets) = 0;
    virtual void set_poses(const Poses& poses) = 0;
    /// Sets the skin and the offsets to a smooth blend of the samples around each point, which lies in that region.
    virtual void upsample(const SampleValues& from, std::span<const uint32_t> regions) = 0;
    /// How much each point counts in the fit of the poses.
    virtual void set_importance(std::vector<float> importance) = 0;
    /// The largest weight that each point's gap may get on its worst frames. It is one by default. The matrix of the
    /// normal equations is built with these caps, so that a step never overshoots and all frames can use one matrix.
    virtual void set_weight_caps(std::vector<float> weight_cap) = 0;
    /// Flags the points whose weights and offsets must stay; empty for none.
    virtual void set_locked(std::vector<uint8_t> locked) = 0;

    [[nodiscard]] virtual const Skin& skin() = 0;
    [[nodiscard]] virtual const std::vector<Vec3f>& offsets() = 0;
    [[nodiscard]] virtual Poses poses() = 0;

    /// Gives each bone that is not fixed the transform that best fits its own points, ignoring the other bones: see
    /// `rigid_pose` and `scaled_pose`. It needs no initial poses. `error` is the fit's so far. It weights the normals,
    /// or if bones scale, it holds back the scale across flat skin.
    virtual void fit_rigid(float error) = 0;

    /// The error of each of `points` if it followed just one bone, for each bone in its list.
    [[nodiscard]] virtual std::vector<float> single_errors(std::span<const uint32_t> points, const Lists& bones) = 0;

    /// One damped Gauss-Newton step for all bones that are not fixed at once, on each frame. It shuts any joint that
    /// was open. Returns each frame's squared gaps, summed by importance, from before the step.
    virtual std::vector<float> solve_poses(const PoseStep& step) = 0;

    /// Solves every point's weights, and then its rest offset. Returns the gaps after the first and before the second.
    virtual const PointGaps& solve_weights(const WeightStep& step) = 0;

    /// Solves every point's offsets in detail keys with these amounts. From then on, the other steps' targets are the
    /// source less what those keys add. Returns better amounts, which are not yet orthonormal.
    virtual DetailAmounts solve_shapes(const ShapeStep& step) = 0;

    /// For each influence in the skin, how much its point's error would rise if the weights were solved without that
    /// bone.
    [[nodiscard]] virtual std::vector<float> losses(const WeightStep& step) = 0;
};

/// The points' gaps as they are, from a weights step in which all are locked. It leaves none locked.
inline const PointGaps& measure_points(Fit& fit, const WeightStep& step) {
    fit.set_locked(std::vector<uint8_t>(fit.offsets().size(), 1));
    const PointGaps& gaps = fit.solve_weights(step);
    fit.set_locked({});
    return gaps;
}

class Backend {
public:
    virtual ~Backend() = default;

    /// Whether several small fits are best run at once, each from a thread of its own.
    [[nodiscard]] virtual bool fits_side_by_side() const = 0;

    /// Makes a fit, and copies the points' positions on every frame to it. `points` must outlive the fit.
    [[nodiscard]] virtual std::unique_ptr<Fit> load(const Points& points, Frames& frames, const UnitSpace& space) = 0;

    [[nodiscard]] virtual Passes& passes() = 0;
};

} // namespace bw
