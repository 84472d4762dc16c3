#include "skeleton/given_loop.hpp"

#include "model/bone_drivers.hpp"
#include "skeleton/clip_loop.hpp"

namespace bw {
namespace {

std::vector<uint8_t> nodes_with_role(const Skeleton& skeleton, bool solved) {
    std::vector<uint8_t> flags(skeleton.model->nodes.size());
    for (const Bone& bone : skeleton.bones) flags[bone.node] = uint8_t((bone.role == BoneRole::solved) == solved);
    return flags;
}

} // namespace

std::vector<uint32_t> given_nodes(const Skeleton& skeleton) {
    const std::vector<uint8_t> is_given = nodes_with_role(skeleton, false);
    std::vector<uint32_t> nodes = skeleton.model->parents_first;
    std::erase_if(nodes, [&](uint32_t node) { return is_given[node] == 0; });
    return nodes;
}

bool given_bones_loop(const Problem& problem, const Skeleton& skeleton, size_t clip) {
    const Model& model = *skeleton.model;
    std::vector<uint8_t> ignored = nodes_with_role(skeleton, true);
    if (model.drivers) // an earlier garment need not loop for the character to
        for (const auto& garment : model.drivers->garments)
            for (const uint32_t node : nodes_in(model, garment->outputs, skeleton.name)) ignored[node] = 1;
    const Vec3d up = problem.rig ? problem.rig->up : Vec3d{0, 1, 0};
    const LoopBones bones = loop_bones(model, given_nodes(skeleton).front(), up, std::move(ignored));
    return loop_of(model, model.clips[skeleton.pairing.clips[clip]], bones).has_value();
}

double given_seconds(const Skeleton& skeleton, size_t clip) {
    const std::vector<uint8_t> solved = nodes_with_role(skeleton, true);
    float seconds = 0;
    for (const Channel& channel : skeleton.model->clips[skeleton.pairing.clips[clip]].channels) {
        const bool is_kept = channel.property == Property::amounts
                                 ? std::ranges::count(skeleton.pairing.meshes, channel.target) == 0
                                 : solved[channel.target] == 0;
        if (is_kept) seconds = std::max(seconds, channel.times.back());
    }
    return seconds;
}

} // namespace bw
