// The arithmetic that moves the bones on one frame, or on one frame in each SIMD lane.
//
// The system that couples the bones depends on the frame only through their rotations. So it need not be
// built: conjugate gradients apply it from the couplings, which all frames share. That costs in proportion
// to the number of bones, where a factorisation costs its cube.
#pragma once

#include "backend/objective.hpp"
#include "backend/step_data.hpp"
#include "core/rotation.hpp"
#include "core/unroll.hpp"

namespace bw {

/// A bone's small motion, or the torque and force on it. The turn is about its centre, in its own axes.
template <class T> struct Twist {
    Vec3<T> turn;
    Vec3<T> shift;

    BW_INLINE friend Twist operator+(const Twist& a, const Twist& b) { return {a.turn + b.turn, a.shift + b.shift}; }
    BW_INLINE friend Twist operator*(const Twist& a, const T& s) { return {a.turn * s, a.shift * s}; }
    BW_INLINE friend T dot(const Twist& a, const Twist& b) { return dot(a.turn, b.turn) + dot(a.shift, b.shift); }
};

/// A pose whose translation is where the bone's centre goes, and back.
template <class T> BW_INLINE Affine<T> about_centre(const Affine<T>& pose, const Body& body) {
    return {pose.linear, pose * as<T>(body.centre)};
}
template <class T> BW_INLINE Affine<T> about_origin(const Affine<T>& pose, const Body& body) {
    return {pose.linear, pose.translation - pose.linear * as<T>(body.centre)};
}

/// How a twist changes a pose, to first order.
template <class T> BW_INLINE Affine<T> linear_change(const Mat3<T>& r, const Twist<T>& twist) {
    const Vec3<T>& t = twist.turn;
    return {{r.y * t.z - r.z * t.y, r.z * t.x - r.x * t.z, r.x * t.y - r.y * t.x}, twist.shift};
}

/// How it really does.
template <class T> BW_INLINE Affine<T> exact_change(const Mat3<T>& r, const Twist<T>& twist) {
    return {r * (small_rotation(twist.turn) - Mat3<T>::diagonal(T(1))), twist.shift};
}

/// The torque and force of a moment: the transpose of `linear_change`.
template <class T> BW_INLINE Twist<T> wrench(const Mat3<T>& r, const Affine<T>& moment) {
    return {small_rotation_between(r, moment.linear), moment.translation};
}

/// The wrench that a bone's own skin sets against its motion.
template <class T> BW_INLINE Twist<T> resistance(const Body& body, const Twist<T>& motion) {
    return {as<T>(body.inertia) * motion.turn, motion.shift * T(body.mass)};
}

/// Adds the moment on a bone of a change in the other bone of one of its couplings.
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

/// A bone whose skin is a line or a point cannot feel every turn. This much inertia keeps it from spinning there:
/// a share of what it has about its other axes, and a little in unit space. `own` is its coupling with itself.
BW_INLINE double least_inertia(const Body& body, const Coupling& own) {
    return 1e-5 * (double(own.sums[0][0]) + own.sums[1][1] + own.sums[2][2]) + 1e-10 * body.mass;
}

BW_INLINE void set_inertia(Body& body, const Coupling& own) {
    const auto& s = own.sums;
    const Mat3<double> spread{{s[0][0], s[0][1], s[0][2]}, {s[1][0], s[1][1], s[1][2]}, {s[2][0], s[2][1], s[2][2]}};
    const double floor = least_inertia(body, own);
    const Mat3<double> inertia = Mat3<double>::diagonal(trace(spread) + floor) - spread;
    body.inertia = as<float>(inertia);
    body.inverse_inertia = as<float>(inverse(inertia));
}

/// The pose that carries a bone's points best alone, from the moment of their targets about its centre.
template <class T> BW_INLINE Affine<T> rigid_pose(const Affine<T>& moment, const Body& body) {
    return about_origin<T>({to_matrix(nearest_rotation(moment.linear)), moment.translation * T(1 / body.mass)}, body);
}

/// Goes on past `to` by a share of the way from `from`. Both are about the bone's centre.
template <class T> BW_INLINE Affine<T> extrapolated(const Affine<T>& from, const Affine<T>& to, float share) {
    const Vec3<T> turn = small_rotation_between(from.linear, to.linear) * T(0.5F * share);
    return {to.linear * small_rotation(turn), to.translation + (to.translation - from.translation) * T(share)};
}

/// The part of the poses' system that is the same on every frame.
struct Linkage {
    size_t bones;
    const Body* bodies;
    const uint32_t* starts; ///< of each bone's range in `couplings`
    const uint32_t* ends;
    const Coupling* couplings;
    float damping;
};

/// The Gauss-Newton system of one frame. A `Team` shares out the bones: each member takes every `size`th from its
/// `rank()` on, `total` sums over the members, and `wait` lets each see what the others wrote.
template <class T, class Team> class PoseSystem {
public:
    /// `scratch` has room for `pose_scratch` numbers for each bone.
    BW_INLINE PoseSystem(const Linkage& linkage, const Affine<T>* moments, T* scratch, Team team)
        : linkage_(linkage), bones_(linkage.bones), team_(team), moments_(moments),
          poses_(reinterpret_cast<Affine<T>*>(scratch)), changes_(poses_ + bones_),
          step_(reinterpret_cast<Twist<T>*>(changes_ + bones_)), remainder_(step_ + bones_),
          direction_(remainder_ + bones_), response_(direction_ + bones_) {}

    BW_INLINE void set_pose(size_t bone, const Affine<T>& pose) {
        poses_[bone] = about_centre(pose, linkage_.bodies[bone]);
    }

    /// In place of `solve`, where the system was factorised.
    BW_INLINE void set_step(size_t bone, const Twist<T>& step) { step_[bone] = step; }

    /// Conjugate gradients, with each bone's own block as the preconditioner.
    BW_INLINE void solve(int iterations) {
        T remaining(0);
        for (size_t b = team_.rank(); b < bones_; b += Team::size) {
            step_[b] = {Vec3<T>::zero(), Vec3<T>::zero()};
            remainder_[b] = wrench(poses_[b].linear, moments_[b]);
            direction_[b] = motion_alone(b, remainder_[b]);
            remaining += dot(remainder_[b], direction_[b]);
        }
        remaining = team_.total(remaining);
        const T negligible = remaining * T(1e-10F);

        for (int i = 0; i < iterations && any(remaining > negligible); ++i) {
            const T curvature = respond_to_direction();
            const T stride = select(remaining > negligible, ratio(remaining, curvature), T(0));
            T next(0);
            for (size_t b = team_.rank(); b < bones_; b += Team::size) {
                step_[b] = step_[b] + direction_[b] * stride;
                remainder_[b] = remainder_[b] + response_[b] * (T(0) - stride);
                response_[b] = motion_alone(b, remainder_[b]);
                next += dot(remainder_[b], response_[b]);
            }
            next = team_.total(next);
            const T carry = ratio(next, remaining);
            for (size_t b = team_.rank(); b < bones_; b += Team::size)
                direction_[b] = response_[b] + direction_[b] * carry;
            remaining = next;
        }
    }

    /// Large turns are not linear, so the step is shortened on the frames where it would do harm.
    BW_INLINE void shorten_until_better() {
        constexpr int tries = 3;
        for (int i = 1; i <= tries + 1; ++i) {
            for (size_t b = team_.rank(); b < bones_; b += Team::size)
                changes_[b] = exact_change(poses_[b].linear, step_[b]);
            if (i > tries) return;
            team_.wait();
            T gain(0);
            for (size_t b = team_.rank(); b < bones_; b += Team::size)
                gain += T(2) * dot(moments_[b], changes_[b]) - dot(moment_of_changes(b), changes_[b]);
            gain = team_.total(gain);
            if (!any(gain < T(0))) return;
            const T keep = select(gain < T(0), T(i < tries ? 0.35F : 0.0F), T(1));
            for (size_t b = team_.rank(); b < bones_; b += Team::size) step_[b] = step_[b] * keep;
        }
    }

    /// Takes the step, and goes on by `momentum`. `previous` is the result of the step before, and is replaced.
    BW_INLINE void move(size_t bone, float momentum, Affine<T>& pose, Affine<T>& previous) const {
        const Body& body = linkage_.bodies[bone];
        if (body.mass == 0) {
            previous = pose;
            return;
        }
        const Affine<T> moved = poses_[bone] + changes_[bone], result{straightened(moved.linear), moved.translation};
        const Affine<T> ahead = momentum > 0 ? extrapolated(about_centre(previous, body), result, momentum) : result;
        previous = about_origin(result, body);
        pose = about_origin(ahead, body);
    }

private:
    /// How a bone would answer a wrench if no other moved.
    [[nodiscard]] BW_INLINE Twist<T> motion_alone(size_t bone, const Twist<T>& load) const {
        const Body& body = linkage_.bodies[bone];
        return {as<T>(body.inverse_inertia) * load.turn, load.shift * T(ratio(1.0F, body.mass))};
    }

    /// The moment on one bone of the skin's motion under `changes_`.
    [[nodiscard]] BW_INLINE Affine<T> moment_of_changes(size_t bone) const {
        Affine<T> sum = Affine<T>::zero();
        for (uint32_t c = linkage_.starts[bone]; c < linkage_.ends[bone]; ++c)
            add_coupled(linkage_.couplings[c], changes_[linkage_.couplings[c].other], sum);
        return sum;
    }

    /// Applies the damped system to `direction_`, and returns the curvature along it.
    BW_INLINE T respond_to_direction() {
        for (size_t b = team_.rank(); b < bones_; b += Team::size)
            changes_[b] = linear_change(poses_[b].linear, direction_[b]);
        team_.wait();
        T curvature(0);
        for (size_t b = team_.rank(); b < bones_; b += Team::size) {
            const Twist<T> alone = resistance(linkage_.bodies[b], direction_[b]);
            response_[b] = wrench(poses_[b].linear, moment_of_changes(b)) + alone * T(linkage_.damping);
            curvature += dot(direction_[b], response_[b]);
        }
        return team_.total(curvature);
    }

    Linkage linkage_;
    size_t bones_;
    Team team_;
    const Affine<T>* moments_;
    Affine<T>*poses_, *changes_;
    Twist<T>*step_, *remainder_, *direction_, *response_;
    static_assert(2 * sizeof(Affine<T>) + 4 * sizeof(Twist<T>) <= pose_scratch * sizeof(T));
};

} // namespace bw
