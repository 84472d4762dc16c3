#include "solve/bake/parenting.hpp"

#include <array>
#include <set>

#include "rig/keys.hpp"

namespace bw {
namespace {

/// A parent's distance counts this much against how differently it moves, both squared.
constexpr double distance_weight = 0.05;

/// Each keyed node's local pose on each key, where the nodes above it are as they will be played.
std::vector<std::vector<Trs>> local_keys(const Baked& baked, const Problem& problem, uint32_t every,
                                         const std::function<Affine<double>(uint32_t node, size_t key)>& goal) {
    const Model& model = baked.model;
    const std::vector<uint32_t> frames = key_frames(problem, every);
    std::vector<std::vector<Trs>> keys(model.nodes.size());
    for (size_t key = 0; key < frames.size(); ++key) {
        ModelPose pose = paired_pose(problem, model, baked.pairing, frames[key]);
        for (const uint32_t node : model.parents_first) {
            const int32_t parent = model.nodes[node].parent;
            const Affine<double> above = parent < 0 ? Affine<double>::identity() : pose.world[size_t(parent)];
            if (baked.keyed[node] != 0)
                pose.local[node] = keys[node].emplace_back(nearest_trs(inverse(above) * goal(node, key)));
            pose.world[node] = above * to_matrix(pose.local[node]);
        }
    }
    return keys;
}

} // namespace

size_t best_parent(const Poses& poses, size_t bone, const Vec3f& pivot, std::span<const double> distances) {
    constexpr float reach = 0.1F; // in unit space: about how far a bone's skin extends, for judging a turn
    std::vector<double> costs;
    for (size_t parent = 0; parent < distances.size(); ++parent) {
        double sum = 0;
        for (size_t frame = 0; frame < poses.frames; ++frame) {
            const Mat3<float> turn = (poses[bone][frame].linear - poses[parent][frame].linear) * reach;
            sum += squared(poses[bone][frame] * pivot - poses[parent][frame] * pivot) + dot(turn, turn) / 3;
        }
        costs.push_back(sum / double(poses.frames) + distance_weight * distances[parent] * distances[parent]);
    }
    return size_t(std::ranges::min_element(costs) - costs.begin());
}

uint32_t add_node(Model& model, std::vector<Affine<double>>& binds, uint32_t parent, const Vec3f& pivot,
                  std::string name) {
    const Trs rest{as<double>(as<float>(inverse(binds[parent]) * as<double>(pivot)))};
    binds.push_back(binds[parent] * to_matrix(rest));
    model.parents_first.push_back(uint32_t(model.nodes.size()));
    model.nodes.push_back({std::move(name), int32_t(parent), rest});
    return model.parents_first.back();
}

void key_nodes(Baked& baked, const Problem& problem, const Poses& poses, const UnitSpace& space,
               std::span<const uint32_t> nodes_of_bones, std::span<const Affine<double>> binds, size_t first_new,
               const KeyOptions& options) {
    Model& model = baked.model;
    const std::vector<uint32_t>& clips = baked.pairing.clips;
    std::vector<size_t> bone_of_node(model.nodes.size());
    for (size_t bone = 0; bone < nodes_of_bones.size(); ++bone) bone_of_node[nodes_of_bones[bone]] = bone;
    const auto keys = local_keys(baked, problem, options.every, [&](uint32_t node, size_t key) {
        return space.unplace(poses[bone_of_node[node]][key], key) * binds[node];
    });
    for (const uint32_t clip : clips)
        std::erase_if(model.clips[clip].channels, [&](const Channel& channel) { return baked.owns(channel); });

    const std::vector<std::vector<float>> times = key_times(problem, options.every);
    for (uint32_t node = 0; node < model.nodes.size(); ++node) {
        if (baked.keyed[node] == 0) continue;
        const Trs& rest = model.nodes[node].rest;
        const bool scaled = std::ranges::any_of(
            keys[node], [&](const Trs& key) { return squared(key.scale - rest.scale) > 3e-9 * squared(rest.scale); });
        // A bone with no keys in a clip would keep the pose of the clip before.
        for (uint32_t clip = 0; clip < model.clips.size() && node >= first_new; ++clip)
            if (std::ranges::count(clips, clip) == 0)
                add_keys(model.clips[clip], node, std::array{0.0F}, {&rest, 1}, {scaled, 0});
        for (size_t c = 0, first = 0; c < times.size(); first += times[c++].size())
            add_keys(model.clips[clips[c]], node, times[c], std::span(keys[node]).subspan(first, times[c].size()),
                     {scaled, options.fps});
    }
}

} // namespace bw
