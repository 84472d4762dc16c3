// A bone that also scales, as `PoseSystem` in backend/pose_step.hpp moves it. The linear part of its pose is U S Q':
// Q has its axes in the rest pose, U has them on the frame, and the diagonal S is its scale along them.
#pragma once

#include "backend/rigid_bone.hpp"

namespace bw {

/// A `Vec6`, and the change in the scale along each axis.
template <class T> struct Vec9 {
    Vec3<T> rotation, translation, scale;

    BW_INLINE friend Vec9 operator+(const Vec9& a, const Vec9& b) {
        return {a.rotation + b.rotation, a.translation + b.translation, a.scale + b.scale};
    }
    BW_INLINE friend Vec9 operator*(const Vec9& a, const T& s) {
        return {a.rotation * s, a.translation * s, a.scale * s};
    }
    BW_INLINE friend T dot(const Vec9& a, const Vec9& b) {
        return dot(a.rotation, b.rotation) + dot(a.translation, b.translation) + dot(a.scale, b.scale);
    }
    BW_INLINE static Vec9 zero() { return {Vec3<T>::zero(), Vec3<T>::zero(), Vec3<T>::zero()}; }
};

/// The transform that best fits a bone's own points, from its moment of their targets. For a bone that scales
/// uniformly it is a similarity (Umeyama 1991). For one that scales along its axes it is affine, since those may not be
/// known yet; across points that lie within about `error` of a plane, that stays near the similarity.
template <class T>
BW_INLINE Affine<T> scaled_pose(const Affine<T>& moment, const BoneMass& bone_mass, BoneScale kind, float error) {
    if (kind == BoneScale::none) return rigid_pose(moment, bone_mass);
    const float spread = trace(bone_mass.second_moment), tiny = 1e-14F * bone_mass.mass;
    const Mat3<T> rotation = to_matrix(nearest_rotation(moment.linear));
    Mat3<T> linear =
        rotation * larger(T(least_bone_scale), (dot(rotation, moment.linear) + T(tiny)) * T(1 / (spread + tiny)));
    if (kind == BoneScale::axes) {
        const float ridge = 1e-4F * spread + 4 * error * bone_mass.mass + tiny;
        const Mat3<T> inverse_moment =
            as<T>(as<float>(inverse(as<double>(bone_mass.second_moment) + Mat3<double>::diagonal(ridge))));
        for (int pass = 0; pass < 2; ++pass) // the second takes out the ridge's bias where the points do show the scale
            linear = (moment.linear + linear * T(ridge)) * inverse_moment;
    }
    return about_origin<T>({linear, moment.translation * T(1 / bone_mass.mass)}, bone_mass);
}

/// Where bones scale, a skinned normal should be as long as the blend's mean scale. That holds the scale across thin
/// skin, which the positions leave free. A wrong direction does not count against the length, or bones would shrink.
template <class T>
BW_INLINE Vec3<T> scaled_normal_gap(const Vec3<T>& target, const Vec3<T>& skinned, const Mat3<T>& blend) {
    const Vec3<T> wanted = normalized(target), direction = normalized(skinned);
    return (wanted + direction * (T(1) - dot(wanted, direction))) * sqrt(dot(blend, blend) * T(1.0F / 3)) - skinned;
}

/// One bone on one frame. Its functions are those of a `RigidBone`.
template <class T> class ScalingBone {
public:
    using Step = Vec9<T>;
    static constexpr bool scales = true;

    /// Takes the nearest pose that the bone can have. `pose` is about its centre.
    BW_INLINE ScalingBone(const Affine<T>& pose, const BoneMass& bone_mass, const BoneScaling& scaling)
        : rest_axes_(as<T>(scaling.axes)), translation_(pose.translation),
          uniform_(scaling.kind == BoneScale::uniform ? 1.0F / 3 : 0.0F),
          per_axis_(scaling.kind == BoneScale::axes ? 1.0F : 0.0F) {
        decompose(pose.linear, axes_, scale_);
        set_diagonal_block(bone_mass, scaling);
    }

    [[nodiscard]] BW_INLINE Affine<T> apply_jacobian(const Step& step) const {
        const Affine<T> turned = RigidBone<T>{{axes_, translation_}}.apply_jacobian({step.rotation, step.translation});
        return {(columns_times(turned.linear, scale_) + columns_times(axes_, step.scale)) * transposed(rest_axes_),
                step.translation};
    }

    [[nodiscard]] BW_INLINE Step apply_jacobian_transpose(const Affine<T>& moment) const {
        const Mat3<T> along_axes = moment.linear * rest_axes_;
        return {small_rotation_between(axes_, columns_times(along_axes, scale_)), moment.translation,
                allowed(column_dots(axes_, along_axes))};
    }

    [[nodiscard]] BW_INLINE Affine<T> exact_change(const Step& step) const {
        const Mat3<T> turn = axes_ * (small_rotation(step.rotation) - Mat3<T>::diagonal(T(1)));
        const Vec3<T> scale = at_least(scale_ + step.scale, least_bone_scale);
        return {(columns_times(turn, scale) + columns_times(axes_, scale - scale_)) * transposed(rest_axes_),
                step.translation};
    }

    [[nodiscard]] BW_INLINE Step apply_diagonal_block(const BoneMass& bone_mass, const Step& step) const {
        return {inertia_ * step.rotation, step.translation * T(bone_mass.mass), times(step.scale, scale_mass_)};
    }

    [[nodiscard]] BW_INLINE Step precondition(const BoneMass& bone_mass, const Step& residual) const {
        const Vec3<T>&g = residual.scale, &m = scale_mass_;
        return {inverse_inertia_ * residual.rotation,
                residual.translation * T(ratio(1.0F, bone_mass.mass)),
                {ratio(g.x, m.x), ratio(g.y, m.y), ratio(g.z, m.z)}};
    }

    [[nodiscard]] BW_INLINE Affine<T> changed_by(const Affine<T>& change) const {
        return Affine<T>{columns_times(axes_, scale_) * transposed(rest_axes_), translation_} + change;
    }

    [[nodiscard]] BW_INLINE Affine<T> extrapolated(const Affine<T>& from, const Affine<T>& to, float fraction) const {
        const Affine<T> ahead = to * T(1 + fraction) + from * T(-fraction);
        Mat3<T> axes;
        Vec3<T> scale;
        decompose(ahead.linear, axes, scale);
        return {columns_times(axes, scale) * transposed(rest_axes_), ahead.translation};
    }

private:
    BW_INLINE static Vec3<T> times(const Vec3<T>& a, const Vec3<T>& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
    BW_INLINE static Vec3<T> at_least(const Vec3<T>& v, float least) {
        return larger(v, Vec3<T>{T(least), T(least), T(least)});
    }
    BW_INLINE static Mat3<T> columns_times(const Mat3<T>& m, const Vec3<T>& s) {
        return {m.x * s.x, m.y * s.y, m.z * s.z};
    }
    BW_INLINE static Vec3<T> column_dots(const Mat3<T>& a, const Mat3<T>& b) {
        return {dot(a.x, b.x), dot(a.y, b.y), dot(a.z, b.z)};
    }

    /// The nearest change of scale that the bone is free to make.
    [[nodiscard]] BW_INLINE Vec3<T> allowed(const Vec3<T>& change) const {
        const T mean = (change.x + change.y + change.z) * uniform_;
        return change * per_axis_ + Vec3<T>{mean, mean, mean};
    }

    BW_INLINE void decompose(const Mat3<T>& linear, Mat3<T>& axes, Vec3<T>& scale) const {
        const Mat3<T> scaled_axes = linear * rest_axes_;
        const T fixed = select(uniform_ + per_axis_ > T(0), T(0), T(1));
        axes = to_matrix(nearest_rotation(scaled_axes));
        scale = at_least(allowed(column_dots(axes, scaled_axes)) + Vec3<T>{fixed, fixed, fixed}, least_bone_scale);
    }

    /// The block of D depends on the frame, since a bone's inertia follows its scale.
    BW_INLINE void set_diagonal_block(const BoneMass& bone_mass, const BoneScaling& scaling) {
        // A bone that has shrunk further, or is flatter, counts as this much, so that its steps stay short.
        constexpr float least_size = 3e-3F, least_thickness = 0.01F;
        const float spread = trace(bone_mass.inertia) / 2;
        const Mat3<T> second_moment =
            as<T>(transposed(scaling.axes) * (Mat3<float>::diagonal(spread) - bone_mass.inertia) * scaling.axes);
        scale_mass_ =
            at_least(allowed({second_moment.x.x, second_moment.y.y, second_moment.z.z}), least_thickness * spread);

        const Vec3<T> size = at_least(scale_, least_size);
        const Mat3<T> scaled = columns_times(transposed(columns_times(second_moment, size)), size);
        const T total = trace(scaled), per_total = ratio(T(1), total);
        inertia_ = Mat3<T>::diagonal(total * T(1.0001F)) - scaled;
        // It is inverted at unit size, where floats do not underflow. A bone that must not move gets zeros.
        inverse_inertia_ = inverse(Mat3<T>::diagonal(T(1.0001F)) - scaled * per_total) * per_total;
    }

    Mat3<T> rest_axes_, axes_;
    Vec3<T> scale_, translation_;
    T uniform_, per_axis_; ///< the factors of `allowed`
    Mat3<T> inertia_, inverse_inertia_;
    Vec3<T> scale_mass_;
};

} // namespace bw
