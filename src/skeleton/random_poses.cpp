#include "skeleton/random_poses.hpp"

#include <array>
#include <numbers>
#include <utility>

#include "core/quaternion.hpp"
#include "core/random.hpp"
#include "model/transform.hpp"
#include "skeleton/keyframes.hpp"

namespace bw {

std::vector<ModelPose> random_poses(const Model& model, std::span<const ModelPose> bases,
                                    std::span<const uint8_t> joints, size_t count, double degrees, uint32_t seed) {
    Random random(seed);
    const auto angle = [&] { return random.between(-1, 1) * degrees * std::numbers::pi / 180; };

    std::vector<ModelPose> poses;
    for (size_t i = 0; i < count; ++i) {
        ModelPose& pose = poses.emplace_back(bases[i * bases.size() / count]);
        for (size_t node = 0; node < joints.size(); ++node) {
            if (joints[node] == 0) continue;
            const Vec3d rotation_vector{angle(), angle(), angle()};
            pose.local[node].rotation =
                to_quaternion(to_matrix(pose.local[node].rotation) * small_rotation(rotation_vector));
        }
        update_world(model, pose);
    }
    return poses;
}

std::vector<ModelPose> shuffled_poses(const Model& model, std::span<const ModelPose> bases, size_t count) {
    Random random(3);
    std::vector<ModelPose> poses;
    for (size_t i = 0; i < count; ++i) {
        ModelPose& pose = poses.emplace_back(bases[i * bases.size() / count]);
        for (size_t node = 0; node < model.nodes.size(); ++node) {
            const Quaternion<double>& rest = model.nodes[node].rest.rotation;
            Trs& local = pose.local[node] = bases[random.below(bases.size())].local[node];
            if (random.between(0, 1) < 0.5) local.rotation = product(product(rest, conjugate(local.rotation)), rest);
        }
        update_world(model, pose);
    }
    return poses;
}

Clip range_of_motion(const Model& character, std::span<const uint8_t> joints, double degrees, double fps,
                     Notes& notes) {
    constexpr size_t frames = 120;
    notes.push_back(
        message("generated_range_of_motion",
                "The character has no clips, so it was fitted and measured on a generated range of motion."));
    const std::array rest{pose_at(character, nullptr, 0)};
    return clip_of("Range of motion", random_poses(character, rest, joints, frames, degrees, 2), fps);
}

Clip clip_of(std::string name, std::span<const ModelPose> poses, double fps) {
    Clip clip{std::move(name), {}};
    std::vector<float> times;
    for (size_t i = 0; i < poses.size(); ++i) times.push_back(float(double(i) / fps));
    std::vector<Trs> keyframes(poses.size());
    for (uint32_t node = 0; node < poses.front().local.size(); ++node) {
        for (size_t i = 0; i < poses.size(); ++i) keyframes[i] = poses[i].local[node];
        add_keyframes(clip, node, times, keyframes, all_freedoms);
    }
    for (uint32_t mesh = 0; mesh < poses.front().amounts.size(); ++mesh) {
        Channel channel{Property::amounts, mesh, Interpolation::linear, times, {}};
        for (const ModelPose& pose : poses)
            for (const double amount : pose.amounts[mesh]) channel.values.push_back(float(amount));
        if (!channel.values.empty()) clip.channels.push_back(std::move(channel));
    }
    return clip;
}

} // namespace bw
