#include "solver/refit/joint_hierarchy.hpp"

#include <algorithm>
#include <cctype>

#include "core/error.hpp"

namespace bw {
namespace {

std::string lower_case(std::string name) {
    for (char& letter : name) letter = std::tolower(letter, std::locale::classic());
    return name;
}

} // namespace

std::vector<uint8_t> bones_named_like(const Model& model, std::span<const std::string> parts, Notes& notes) {
    std::vector<uint8_t> named(model.nodes.size());
    for (const std::string& part : parts) {
        require(!part.empty(), "empty_name", "an empty name is among [the bones to remove](remove_bones)");
        bool found = false;
        for (const Mesh& mesh : model.meshes)
            for (const uint32_t node : mesh.joints)
                if (mesh.skinned && lower_case(model.nodes[node].name).find(lower_case(part)) != std::string::npos)
                    named[node] = found = true;
        if (!found) notes.push_back(message("no_bone_matches", "No bone has \"{part}\" in its name.", part));
    }
    return named;
}

JointHierarchy::JointHierarchy(const Model& model, const Mesh& mesh, std::span<const uint8_t> kept) {
    std::vector<uint8_t> kept_here(model.nodes.size());
    std::vector<uint32_t> joint_of(model.nodes.size());
    for (uint32_t joint = 0; joint < mesh.joints.size(); ++joint) {
        kept_.push_back(kept_here[mesh.joints[joint]] = kept[mesh.joints[joint]]);
        joint_of[mesh.joints[joint]] = joint;
    }
    for (const uint32_t node : mesh.joints) {
        if (const auto parent = nearest_ancestor(model, node, kept_here)) parents_.items.push_back(joint_of[*parent]);
        parents_.close_list();
    }
    // A kept joint is a child of every joint above it, up to and with the next kept one.
    std::vector<uint8_t> is_joint(model.nodes.size());
    for (const uint32_t node : mesh.joints) is_joint[node] = 1;
    children_ = Lists::collect(mesh.joints.size(), [&](const auto& add) {
        for (uint32_t joint = 0; joint < mesh.joints.size(); ++joint) {
            for (auto above = nearest_ancestor(model, mesh.joints[joint], is_joint); above && keeps(joint);) {
                add(joint_of[*above], joint);
                above = kept_here[*above] != 0 ? std::nullopt : nearest_ancestor(model, *above, is_joint);
            }
        }
    });
}

std::vector<Influence> JointHierarchy::on_kept_joints(std::span<const Influence> original) const {
    std::vector<Influence> merged;
    for (auto [joint, weight] : original) {
        const std::span<const uint32_t> receivers = parents_[joint].empty() ? children_[joint] : parents_[joint];
        if (weight == 0 || (!keeps(joint) && receivers.empty())) continue;
        if (!keeps(joint)) joint = receivers.front();
        const auto same = std::ranges::find(merged, joint, &Influence::bone);
        if (same == merged.end()) merged.push_back({joint, weight});
        else same->weight += weight;
    }
    // By joint first, so that copies at a seam agree whatever the order of their slots.
    std::ranges::sort(merged, {}, &Influence::bone);
    sort_by_weight(merged);
    return merged;
}

std::vector<Influence> JointHierarchy::limit_total(std::span<const Influence> original, size_t limit) const {
    std::vector<Influence> limited = on_kept_joints(original);
    limited.resize(std::min(limit, limited.size()));
    normalize(limited);
    return limited;
}

std::vector<uint32_t> JointHierarchy::candidates(std::span<const Influence> original, size_t limit) const {
    std::vector<uint32_t> joints;
    const auto add = [&](uint32_t joint) {
        if (joints.size() < limit && std::ranges::find(joints, joint) == joints.end()) joints.push_back(joint);
    };
    for (const Influence& influence : on_kept_joints(original)) add(influence.bone);

    std::vector<Influence> own(original.begin(), original.end());
    std::ranges::sort(own, {}, &Influence::bone);
    sort_by_weight(own);
    for (const Lists* relatives : {&parents_, &children_})
        for (const auto [joint, weight] : own)
            if (weight > 0) std::ranges::for_each((*relatives)[joint], add);
    return joints;
}

} // namespace bw
