#include "model/model.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"

namespace bw {

Model model_of_nodes(std::vector<Node> nodes) {
    const size_t count = nodes.size();
    std::vector<uint32_t> parents; // `count` stands for none
    for (const Node& node : nodes) {
        require(node.parent >= -1 && node.parent < int64_t(count), "bad_node",
                "node \"{node}\" has parent {parent}, but there are {count} nodes", node.name, node.parent, count);
        parents.push_back(node.parent < 0 ? uint32_t(count) : uint32_t(node.parent));
    }
    const Lists children = Lists::by_label(parents, count + 1);
    std::vector<uint32_t> order(children[count].begin(), children[count].end());
    for (size_t i = 0; i < order.size(); ++i)
        order.insert(order.end(), children[order[i]].begin(), children[order[i]].end());

    if (order.size() < count) {
        std::ranges::sort(order);
        uint32_t node = 0;
        while (node < order.size() && order[node] == node) ++node;
        for (size_t i = 0; i < count; ++i) node = parents[node]; // it hangs from a cycle: climb into it
        refuse("node_cycle", "node {index} (\"{node}\") is its own ancestor: the nodes form a cycle", node,
               nodes[node].name);
    }
    return {std::move(nodes), std::move(order), {}, {}};
}

uint32_t add_node(Model& model, std::string name, uint32_t parent, const Trs& rest) {
    model.parents_first.push_back(uint32_t(model.nodes.size()));
    model.nodes.push_back({std::move(name), int32_t(parent), rest});
    return model.parents_first.back();
}

std::optional<uint32_t> nearest_ancestor(const Model& model, uint32_t node, std::span<const uint8_t> flags) {
    for (int32_t above = model.nodes[node].parent; above >= 0; above = model.nodes[size_t(above)].parent)
        if (flags[size_t(above)] != 0) return uint32_t(above);
    return std::nullopt;
}

std::vector<size_t> flagged_below(const Model& model, std::span<const uint8_t> flags) {
    std::vector<size_t> counts(flags.begin(), flags.end());
    for (size_t i = model.nodes.size(); i-- > 0;)
        if (const int32_t parent = model.nodes[model.parents_first[i]].parent; parent >= 0)
            counts[size_t(parent)] += counts[model.parents_first[i]];
    return counts;
}

std::vector<uint8_t> used_nodes(const Model& model, std::span<const uint32_t> meshes) {
    std::vector<uint8_t> used(model.nodes.size());
    for (const uint32_t index : meshes) {
        const Mesh& mesh = model.meshes[index];
        const std::vector<uint8_t> weighted = weighted_bones(mesh.skin, mesh.joints.size());
        for (size_t joint = 0; joint < weighted.size(); ++joint) used[mesh.joints[joint]] |= weighted[joint];
    }
    return used;
}

std::vector<uint32_t> skinned_meshes(const Model& character) {
    std::vector<uint32_t> meshes;
    for (uint32_t mesh = 0; mesh < character.meshes.size(); ++mesh)
        if (character.meshes[mesh].skinned) meshes.push_back(mesh);
    require(!meshes.empty(), "no_skin", "the character has no skin: none of its meshes is bound to bones");
    return meshes;
}

uint32_t find_clip(const Model& model, const std::string& name, size_t place, const char* owner) {
    if (name.empty() && place < model.clips.size()) return uint32_t(place);
    const auto found = std::ranges::find(model.clips, name, &Clip::name);
    require(!name.empty() && found != model.clips.end(), "clip_not_found",
            "{owner} has no clip \"{clip}\"; it has {clips}", owner, name, listed(model.clips, &Clip::name));
    return uint32_t(found - model.clips.begin());
}

std::vector<uint32_t> find_clips(const Model& model, std::span<const std::string> names, const char* owner) {
    std::vector<uint32_t> clips;
    for (const std::string& name : names) {
        const uint32_t clip = find_clip(model, name, SIZE_MAX, owner);
        if (std::ranges::count(clips, clip) == 0) clips.push_back(clip);
    }
    for (uint32_t clip = 0; clip < model.clips.size() && names.empty(); ++clip) clips.push_back(clip);
    return clips;
}

} // namespace bw
