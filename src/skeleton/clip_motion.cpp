#include "skeleton/clip_motion.hpp"

#include <cmath>

#include "bonewright_runtime.h"
#include "model/bone_channels.hpp"

namespace bw {
namespace {

constexpr double least_steps_a_second = 48;
constexpr double holding_seconds = 0.5;

/// How far the bones' joints and the tips of their axes, which are `length` long, move on average.
double mean_distance(std::span<const Affine<double>> a, std::span<const Affine<double>> b, double length) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) {
        const Mat3<double> turn = (b[i].linear - a[i].linear) * length;
        sum += std::sqrt(squared(b[i].translation - a[i].translation) +
                         ratio(dot(turn, turn), dot(a[i].linear, a[i].linear)));
    }
    return sum / double(a.size());
}

} // namespace

ClipMotion::ClipMotion(const Model& model, const Clip& clip, const MotionBones& bones)
    : skeleton_{model.nodes, model.parents_first, {}, {channels_of(clip, with_ancestors(model, bones.inputs))}},
      inputs_(bones.inputs), duration_(clip.duration()), loop_(loop_of(model, clip, bones.loop)) {
    plays_in_run_up_ = loop_ && loop_->period > 1 / least_steps_a_second && moves_at_seam(loop_->start);
    if (!plays_in_run_up_ && duration_ > 0) velocity_ = velocity_on_arrival(bones.loop.up);
}

std::vector<Affine<double>> ClipMotion::played(double seconds) const {
    const ModelPose pose = pose_at(skeleton_, &skeleton_.clips.front(), seconds);
    std::vector<Affine<double>> matrices;
    for (const uint32_t node : inputs_) matrices.push_back(pose.world[node]);
    return matrices;
}

// A punch ends in the stance that it began in, but nobody has been punching before it.
bool ClipMotion::moves_at_seam(double start) const {
    constexpr int parts = 24;
    constexpr double limb = 0.3, least_share = 0.25; // of the mean speed
    std::vector<double> distances(parts);
    const double part = (duration_ - start) / parts;
    for (int i = 0; i < parts; ++i)
        distances[size_t(i)] = mean_distance(played(start + part * i), played(start + part * (i + 1)), limb);
    const double mean = std::accumulate(distances.begin(), distances.end(), 0.0) / parts;
    return std::min(distances.front(), distances.back()) > least_share * mean;
}

// A clip with root motion that sets out at speed was moving before.
Vec3d ClipMotion::velocity_on_arrival(const Vec3d& up) const {
    constexpr double walking_speed = 0.8; // a step forward on the spot is slower
    const auto velocity_until = [&](double seconds) {
        const Vec3d moved = played(seconds).front().translation - played(0).front().translation;
        return (moved - up * dot(moved, up)) * (1 / seconds);
    };
    const Vec3d first = velocity_until(std::min(duration_, 0.05)), later = velocity_until(std::min(duration_, 0.5));
    const bool is_steady = dot(first, later) > std::max(squared(first), squared(later)) / 2;
    return is_steady && length(velocity_until(duration_)) > walking_speed ? later : Vec3d::zero();
}

std::vector<Affine<double>> ClipMotion::inputs_at(double seconds) const {
    Affine<double> moved = Affine<double>::identity();
    if (loop_ && plays_in_run_up_)
        for (; seconds < loop_->start; seconds += loop_->period) moved = inverse(loop_->travel) * moved;
    if (seconds < 0) moved.translation = velocity_ * seconds;
    std::vector<Affine<double>> matrices = played(seconds);
    if (const double missing = loop_ ? loop_->start + loop_->period - duration_ : 0;
        loop_ && seconds > duration_ && missing > 1e-6) {
        const double share = std::min((seconds - duration_) / missing, 1.0);
        const std::vector<Affine<double>> first = played(0);
        for (size_t i = 0; i < matrices.size(); ++i)
            matrices[i] = matrices[i] * (1 - share) + loop_->travel * first[i] * share;
    }
    for (Affine<double>& matrix : matrices) matrix = moved * matrix;
    return matrices;
}

void ClipMotion::for_each_step(std::span<const double> times, double loop_seconds,
                               const std::function<void(const MotionStep&)>& visit) const {
    constexpr double most_steps = 64, shortest_step = 1 / double(BWR_CLOTH_RATE); // between two times; in the run-up
    const auto steps_in = [=](double span) {
        return std::clamp(std::ceil(span * least_steps_a_second - 1e-3), 1.0, most_steps);
    };
    const double first_span = times.size() > 1 ? times[1] - times[0] : 1;
    const double usual = std::clamp(first_span / steps_in(first_span), shortest_step, 1 / least_steps_a_second);
    for (auto left = int(std::ceil((plays_in_run_up_ ? loop_seconds : holding_seconds) / usual)); left > 0; --left)
        visit({usual, inputs_at(times.front() - left * usual), {}});
    visit({usual, inputs_at(times.front()), 0});

    for (size_t moment = 1; moment < times.size(); ++moment) {
        const double span = times[moment] - times[moment - 1], steps = steps_in(span);
        for (auto left = int(steps) - 1; left >= 0; --left)
            visit({span / steps, inputs_at(times[moment] - span * left / steps),
                   left == 0 ? std::optional(moment) : std::nullopt});
    }
}

} // namespace bw
