#include "skeleton/clip_loop.hpp"

#include "core/quaternion.hpp"
#include "model/play.hpp"

namespace bw {
namespace {

using WorldPose = std::vector<Affine<double>>;

/// A longer wait before the first keyframe, or between two, is no frame of an animation.
constexpr double longest_frame = 0.11;

/// From the anchor's first pose to its last, as a translation and a rotation about `up` alone.
Affine<double> travel_between(const Affine<double>& first, const Affine<double>& last, const Vec3d& up) {
    const Mat3<double> turn = last.linear * inverse(first.linear);
    const Vec3d twice_sine = small_rotation_between(Mat3<double>::diagonal(1), turn);
    const double yaw = std::atan2(dot(twice_sine, up), trace(turn) - dot(up, turn * up));
    const Mat3<double> rotation = to_matrix(rotated({0, 0, 0, 1}, up * yaw));
    return {rotation, last.translation - rotation * first.translation};
}

bool is_on_the_spot(const Affine<double>& travel, const Vec3d& anchor) {
    constexpr double least_distance = 0.06, least_turn = 0.15; // metres and radians
    return length(travel * anchor - anchor) < least_distance && trace(travel.linear) > 1 + 2 * std::cos(least_turn);
}

/// How unlike two poses are, wherever the anchor has gone. It is 1 at the limit of what counts as the same pose.
double pose_difference(const LoopBones& bones, const WorldPose& first, const WorldPose& last) {
    constexpr double same_place = 0.08; // of the farthest joint's distance from the anchor
    constexpr double same_turn = 0.35;  // the distance between two matrices over their size: about 25 degrees
    const Affine<double> travel = travel_between(first[bones.anchor], last[bones.anchor], bones.up);
    double size = 1e-8, farthest = 0, most_turned = 0;
    for (const uint32_t node : bones.compared) {
        const Affine<double> expected = travel * first[node], &found = last[node];
        const Mat3<double> turn = found.linear - expected.linear;
        if (!std::isfinite(dot(turn, turn))) return INFINITY;
        most_turned = larger(most_turned, std::sqrt(ratio(dot(turn, turn), dot(found.linear, found.linear))));
        size = larger(size, length(found.translation - last[bones.anchor].translation));
        farthest = larger(farthest, length(found.translation - expected.translation));
    }
    return std::max(most_turned / same_turn, farthest / (same_place * size));
}

struct KeyframeSpan {
    double start = INFINITY, frame = INFINITY;
};

KeyframeSpan span_of(const Clip& clip, std::span<const uint8_t> ignored) {
    KeyframeSpan span;
    for (const Channel& channel : clip.channels) {
        if (channel.property == Property::amounts || channel.times.size() < 2 || ignored[channel.target] != 0) continue;
        span.start = std::min<double>(span.start, channel.times.front());
        span.frame = std::min(span.frame,
                              double(channel.times.back() - channel.times.front()) / double(channel.times.size() - 1));
    }
    if (!(span.start > 0 && span.start < longest_frame)) span.start = 0;
    return span;
}

} // namespace

LoopBones loop_bones(const Model& model, uint32_t anchor, const Vec3d& up, std::vector<uint8_t> ignored) {
    const std::vector<uint8_t> used = used_nodes(model, first_indices(model.meshes.size()));
    std::vector<uint32_t> compared;
    for (uint32_t node = 0; node < used.size(); ++node)
        if (ignored[node] == 0 && (used[node] != 0 || node == anchor || model.meshes.empty())) compared.push_back(node);
    return {anchor, up, std::move(ignored), std::move(compared)};
}

std::optional<ClipLoop> loop_of(const Model& model, const Clip& clip, const LoopBones& bones) {
    const auto [start, frame] = span_of(clip, bones.ignored);
    const double end = clip.duration();
    if (end <= start) return std::nullopt;

    const uint32_t anchor = bones.anchor;
    const auto difference = [&](const WorldPose& a, const WorldPose& b) { return pose_difference(bones, a, b); };
    const auto at = [&](double seconds) { return pose_at(model, &clip, seconds).world; };
    const WorldPose first = at(start), last = at(end);
    const double seam = difference(first, last);
    ClipLoop loop{start, end - start, travel_between(first[anchor], last[anchor], bones.up)};
    if (seam > 1) {
        if (!(frame > 0 && frame < longest_frame)) return std::nullopt;
        // The seam may be one more step: no larger than those beside it, and in their direction.
        const WorldPose second = at(start + frame), before = at(end - frame);
        const double step = std::max(difference(first, second), difference(before, last));
        if (!(seam < 2 * step && seam < difference(first, before) && seam < difference(second, last)))
            return std::nullopt;
        loop.period += frame;
        loop.travel.translation += (second[anchor].translation - first[anchor].translation + last[anchor].translation -
                                    before[anchor].translation) *
                                   0.5;
    }
    if (is_on_the_spot(loop.travel, first[anchor].translation)) loop.travel = Affine<double>::identity();
    return loop;
}

} // namespace bw
