#include "model/play.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/error.hpp"
#include "core/limits.hpp"

namespace bw {
namespace {

struct BlendWeights {
    double from, to;
};

/// The weights of two rotation keyframes in a spherical interpolation along the shorter arc.
BlendWeights slerp_weights(std::span<const float> from, std::span<const float> to, double fraction) {
    const double cosine = std::inner_product(from.begin(), from.end(), to.begin(), 0.0, std::plus(),
                                             [](double a, double b) { return a * b; });
    const double sign = cosine < 0 ? -1 : 1;
    const double angle = std::acos(std::min(std::abs(cosine), 1.0));
    if (angle < 1e-4) return {1 - fraction, sign * fraction};
    return {std::sin((1 - fraction) * angle) / std::sin(angle), sign * std::sin(fraction * angle) / std::sin(angle)};
}

void apply(const Clip& clip, double seconds, ModelPose& pose) {
    std::vector<double> value;
    for (const Channel& channel : clip.channels) {
        sample(channel, seconds, value);
        if (channel.property == Property::amounts) std::ranges::copy(value, pose.amounts[channel.target].begin());
        else set_property(pose.local[channel.target], channel.property, value);
    }
}

std::span<const float> row_of(const Channel& channel, size_t row) {
    return std::span(channel.values).subspan(row * channel.width(), channel.width());
}

std::span<const float> keyframe_of(const Channel& channel, size_t keyframe) {
    return row_of(channel, channel.interpolation == Interpolation::cubic ? 3 * keyframe + 1 : keyframe);
}

} // namespace

void sample(const Channel& channel, double seconds, std::vector<double>& value) {
    // Keyframe times are floats, so a moment that rounds to a keyframe's time is on that keyframe.
    const auto next = size_t(std::ranges::upper_bound(channel.times, float(seconds)) - channel.times.begin());
    if (next > 0 && next < channel.times.size() && channel.interpolation != Interpolation::step)
        return sample_between(channel, next - 1, next, seconds, value);
    const std::span<const float> held = keyframe_of(channel, next == 0 ? 0 : next - 1);
    value.assign(held.begin(), held.end());
}

void sample_between(const Channel& channel, size_t from, size_t to, double seconds, std::vector<double>& value) {
    const std::span<const float> first = keyframe_of(channel, from), second = keyframe_of(channel, to);
    const auto add = [&](std::span<const float> numbers, double fraction) {
        for (size_t i = 0; i < numbers.size(); ++i) value[i] += fraction * numbers[i];
    };
    value.assign(first.size(), 0);

    const double span = double(channel.times[to]) - channel.times[from];
    const double s = (seconds - channel.times[from]) / span;
    if (channel.interpolation == Interpolation::cubic) {
        add(first, 1 + s * s * (2 * s - 3));
        add(row_of(channel, 3 * from + 2), span * s * (s - 1) * (s - 1));
        add(second, s * s * (3 - 2 * s));
        add(row_of(channel, 3 * to), span * s * s * (s - 1));
        return;
    }
    const BlendWeights blend =
        channel.property == Property::rotation ? slerp_weights(first, second, s) : BlendWeights{1 - s, s};
    add(first, blend.from);
    add(second, blend.to);
}

void set_property(Trs& trs, Property property, std::span<const double> v) {
    if (property == Property::rotation) trs.rotation = {v[0], v[1], v[2], v[3]};
    else (property == Property::translation ? trs.translation : trs.scale) = Vec3d{v[0], v[1], v[2]};
}

Affine<double> to_matrix(const Trs& trs) {
    const Mat3<double> r = to_matrix(trs.rotation);
    return {{r.x * trs.scale.x, r.y * trs.scale.y, r.z * trs.scale.z}, trs.translation};
}

void update_world(const Model& model, ModelPose& pose) {
    pose.world.resize(model.nodes.size());
    for (const uint32_t node : model.parents_first) {
        const int32_t parent = model.nodes[node].parent;
        const Affine<double> local = to_matrix(pose.local[node]);
        pose.world[node] = parent < 0 ? local : pose.world[size_t(parent)] * local;
    }
}

size_t frame_count(const Clip& clip, double fps) {
    const double frames = std::floor(clip.duration() * fps + 1e-3) + 1;
    require(frames <= most_frames, "too_many_frames", "the clip \"{clip}\" has more than {limit} frames", clip.name,
            most_frames);
    return size_t(frames);
}

ModelPose pose_at(const Model& model, const Clip* clip, double seconds) {
    ModelPose pose;
    for (const Node& node : model.nodes) pose.local.push_back(node.rest);
    for (const Mesh& mesh : model.meshes) {
        pose.amounts.emplace_back();
        for (const Shape& shape : mesh.shapes) pose.amounts.back().push_back(shape.amount);
    }
    if (clip != nullptr) apply(*clip, seconds, pose);

    update_world(model, pose);
    return pose;
}

std::vector<Affine<double>> joint_matrices(const Mesh& mesh, const ModelPose& pose) {
    std::vector<Affine<double>> matrices(mesh.joints.size());
    for (size_t joint = 0; joint < matrices.size(); ++joint)
        matrices[joint] = pose.world[mesh.joints[joint]] * as<double>(mesh.inverse_binds[joint]);
    return matrices;
}

PosedMesh::PosedMesh(const Model& model, size_t mesh, const ModelPose& pose)
    : mesh_(model.meshes[mesh]), bones_(joint_matrices(mesh_, pose)) {
    for (size_t index = 0; index < mesh_.shapes.size(); ++index) {
        const Shape& shape = mesh_.shapes[index];
        const auto amount = float(pose.amounts[mesh][index]);
        if (amount == 0) continue;
        shaped_.resize(size());
        for (size_t i = 0; i < shape.vertices.size(); ++i) {
            shaped_[shape.vertices[i]].position += shape.offsets[i] * amount;
            if (!shape.normal_offsets.empty()) shaped_[shape.vertices[i]].normal += shape.normal_offsets[i] * amount;
        }
    }
}

} // namespace bw
