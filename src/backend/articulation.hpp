// Bones that hang from each other by ball joints, as `PoseSystem` in backend/pose_step.hpp moves them.
//
// The steps that keep all joints shut are a subspace of the free bones' steps. Conjugate gradients stay in it if the
// preconditioner gives, for a residual r, the step d in that subspace with the least `d'Dd / 2 - r'd`. The blocks of D
// have the form of rigid bodies' masses, so that step is the acceleration of jointed bodies under the forces r. The
// articulated-body algorithm finds it in one pass towards the roots and one back (Featherstone 1983).
//
// Left to itself, a chain follows crumpled cloth by zigzags and twists that cancel in the skin. They fit on each frame,
// but fly apart between frames and in blends. So there are two further costs, in the terms of backend/pose_step.hpp:
//
//     of_joints * |R_b - R_parent|^2 / 2             for each joint, and more the further it is bent
//     of_skin * w_a w_b |pose_a p - pose_b p|^2      for each pair of a point's bones
//
// The second keeps the bones on the cloth. At one, each bone would fit its points as if it carried them alone.
#pragma once

#include "backend/rigid_bone.hpp"

namespace bw {

/// The matrix that takes v to `cross(a, v)`.
template <class T> BW_INLINE Mat3<T> cross_matrix(const Vec3<T>& a) {
    return {{T(0), a.z, T(0) - a.y}, {T(0) - a.z, T(0), a.x}, {a.y, T(0) - a.x, T(0)}};
}

/// Of a symmetric matrix that may be singular, as the inertia of a bone with no skin is about its own length.
template <class T> BW_INLINE Mat3<T> regularised_inverse(const Mat3<T>& m) {
    const T scale = ratio(T(1), trace(m));
    return inverse(m * scale + Mat3<T>::diagonal(T(1e-5F))) * scale;
}

/// A bone with all that hangs from it. Vectors are in the world's axes, and rotations are about the bone's *pivot*:
/// its joint, or if it has none its centre.
template <class T> struct ArticulatedBody {
    Vec3<T> to_centre;   ///< from the pivot
    Vec3<T> from_parent; ///< from the parent's pivot to this one
    /// The three blocks of its inertia. Once its children are in them, the first is inverted, the second is multiplied
    /// by that inverse, and the third becomes the mass that its pivot seems to have.
    Mat3<T> rotation, mixed, translation;
    T stiffness;     ///< of its joint against a further change
    Mat3<T> bending; ///< its moment from the joints
};

/// The joints of one frame. One thread runs each function.
template <class T> class Articulation {
public:
    /// `bodies` is scratch memory.
    BW_INLINE Articulation(size_t bones, const BallJoint* joints, const BoneMass* bone_masses,
                           const RigidBone<T>* poses, ArticulatedBody<T>* bodies)
        : bones_(bones), joints_(joints), bone_masses_(bone_masses), poses_(poses), bodies_(bodies) {}

    /// Call this first. It leaves each body's `bending` as the poses cause it.
    BW_INLINE void factorise(float stiffness) {
        for (size_t b = 0; b < bones_; ++b) {
            bodies_[b] = body_alone(b);
            if (joints_[b].parent >= 0) add_stiffness(b, stiffness);
        }
        for (size_t b = bones_; b-- > 0;) {
            ArticulatedBody<T>& body = bodies_[b];
            const Mat3<T> mixed = body.mixed;
            body.rotation = regularised_inverse(body.rotation);
            body.mixed = body.rotation * mixed;
            body.translation = body.translation - transposed(mixed) * body.mixed;
            if (!moves_parent(b)) continue;
            ArticulatedBody<T>& parent = bodies_[joints_[b].parent];
            const Mat3<T> arm = cross_matrix(body.from_parent), moment = arm * body.translation;
            parent.rotation = parent.rotation - moment * arm;
            parent.mixed = parent.mixed + moment;
            parent.translation = parent.translation + body.translation;
        }
    }

    /// Sets each body's `bending` to what these changes of the poses add.
    BW_INLINE void bend(const Affine<T>* changes) {
        for (size_t b = 0; b < bones_; ++b) {
            bodies_[b].bending = Mat3<T>::diagonal(T(0));
            if (joints_[b].parent >= 0)
                set_bending(b, (changes[b].linear - changes[joints_[b].parent].linear) * bodies_[b].stiffness);
        }
    }

    /// Replaces a residual with the step that it causes.
    BW_INLINE void precondition(Vec6<T>* vector) const {
        for (size_t b = 0; b < bones_; ++b)
            vector[b].rotation =
                poses_[b].pose.linear * vector[b].rotation + cross(bodies_[b].to_centre, vector[b].translation);
        for (size_t b = bones_; b-- > 0;) {
            vector[b].translation -= transposed(bodies_[b].mixed) * vector[b].rotation;
            if (!moves_parent(b)) continue;
            Vec6<T>& parent = vector[joints_[b].parent];
            parent = parent + Vec6<T>{cross(bodies_[b].from_parent, vector[b].translation), vector[b].translation};
        }
        for (size_t b = 0; b < bones_; ++b) {
            const Vec3<T> move = move_of_pivot(b, vector);
            vector[b] = {bodies_[b].rotation * vector[b].rotation - bodies_[b].mixed * move, move};
        }
        for (size_t b = 0; b < bones_; ++b)
            vector[b] = {transposed(poses_[b].pose.linear) * vector[b].rotation,
                         vector[b].translation + cross(vector[b].rotation, bodies_[b].to_centre)};
    }

    /// A step keeps the joints shut only to first order. This shuts them after these changes of the poses.
    BW_INLINE void shut_joints(Affine<T>* changes) const {
        for (size_t b = 0; b < bones_; ++b) {
            if (joints_[b].parent < 0) continue;
            const auto parent = size_t(joints_[b].parent);
            changes[b].translation +=
                (poses_[parent].pose + changes[parent]) * as<T>(joints_[b].position - bone_masses_[parent].centre) -
                (poses_[b].pose + changes[b]) * as<T>(joints_[b].position - bone_masses_[b].centre);
        }
    }

private:
    BW_INLINE void set_bending(size_t bone, const Mat3<T>& moment) {
        bodies_[bone].bending = moment;
        Mat3<T>& of_parent = bodies_[joints_[bone].parent].bending;
        of_parent = of_parent - moment;
    }

    /// Two keyframes that are each bent by over a quarter turn may be interpolated the wrong way round. So a joint is
    /// 3 times as stiff at 60 degrees, and 16 times at 90.
    BW_INLINE void add_stiffness(size_t bone, float stiffness) {
        const auto parent = size_t(joints_[bone].parent);
        const Mat3<T>&own = poses_[bone].pose.linear, &above = poses_[parent].pose.linear;
        const T trace = ratio(dot(own, above), sqrt(dot(above, above) * T(1.0F / 3))); // a fixed parent may scale
        const T c = larger((trace + T(1)) * T(0.25F), T(0.2F)); // the squared cosine of half the angle
        const T now = T(stiffness) / (c * c * c * c);
        set_bending(bone, (own - above) * now);
        bodies_[bone].stiffness = now * (T(11) - T(10) * smaller(c, T(1))); // about how fast that moment grows
        const Mat3<T> inertia = Mat3<T>::diagonal(T(2) * bodies_[bone].stiffness);
        bodies_[bone].rotation = bodies_[bone].rotation + inertia;
        if (moves_parent(bone)) bodies_[parent].rotation = bodies_[parent].rotation + inertia;
    }

    [[nodiscard]] BW_INLINE bool moves_parent(size_t bone) const {
        const int32_t parent = joints_[bone].parent;
        return parent >= 0 && (joints_[parent].parent >= 0 || bone_masses_[parent].mass > 0);
    }

    [[nodiscard]] BW_INLINE Vec3f pivot(size_t bone) const {
        return joints_[bone].parent >= 0 ? joints_[bone].position : bone_masses_[bone].centre;
    }

    [[nodiscard]] BW_INLINE ArticulatedBody<T> body_alone(size_t bone) const {
        const BoneMass& own = bone_masses_[bone];
        const Mat3<T>& axes = poses_[bone].pose.linear;
        const Vec3<T> to_centre = axes * as<T>(own.centre - pivot(bone));
        const Mat3<T> arm = cross_matrix(to_centre), moment = arm * T(own.mass);
        const size_t parent = joints_[bone].parent >= 0 ? size_t(joints_[bone].parent) : bone;
        return {to_centre,
                poses_[parent].pose.linear * as<T>(pivot(bone) - pivot(parent)),
                axes * as<T>(own.inertia) * transposed(axes) - moment * arm,
                moment,
                Mat3<T>::diagonal(T(own.mass)),
                T(0),
                {}};
    }

    /// `vector` has the steps of the bones before this one, and the force on this one's pivot.
    [[nodiscard]] BW_INLINE Vec3<T> move_of_pivot(size_t bone, const Vec6<T>* vector) const {
        if (joints_[bone].parent < 0) return regularised_inverse(bodies_[bone].translation) * vector[bone].translation;
        const Vec6<T>& parent = vector[joints_[bone].parent];
        return parent.translation + cross(parent.rotation, bodies_[bone].from_parent);
    }

    size_t bones_;
    const BallJoint* joints_;
    const BoneMass* bone_masses_;
    const RigidBone<T>* poses_;
    ArticulatedBody<T>* bodies_;
};

/// Moves each jointed bone onto its joint. A bone's pose is `stride` after that of the bone before.
template <class T> BW_INLINE void shut_joints(size_t bones, const BallJoint* joints, Affine<T>* poses, size_t stride) {
    for (size_t b = 0; b < bones; ++b) {
        if (joints[b].parent < 0) continue;
        const Vec3<T> joint = as<T>(joints[b].position);
        Affine<T>& pose = poses[b * stride];
        pose.translation = poses[size_t(joints[b].parent) * stride] * joint - pose.linear * joint;
    }
}

} // namespace bw
