// A bone that rotates and translates, as `PoseSystem` in backend/pose_step.hpp moves it.
#pragma once

#include "backend/step_data.hpp"
#include "core/rotation.hpp"

namespace bw {

/// One bone's six entries in a vector of the normal equations, such as the step d or J'r. The rotation is a rotation
/// vector about the bone's centre, in the bone's own axes.
template <class T> struct Vec6 {
    Vec3<T> rotation;
    Vec3<T> translation;

    BW_INLINE friend Vec6 operator+(const Vec6& a, const Vec6& b) {
        return {a.rotation + b.rotation, a.translation + b.translation};
    }
    BW_INLINE friend Vec6 operator*(const Vec6& a, const T& s) { return {a.rotation * s, a.translation * s}; }
    BW_INLINE friend T dot(const Vec6& a, const Vec6& b) {
        return dot(a.rotation, b.rotation) + dot(a.translation, b.translation);
    }
    BW_INLINE static Vec6 zero() { return {Vec3<T>::zero(), Vec3<T>::zero()}; }
};

/// These convert between a pose that acts on p and one that acts on `p - centre`.
template <class T> BW_INLINE Affine<T> about_centre(const Affine<T>& pose, const BoneMass& bone_mass) {
    return {pose.linear, pose * as<T>(bone_mass.centre)};
}
template <class T> BW_INLINE Affine<T> about_origin(const Affine<T>& pose, const BoneMass& bone_mass) {
    return {pose.linear, pose.translation - pose.linear * as<T>(bone_mass.centre)};
}

/// If a bone's points lie on a line or at one place, some rotations do not move them and its block is singular. This
/// much inertia is added to keep the bone from spinning: a fraction of its inertia about the other axes, and a small
/// constant in unit space. `own` is the bone's coupling with itself.
BW_INLINE double least_inertia(const BoneMass& bone_mass, const Coupling& own) {
    return 1e-5 * (double(own.sums[0][0]) + own.sums[1][1] + own.sums[2][2]) + 1e-10 * bone_mass.mass;
}

BW_INLINE void set_inertia(BoneMass& bone_mass, const Coupling& own) {
    const auto& s = own.sums;
    const Mat3<double> second_moment{
        {s[0][0], s[0][1], s[0][2]}, {s[1][0], s[1][1], s[1][2]}, {s[2][0], s[2][1], s[2][2]}};
    const double floor = least_inertia(bone_mass, own);
    const Mat3<double> inertia = Mat3<double>::diagonal(trace(second_moment) + floor) - second_moment;
    bone_mass.inertia = as<float>(inertia);
    bone_mass.inverse_inertia = as<float>(inverse(inertia));
}

/// The rigid transform that best fits a bone's own points (the orthogonal Procrustes problem). `moment` is the bone's
/// moment of their targets.
template <class T> BW_INLINE Affine<T> rigid_pose(const Affine<T>& moment, const BoneMass& bone_mass) {
    return about_origin<T>({to_matrix(nearest_rotation(moment.linear)), moment.translation * T(1 / bone_mass.mass)},
                           bone_mass);
}

/// One bone on one frame.
template <class T> struct RigidBone {
    using Step = Vec6<T>;
    static constexpr bool scales = false;

    Affine<T> pose; ///< about the bone's centre

    /// The first-order change in the pose under a step: the part of the Jacobian that depends on the frame.
    [[nodiscard]] BW_INLINE Affine<T> apply_jacobian(const Step& step) const {
        const Mat3<T>& r = pose.linear;
        const Vec3<T>& t = step.rotation;
        return {{r.y * t.z - r.z * t.y, r.z * t.x - r.x * t.z, r.x * t.y - r.y * t.x}, step.translation};
    }

    /// Takes the bone's moment of the gaps to its entries of J'r.
    [[nodiscard]] BW_INLINE Step apply_jacobian_transpose(const Affine<T>& moment) const {
        return {small_rotation_between(pose.linear, moment.linear), moment.translation};
    }

    [[nodiscard]] BW_INLINE Affine<T> exact_change(const Step& step) const {
        return {pose.linear * (small_rotation(step.rotation) - Mat3<T>::diagonal(T(1))), step.translation};
    }

    /// Multiplies by the bone's block of D.
    [[nodiscard]] BW_INLINE static Step apply_diagonal_block(const BoneMass& bone_mass, const Step& step) {
        return {as<T>(bone_mass.inertia) * step.rotation, step.translation * T(bone_mass.mass)};
    }

    /// And by its inverse.
    [[nodiscard]] BW_INLINE static Step precondition(const BoneMass& bone_mass, const Step& residual) {
        return {as<T>(bone_mass.inverse_inertia) * residual.rotation,
                residual.translation * T(ratio(1.0F, bone_mass.mass))};
    }

    [[nodiscard]] BW_INLINE Affine<T> changed_by(const Affine<T>& change) const {
        const Affine<T> moved = pose + change;
        return {orthonormalized(moved.linear), moved.translation};
    }

    /// Continues past `to` by a fraction of the way from `from` to `to`.
    [[nodiscard]] BW_INLINE static Affine<T> extrapolated(const Affine<T>& from, const Affine<T>& to, float fraction) {
        const Vec3<T> rotation = small_rotation_between(from.linear, to.linear) * T(0.5F * fraction);
        return {to.linear * small_rotation(rotation),
                to.translation + (to.translation - from.translation) * T(fraction)};
    }
};

} // namespace bw
