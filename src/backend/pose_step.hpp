// This is where the bones' rotations and translations are solved, on one frame, or on one frame in each SIMD lane. The
// CPU calls it from cpu/pose_kernels.cpp, and the GPU from cuda/kernels/poses.cuh.
//
// Linear blend skinning puts a point with rest position p and weights w at
//
//     x = sum over bones b of  w_b (R_b (p - c_b) + t_b)
//
// where c_b is the bone's centre, R_b its rotation, and t_b the place that its centre moves to. `rigid_pose` finds a
// first R and t for each bone alone. `PoseSystem` then improves all bones together by one Gauss-Newton step. With the
// gaps r = target - x, and the Jacobian J of x by each bone's small rotation and translation d, it solves
//
//     (J'J + damping D) d = J'r
//
// where D is the block diagonal of J'J. It then replaces R_b with `R_b * small_rotation(d_b.rotation)`, and adds
// `d_b.translation` to t_b. For brevity, this leaves out the normals' term and the weight that each point has from its
// importance and from backend/objective.hpp.
//
// A bone's *moment* of some vectors v is the 3 x 4 sum of `w_b v q'` over its points, with q = (p - c_b, 1). J'r
// follows from the moments of the gaps. J'J depends on the frame only through the rotations, so it need not be built:
// conjugate gradients apply it from the `Coupling`s, which are the same on every frame. That costs in proportion to the
// number of bones, where a factorisation costs its cube.
#pragma once

#include "backend/objective.hpp"
#include "backend/step_data.hpp"
#include "core/rotation.hpp"
#include "core/unroll.hpp"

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
};

/// These convert between a pose that acts on p and one that acts on `p - centre`.
template <class T> BW_INLINE Affine<T> about_centre(const Affine<T>& pose, const BoneMass& bone_mass) {
    return {pose.linear, pose * as<T>(bone_mass.centre)};
}
template <class T> BW_INLINE Affine<T> about_origin(const Affine<T>& pose, const BoneMass& bone_mass) {
    return {pose.linear, pose.translation - pose.linear * as<T>(bone_mass.centre)};
}

/// The first-order change in a pose with rotation `r` under a step: the part of the Jacobian that depends on the frame.
template <class T> BW_INLINE Affine<T> apply_jacobian(const Mat3<T>& r, const Vec6<T>& delta) {
    const Vec3<T>& t = delta.rotation;
    return {{r.y * t.z - r.z * t.y, r.z * t.x - r.x * t.z, r.x * t.y - r.y * t.x}, delta.translation};
}

/// The exact change in that pose under the step.
template <class T> BW_INLINE Affine<T> exact_change(const Mat3<T>& r, const Vec6<T>& delta) {
    return {r * (small_rotation(delta.rotation) - Mat3<T>::diagonal(T(1))), delta.translation};
}

/// The transpose of `apply_jacobian`. It takes a bone's moment of the gaps to the bone's entries of J'r.
template <class T> BW_INLINE Vec6<T> apply_jacobian_transpose(const Mat3<T>& r, const Affine<T>& moment) {
    return {small_rotation_between(r, moment.linear), moment.translation};
}

/// Multiplies by the bone's block of D.
template <class T> BW_INLINE Vec6<T> apply_diagonal_block(const BoneMass& bone_mass, const Vec6<T>& delta) {
    return {as<T>(bone_mass.inertia) * delta.rotation, delta.translation * T(bone_mass.mass)};
}

/// Adds to a bone's moment what results from a change in the pose of `coupling.other`.
template <class T> BW_INLINE void add_coupled(const Coupling& coupling, const Affine<T>& change, Affine<T>& sum) {
    const Vec3<T>* columns[] = {&change.linear.x, &change.linear.y, &change.linear.z, &change.translation};
    BW_UNROLL
    for (int i = 0; i < 4; ++i) {
        sum.linear.x += *columns[i] * T(coupling.sums[i][0]);
        sum.linear.y += *columns[i] * T(coupling.sums[i][1]);
        sum.linear.z += *columns[i] * T(coupling.sums[i][2]);
        sum.translation += *columns[i] * T(coupling.sums[i][3]);
    }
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

/// Continues past `to` by a fraction of the way from `from` to `to`. Both poses are about the bone's centre.
template <class T> BW_INLINE Affine<T> extrapolated(const Affine<T>& from, const Affine<T>& to, float fraction) {
    const Vec3<T> rotation = small_rotation_between(from.linear, to.linear) * T(0.5F * fraction);
    return {to.linear * small_rotation(rotation), to.translation + (to.translation - from.translation) * T(fraction)};
}

/// The part of the normal equations that is the same on every frame: a sparse matrix with a row for each bone.
struct CouplingMatrix {
    size_t bones;
    const BoneMass* bone_masses;
    const uint32_t* starts; ///< of each bone's range in `couplings`
    const uint32_t* ends;
    const Coupling* couplings;
    float damping;
};

/// The normal equations of one frame. The order of calls is `set_pose`, `solve`, `backtrack` and `move`.
///
/// `Group` is the threads that work on the frame: one on the CPU, or a thread block on the GPU. Each thread takes every
/// `size`th bone from its `rank()` on. `reduce_sum` sums over the threads, and `sync` is a barrier.
template <class T, class Group> class PoseSystem {
public:
    /// `scratch` has room for `pose_scratch` numbers for each bone.
    BW_INLINE PoseSystem(const CouplingMatrix& matrix, const Affine<T>* moments, T* scratch, Group group)
        : matrix_(matrix), bones_(matrix.bones), group_(group), moments_(moments),
          poses_(reinterpret_cast<Affine<T>*>(scratch)), changes_(poses_ + bones_),
          step_(reinterpret_cast<Vec6<T>*>(changes_ + bones_)), residual_(step_ + bones_),
          direction_(residual_ + bones_), product_(direction_ + bones_) {}

    BW_INLINE void set_pose(size_t bone, const Affine<T>& pose) {
        poses_[bone] = about_centre(pose, matrix_.bone_masses[bone]);
    }

    /// Use this in place of `solve` if the step was found by a factorisation.
    BW_INLINE void set_step(size_t bone, const Vec6<T>& step) { step_[bone] = step; }

    /// Preconditioned conjugate gradients, with the block diagonal D as the preconditioner (block Jacobi).
    BW_INLINE void solve(int iterations) {
        T rho(0);
        for (size_t b = group_.rank(); b < bones_; b += Group::size) {
            step_[b] = {Vec3<T>::zero(), Vec3<T>::zero()};
            residual_[b] = apply_jacobian_transpose(poses_[b].linear, moments_[b]);
            direction_[b] = precondition(b, residual_[b]);
            rho += dot(residual_[b], direction_[b]);
        }
        rho = group_.reduce_sum(rho);
        const T negligible = rho * T(1e-10F);

        for (int i = 0; i < iterations && any(rho > negligible); ++i) {
            const T curvature = multiply_direction();
            const T alpha = select(rho > negligible, ratio(rho, curvature), T(0));
            T next_rho(0);
            for (size_t b = group_.rank(); b < bones_; b += Group::size) {
                step_[b] = step_[b] + direction_[b] * alpha;
                residual_[b] = residual_[b] + product_[b] * (T(0) - alpha);
                product_[b] = precondition(b, residual_[b]);
                next_rho += dot(residual_[b], product_[b]);
            }
            next_rho = group_.reduce_sum(next_rho);
            const T beta = ratio(next_rho, rho);
            for (size_t b = group_.rank(); b < bones_; b += Group::size)
                direction_[b] = product_[b] + direction_[b] * beta;
            rho = next_rho;
        }
    }

    /// A backtracking line search. Large rotations are not linear, so the step is shortened on the frames where it
    /// would raise the error, and dropped if it still would after the last try.
    BW_INLINE void backtrack() {
        constexpr int tries = 3;
        for (int i = 1; i <= tries + 1; ++i) {
            for (size_t b = group_.rank(); b < bones_; b += Group::size)
                changes_[b] = exact_change(poses_[b].linear, step_[b]);
            if (i > tries) return;
            group_.sync();
            T decrease(0);
            for (size_t b = group_.rank(); b < bones_; b += Group::size)
                decrease += T(2) * dot(moments_[b], changes_[b]) - dot(moment_of_changes(b), changes_[b]);
            decrease = group_.reduce_sum(decrease);
            if (!any(decrease < T(0))) return;
            const T scale = select(decrease < T(0), T(i < tries ? 0.35F : 0.0F), T(1));
            for (size_t b = group_.rank(); b < bones_; b += Group::size) step_[b] = step_[b] * scale;
        }
    }

    /// Applies the step to `pose`, and extrapolates by `momentum`. `previous` holds the previous step's result before
    /// extrapolation, and is replaced with this step's.
    BW_INLINE void move(size_t bone, float momentum, Affine<T>& pose, Affine<T>& previous) const {
        const BoneMass& bone_mass = matrix_.bone_masses[bone];
        if (bone_mass.mass == 0) {
            previous = pose;
            return;
        }
        const Affine<T> moved = poses_[bone] + changes_[bone], result{orthonormalized(moved.linear), moved.translation};
        const Affine<T> ahead =
            momentum > 0 ? extrapolated(about_centre(previous, bone_mass), result, momentum) : result;
        previous = about_origin(result, bone_mass);
        pose = about_origin(ahead, bone_mass);
    }

private:
    /// Multiplies by the inverse of the bone's block of D.
    [[nodiscard]] BW_INLINE Vec6<T> precondition(size_t bone, const Vec6<T>& residual) const {
        const BoneMass& bone_mass = matrix_.bone_masses[bone];
        return {as<T>(bone_mass.inverse_inertia) * residual.rotation,
                residual.translation * T(ratio(1.0F, bone_mass.mass))};
    }

    /// The bone's moment of the displacements that `changes_` cause in the skin.
    [[nodiscard]] BW_INLINE Affine<T> moment_of_changes(size_t bone) const {
        Affine<T> sum = Affine<T>::zero();
        for (uint32_t c = matrix_.starts[bone]; c < matrix_.ends[bone]; ++c)
            add_coupled(matrix_.couplings[c], changes_[matrix_.couplings[c].other], sum);
        return sum;
    }

    /// Sets `product_` to the damped matrix times `direction_`, and returns the dot product of those two vectors.
    BW_INLINE T multiply_direction() {
        for (size_t b = group_.rank(); b < bones_; b += Group::size)
            changes_[b] = apply_jacobian(poses_[b].linear, direction_[b]);
        group_.sync();
        T curvature(0);
        for (size_t b = group_.rank(); b < bones_; b += Group::size) {
            const Vec6<T> diagonal = apply_diagonal_block(matrix_.bone_masses[b], direction_[b]);
            product_[b] =
                apply_jacobian_transpose(poses_[b].linear, moment_of_changes(b)) + diagonal * T(matrix_.damping);
            curvature += dot(direction_[b], product_[b]);
        }
        return group_.reduce_sum(curvature);
    }

    CouplingMatrix matrix_;
    size_t bones_;
    Group group_;
    const Affine<T>* moments_;
    Affine<T>*poses_, *changes_;
    Vec6<T>*step_, *residual_, *direction_, *product_;
    static_assert(2 * sizeof(Affine<T>) + 4 * sizeof(Vec6<T>) <= pose_scratch * sizeof(T));
};

} // namespace bw
