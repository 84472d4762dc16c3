#include "skeleton/start_bones.hpp"

#include <functional>

namespace bw {
namespace {

std::vector<uint8_t> joints_of(const Model& model, std::span<const uint32_t> meshes) {
    std::vector<uint8_t> joints(model.nodes.size());
    for (const uint32_t mesh : meshes)
        for (const uint32_t node : model.meshes[mesh].joints) joints[node] = 1;
    return joints;
}

} // namespace

std::vector<uint32_t> with_skin(const Model& model, std::vector<uint32_t> meshes) {
    std::erase_if(meshes, [&](uint32_t mesh) { return !model.meshes[mesh].skinned; });
    return meshes;
}

std::vector<uint8_t> joints_below_root(const Model& model, std::span<const uint32_t> meshes,
                                       std::span<const uint8_t> weighted) {
    std::vector<uint8_t> joints = joints_of(model, meshes);
    const auto count = size_t(std::ranges::count(weighted, 1));
    const std::vector<uint8_t> used = used_nodes(model, meshes);
    const std::vector<size_t> below = flagged_below(model, weighted);
    for (size_t node = 0; node < joints.size(); ++node)
        if (weighted[node] == 0 && (count > 0 ? below[node] == count : used[node] != 0)) joints[node] = 0;
    return joints;
}

bool bound_only_to_root(const Model& model, std::span<const uint32_t> meshes) {
    const std::vector<uint8_t> used = used_nodes(model, meshes), joints = joints_of(model, meshes);
    const auto count = size_t(std::ranges::count(joints, 1));
    return count > 1 && std::ranges::count(used, 1) == 1 &&
           flagged_below(model, joints)[size_t(std::ranges::find(used, 1) - used.begin())] == count;
}

std::vector<uint8_t> bones_without_weights(const Model& model) {
    const std::vector<uint32_t> all = first_indices(model.meshes.size()), skinned = with_skin(model, all);
    if (!skinned.empty()) return used_nodes(model, skinned);
    std::vector<uint8_t> bones = used_nodes(model, all);
    for (uint8_t& flag : bones) flag = uint8_t(flag == 0);
    return bones;
}

std::vector<uint8_t> foreign_nodes(const Model& model, std::span<const uint32_t> paired,
                                   std::span<const uint8_t> ours) {
    std::vector<uint8_t> foreign(ours.size());
    for (const uint32_t mesh : with_skin(model, first_indices(model.meshes.size()))) {
        const std::vector<uint8_t> used = used_nodes(model, {&mesh, 1});
        if (std::ranges::count(paired, mesh) > 0 || std::ranges::equal(used, ours, std::less_equal())) continue;
        const std::vector<size_t> below = flagged_below(model, used);
        for (size_t node = 0; node < foreign.size(); ++node) foreign[node] |= uint8_t(below[node] > 0);
    }
    return foreign;
}

void drop_foreign(const Model& model, std::span<const uint8_t> weighted, std::span<const uint8_t> foreign,
                  std::vector<uint8_t>& bones) {
    std::vector<uint8_t> theirs(bones.size());
    for (const uint32_t node : model.parents_first) {
        const int32_t parent = model.nodes[node].parent;
        theirs[node] =
            uint8_t(weighted[node] == 0 && (foreign[node] != 0 || (parent >= 0 && theirs[size_t(parent)] != 0)));
        if (theirs[node] != 0) bones[node] = 0;
    }
}

} // namespace bw
