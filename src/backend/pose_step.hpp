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
// importance and from backend/objective.hpp. What depends on a bone's freedoms is in backend/rigid_bone.hpp and
// backend/scaling_bone.hpp, and backend/articulation.hpp keeps the joints of a chain shut.
//
// A bone's *moment* of some vectors v is the 3 x 4 sum of `w_b v q'` over its points, with q = (p - c_b, 1). J'r
// follows from the moments of the gaps. J'J depends on the frame only through the rotations, so it need not be built:
// conjugate gradients apply it from the `Coupling`s, which are the same on every frame. That costs in proportion to the
// number of bones, where a factorisation costs its cube.
#pragma once

#include "backend/articulation.hpp"
#include "backend/objective.hpp"
#include "backend/scaling_bone.hpp"
#include "core/unroll.hpp"

namespace bw {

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

/// The part of the normal equations that is the same on every frame: a sparse matrix with a row for each bone.
struct CouplingMatrix {
    size_t bones;
    const BoneMass* bone_masses;
    const uint32_t* starts; ///< of each bone's range in `couplings`
    const uint32_t* ends;
    const Coupling* couplings;
    float damping;
    const BoneScaling* scalings; ///< null if no bone scales
    const BallJoint* joints;     ///< null if all bones are free, as they must be if any scales
    ChainStiffness stiffness;
};

/// The normal equations of one frame. The order of calls is `set_pose`, `solve`, `backtrack` and `move`.
///
/// `Group` is the threads that work on the frame: one on the CPU, or a thread block on the GPU. Each thread takes every
/// `size`th bone from its `rank()` on. `reduce_sum` sums over the threads, and `sync` is a barrier.
/// `Bone` is a `RigidBone` or a `ScalingBone`.
template <class T, class Group, class Bone> class PoseSystem {
    using Step = typename Bone::Step;

public:
    /// `scratch` has room for `pose_scratch` numbers for each bone. `moments` may be overwritten.
    BW_INLINE PoseSystem(const CouplingMatrix& matrix, Affine<T>* moments, T* scratch, Group group)
        : matrix_(matrix), bones_(matrix.bones), group_(group), moments_(moments),
          poses_(reinterpret_cast<Bone*>(scratch)), changes_(reinterpret_cast<Affine<T>*>(poses_ + bones_)),
          step_(reinterpret_cast<Step*>(changes_ + bones_)), residual_(step_ + bones_), direction_(residual_ + bones_),
          product_(direction_ + bones_) {}

    BW_INLINE void set_pose(size_t bone, const Affine<T>& pose) {
        const BoneMass& bone_mass = matrix_.bone_masses[bone];
        if constexpr (Bone::scales) poses_[bone] = {about_centre(pose, bone_mass), bone_mass, matrix_.scalings[bone]};
        else poses_[bone] = {about_centre(pose, bone_mass)};
    }

    /// Use this in place of `solve` if the step was found by a factorisation.
    BW_INLINE void set_step(size_t bone, const Step& step) { step_[bone] = step; }

    /// Preconditioned conjugate gradients, with the block diagonal D as the preconditioner (block Jacobi).
    BW_INLINE void solve(int iterations) {
        if constexpr (!Bone::scales) {
            if (works_on_joints()) prepare_joints();
            if (matrix_.joints != nullptr) group_.sync();
        }
        for (size_t b = group_.rank(); b < bones_; b += Group::size) {
            step_[b] = Step::zero();
            residual_[b] = poses_[b].apply_jacobian_transpose(moments_[b]);
        }
        T rho = precondition(direction_);
        const T negligible = rho * T(1e-10F);

        for (int i = 0; i < iterations && any(rho > negligible); ++i) {
            const T curvature = multiply_direction();
            const T alpha = select(rho > negligible, ratio(rho, curvature), T(0));
            for (size_t b = group_.rank(); b < bones_; b += Group::size) {
                step_[b] = step_[b] + direction_[b] * alpha;
                residual_[b] = residual_[b] + product_[b] * (T(0) - alpha);
            }
            const T next_rho = precondition(product_);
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
            for (size_t b = group_.rank(); b < bones_; b += Group::size) changes_[b] = poses_[b].exact_change(step_[b]);
            if constexpr (!Bone::scales) {
                if (works_on_joints()) {
                    articulation().shut_joints(changes_);
                    articulation().bend(changes_);
                }
            }
            group_.sync();
            if (i > tries) return;
            T decrease(0);
            for (size_t b = group_.rank(); b < bones_; b += Group::size)
                decrease += T(2) * dot(moments_[b], changes_[b]) - dot(moment_of_changes(b), changes_[b]);
            decrease = group_.reduce_sum(decrease);
            if (!any(decrease < T(0))) return;
            const T scale = select(decrease < T(0), T(i < tries ? 0.35F : 0.0F), T(1));
            for (size_t b = group_.rank(); b < bones_; b += Group::size) step_[b] = step_[b] * scale;
        }
    }

    /// Applies the step to `poses`, and extrapolates by `momentum`. `previous` holds the previous step's result before
    /// extrapolation, and is replaced with this step's. In both, a bone's pose is `stride` after the one before.
    BW_INLINE void move(float momentum, Affine<T>* poses, Affine<T>* previous, size_t stride) const {
        for (size_t b = group_.rank(); b < bones_; b += Group::size)
            move_bone(b, momentum, poses[b * stride], previous[b * stride]);
        if (works_on_joints()) shut_joints(bones_, matrix_.joints, poses, stride);
    }

private:
    BW_INLINE void move_bone(size_t bone, float momentum, Affine<T>& pose, Affine<T>& previous) const {
        const BoneMass& bone_mass = matrix_.bone_masses[bone];
        if (bone_mass.mass == 0 && (matrix_.joints == nullptr || matrix_.joints[bone].parent < 0)) {
            previous = pose;
            return;
        }
        const Affine<T> result = poses_[bone].changed_by(changes_[bone]);
        const Affine<T> ahead =
            momentum > 0 ? poses_[bone].extrapolated(about_centre(previous, bone_mass), result, momentum) : result;
        previous = about_origin(result, bone_mass);
        pose = about_origin(ahead, bone_mass);
    }

    /// Joints are worked through in order, by the first thread. If there are any, this is a barrier, and is true for
    /// that thread.
    [[nodiscard]] BW_INLINE bool works_on_joints() const {
        if (matrix_.joints == nullptr) return false;
        group_.sync();
        return group_.rank() == 0;
    }

    [[nodiscard]] BW_INLINE ArticulatedBody<T>* bodies() const {
        static_assert(sizeof(ArticulatedBody<T>) <= (pose_scratch(true) - pose_scratch(false)) * sizeof(T));
        return reinterpret_cast<ArticulatedBody<T>*>(product_ + bones_);
    }

    [[nodiscard]] BW_INLINE Articulation<T> articulation() const {
        return {bones_, matrix_.joints, matrix_.bone_masses, poses_, bodies()};
    }

    /// One bone's pose, or change of pose, less another's. Each is about its own centre, and the result about the
    /// other's.
    [[nodiscard]] BW_INLINE Affine<T> difference(const Affine<T>* poses, size_t bone, size_t other) const {
        const Vec3<T> between = as<T>(matrix_.bone_masses[other].centre - matrix_.bone_masses[bone].centre);
        return {poses[bone].linear - poses[other].linear, poses[bone] * between - poses[other].translation};
    }

    /// Adds a bone's moment from both kinds of stiffness. The bodies' `bending` must be of the same poses, or changes.
    BW_INLINE void add_stiffness(const Affine<T>* poses, size_t bone, float sign, Affine<T>& sum) const {
        sum.linear = sum.linear + bodies()[bone].bending * T(sign);
        for (uint32_t c = matrix_.starts[bone]; c < matrix_.ends[bone]; ++c)
            add_coupled(matrix_.couplings[c],
                        difference(poses, bone, matrix_.couplings[c].other) * T(sign * matrix_.stiffness.of_skin), sum);
    }

    /// The stiffness pulls on the bones as the gaps do.
    BW_INLINE void prepare_joints() {
        articulation().factorise(matrix_.stiffness.of_joints);
        for (size_t b = 0; b < bones_; ++b) changes_[b] = poses_[b].pose;
        for (size_t b = 0; b < bones_; ++b) add_stiffness(changes_, b, -1, moments_[b]);
    }

    /// Sets `result` to the preconditioned residual, and returns its dot product with the residual.
    BW_INLINE T precondition(Step* result) {
        for (size_t b = group_.rank(); b < bones_; b += Group::size)
            result[b] =
                matrix_.joints != nullptr ? residual_[b] : poses_[b].precondition(matrix_.bone_masses[b], residual_[b]);
        if constexpr (!Bone::scales) {
            if (works_on_joints()) articulation().precondition(result);
            if (matrix_.joints != nullptr) group_.sync();
        }
        T rho(0);
        for (size_t b = group_.rank(); b < bones_; b += Group::size) rho += dot(residual_[b], result[b]);
        return group_.reduce_sum(rho);
    }

    /// The bone's moment of the displacements that `changes_` cause in the skin, and of the stiffness against them.
    [[nodiscard]] BW_INLINE Affine<T> moment_of_changes(size_t bone) const {
        Affine<T> sum = Affine<T>::zero();
        if constexpr (!Bone::scales) {
            if (matrix_.joints != nullptr) add_stiffness(changes_, bone, 1, sum);
        }
        for (uint32_t c = matrix_.starts[bone]; c < matrix_.ends[bone]; ++c)
            add_coupled(matrix_.couplings[c], changes_[matrix_.couplings[c].other], sum);
        return sum;
    }

    /// Sets `product_` to the damped matrix times `direction_`, and returns the dot product of those two vectors.
    BW_INLINE T multiply_direction() {
        for (size_t b = group_.rank(); b < bones_; b += Group::size)
            changes_[b] = poses_[b].apply_jacobian(direction_[b]);
        if constexpr (!Bone::scales) {
            if (works_on_joints()) articulation().bend(changes_);
        }
        group_.sync();
        T curvature(0);
        for (size_t b = group_.rank(); b < bones_; b += Group::size) {
            const Step diagonal = poses_[b].apply_diagonal_block(matrix_.bone_masses[b], direction_[b]);
            product_[b] = poses_[b].apply_jacobian_transpose(moment_of_changes(b)) + diagonal * T(matrix_.damping);
            curvature += dot(direction_[b], product_[b]);
        }
        return group_.reduce_sum(curvature);
    }

    CouplingMatrix matrix_;
    size_t bones_;
    Group group_;
    Affine<T>* moments_;
    Bone* poses_;
    Affine<T>* changes_;
    Step *step_, *residual_, *direction_, *product_;
    static_assert(sizeof(Bone) + sizeof(Affine<T>) + 4 * sizeof(Step) <= pose_scratch(Bone::scales) * sizeof(T));
};

} // namespace bw
