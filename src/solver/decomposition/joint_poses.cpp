#include "solver/decomposition/joint_poses.hpp"

#include "backend/articulation.hpp"

namespace bw {
namespace {

Mat3<float> joint_rotation(const Poses& poses, size_t bone, size_t frame) {
    return transposed(poses[size_t(poses.joints[bone].parent)][frame].linear) * poses[bone][frame].linear;
}

/// Sets the fit's poses to these, but with `rotation(bone, frame)` in each joint.
template <class Rotation> void set_joints(Fit& fit, Poses poses, const Rotation& rotation) {
    for (size_t bone = 0; bone < poses.bones(); ++bone)
        for (size_t frame = 0; frame < poses.frames && poses.joints[bone].parent >= 0; ++frame)
            poses[bone][frame].linear = to_matrix(
                nearest_rotation(poses[size_t(poses.joints[bone].parent)][frame].linear * rotation(bone, frame)));
    for (size_t frame = 0; frame < poses.frames; ++frame)
        shut_joints(poses.bones(), poses.joints.data(), &poses.transforms[frame], poses.frames);
    fit.set_poses(poses);
}

/// About the sum of the squared angles by which the joints on one frame differ from those of `beside` on the frames
/// before and after it.
float turning_at(const Poses& poses, const Poses& beside, size_t frame) {
    float sum = 0;
    for (size_t bone = 0; bone < poses.bones(); ++bone) {
        for (const size_t other : {frame - 1, frame + 1}) {
            if (poses.joints[bone].parent < 0 || other >= poses.frames) continue;
            const Mat3<float> change = joint_rotation(poses, bone, frame) - joint_rotation(beside, bone, other);
            sum += dot(change, change) / 2;
        }
    }
    return sum;
}

} // namespace

ChainStiffness chain_stiffness(const Level& level, size_t bones, float error) {
    // With less of either, the bones bend further and leave the cloth. With more, the gaps grow.
    constexpr double of_error = 0.7;
    constexpr float of_skin = 0.02F;
    const double importance = std::accumulate(level.sample.importance.begin(), level.sample.importance.end(), 0.0);
    return {float(of_error * error * importance / double(bones)), of_skin};
}

// The chains start straight and stiff, and ease off, so that they buckle as little as they must.
void fit_rigid_and_joints(const Level& level, float error) {
    constexpr int steps = 20;
    constexpr float first_error = 0.03F; // in unit space
    Fit& fit = *level.fit;
    fit.fit_rigid(error);
    const Poses rigid = fit.poses();
    if (!rigid.any_joints()) return;
    set_joints(fit, rigid, [](size_t, size_t) { return Mat3<float>::diagonal(1); });
    const float easing = std::min(1.0F, (error + level.exact_error) / first_error);
    for (int step = 1; step <= steps; ++step) {
        const float eased = first_error * std::pow(easing, float(step) / float(steps));
        fit.solve_poses({.normal_weight = error, .stiffness = chain_stiffness(level, rigid.bones(), eased)});
    }
}

void match_neighbouring_frames(const Level& level, const PoseStep& step) {
    constexpr int steps = 5;
    const float cost_of_turning = step.stiffness.of_joints / 3;
    Fit& fit = *level.fit;
    if (level.on_frames.back() + 1 != level.frames || !fit.poses().any_joints()) return;
    const auto settled_errors = [&] {
        for (int i = 0; i < steps; ++i) fit.solve_poses(step);
        return fit.solve_poses({.effort = 0});
    };
    std::vector<float> errors = settled_errors();
    Poses best = fit.poses();
    for (const ptrdiff_t offset : {-1, 1, -2, 2}) {
        set_joints(fit, best, [&](size_t bone, size_t frame) {
            return joint_rotation(
                best, bone, size_t(std::clamp<ptrdiff_t>(ptrdiff_t(frame) + offset, 0, ptrdiff_t(best.frames) - 1)));
        });
        const std::vector<float> tried_errors = settled_errors();
        const Poses tried = fit.poses();
        for (size_t frame = 0; frame < best.frames; ++frame) {
            const float more_turning = turning_at(tried, best, frame) - turning_at(best, best, frame);
            if (!(tried_errors[frame] + cost_of_turning * more_turning < errors[frame])) continue;
            errors[frame] = tried_errors[frame];
            for (size_t bone = 0; bone < best.bones(); ++bone) best[bone][frame] = tried[bone][frame];
        }
    }
    fit.set_poses(best);
}

} // namespace bw
