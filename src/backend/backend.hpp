// What a device does for the solver: single steps, over data that stays on the device. Which steps run, on
// which points and how often is decided in solve/.
//
// Everything is in unit space. A point's *error* is its squared gap, as a mean over the frames.
#pragma once

#include <array>
#include <memory>
#include <vector>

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
    Lists neighbours;                    ///< among these points; one with none is its own neighbour
    std::vector<NormalStencil> stencils; ///< empty for a fit to positions alone
    std::vector<Vec3f> rest_normals;     ///< with `stencils`

    [[nodiscard]] size_t size() const { return vertices.size(); }
};

/// Every bone's transform from the rest pose to every frame.
struct Poses {
    size_t frames = 0;
    std::vector<Affine<float>> transforms; ///< bone by bone
    std::vector<uint8_t> fixed;            ///< flags of bones whose motion is given; only they need not be rigid

    Poses() = default;
    Poses(size_t bones, size_t frame_count)
        : frames(frame_count), transforms(bones * frame_count, Affine<float>::identity()), fixed(bones) {}

    [[nodiscard]] size_t bones() const { return fixed.size(); }

    /// Adds bones that are not fixed.
    void add(size_t count) {
        fixed.resize(bones() + count);
        transforms.resize(bones() * frames, Affine<float>::identity());
    }

    [[nodiscard]] std::span<Affine<float>> operator[](size_t bone) { return {&transforms[bone * frames], frames}; }
    [[nodiscard]] std::span<const Affine<float>> operator[](size_t bone) const {
        return {&transforms[bone * frames], frames};
    }
};

struct PoseStep {
    float normal_weight = 0; ///< of a squared difference between unit normals, against a squared gap
    float tail_weight = 0;   ///< a gap g counts `1 + tail_weight * g^4` times, up to its point's stress
    float damping = 1e-3F;   ///< added to each bone's own block of the system, as a share of it
    int effort = 8;          ///< for a backend that solves the system by iterating: how often
    float momentum = 0;      ///< then go on by this share of the way from the previous step's result
};

/// How many bones a point chooses its influences from.
constexpr int candidate_count(int influences) {
    return influences <= 2 ? 6 : influences <= 4 ? 8 : influences <= 8 ? 12 : 16;
}

struct WeightStep {
    int influences = 4;
    float least_weight = 1e-4F;
    uint32_t rounding = 0;   ///< weights become multiples of one over this; zero for none
    float least_gain = 0;    ///< the error that a further bone must remove; above zero
    float smoothness = 0;    ///< the error that a unit of squared distance from the neighbours' mean weights costs
    float normal_weight = 0; ///< as in `PoseStep`
    float tail_weight = 0;   ///< as in `PoseStep`, with no limit; one Newton step is taken on it

    /// Candidates are a point's own bones, its neighbours', and then some from its heaviest bone's list
    /// here, beginning at `first_trial`.
    const Lists* trial_bones = nullptr;
    uint32_t first_trial = 0;

    /// Whether to move the rest pose too. A point's offset is pulled towards its neighbours' mean,
    /// `rest_stiffness / spacing` times as hard as the frames pull it.
    bool solve_rest = false;
    float rest_stiffness = 0;
};

struct PointGaps {
    std::vector<float> error;
    std::vector<float> worst; ///< squared gap on the worst frame
};

/// A skin, a rest pose and poses for one set of points, and the steps that improve them.
class Fit {
public:
    virtual ~Fit() = default;

    virtual void set_skin(Skin skin) = 0;
    virtual void set_offsets(std::vector<Vec3f> offsets) = 0;
    virtual void set_poses(const Poses& poses) = 0;
    /// How much each point counts in the fit of the poses.
    virtual void set_importance(std::vector<float> importance) = 0;
    /// How many times that a point may count on its worst frames; one at first. The system is built for
    /// this most, so that a step never overshoots, and so that all frames can share it.
    virtual void set_weight_caps(std::vector<float> weight_cap) = 0;
    /// Flags the points whose weights and offsets must stay; empty for none.
    virtual void set_locked(std::vector<uint8_t> locked) = 0;

    [[nodiscard]] virtual const Skin& skin() = 0;
    [[nodiscard]] virtual const std::vector<Vec3f>& offsets() = 0;
    [[nodiscard]] virtual Poses poses() = 0;

    /// Moves each bone that is not fixed to where it carries its own points best alone, from no start.
    virtual void fit_rigid(float normal_weight) = 0;

    /// The error of each of `points` if it followed just one bone, for each bone in its list.
    [[nodiscard]] virtual std::vector<float> single_errors(std::span<const uint32_t> points, const Lists& bones) = 0;

    /// One damped Gauss-Newton step for all free bones at once, on each frame. Returns each frame's
    /// squared gaps, summed by importance, from before the step.
    virtual std::vector<float> solve_poses(const PoseStep& step) = 0;

    /// New weights for every point, then its rest offset. Returns the gaps between those two.
    virtual const PointGaps& solve_weights(const WeightStep& step) = 0;

    /// For each slot of the skin, how much the point's error would rise if it had to do without that bone.
    [[nodiscard]] virtual std::vector<float> losses(const WeightStep& step) = 0;
};

class Backend {
public:
    virtual ~Backend() = default;

    /// Whether several small fits are best run at once, each from a thread of its own.
    [[nodiscard]] virtual bool fits_side_by_side() const = 0;

    /// Takes the points' paths through the frames. `points` must outlive the fit.
    [[nodiscard]] virtual std::unique_ptr<Fit> load(const Points& points, Frames& frames, const UnitSpace& space) = 0;
};

} // namespace bw
