#include "solve/bake/rig_bones.hpp"

#include "solve/survey.hpp"

namespace bw {
namespace {

/// Of the source, for a branch of the skeleton to count. A hand that hangs beside a skirt is nearest to less.
constexpr double least_branch_share = 0.2;

/// For each node, the share of the source's vertices whose closest companion on the body it carries.
std::vector<double> shares_of_source(const RigMotion& rig, const Glimpse& glimpse, Threads& threads) {
    std::vector<std::vector<BodyPoint>> body;
    for (const uint32_t frame : glimpse.frames) body.push_back(body_points(rig, rig.at(frame)));

    std::vector<uint32_t> nodes(glimpse.positions[0].size());
    threads.each(nodes.size(), 16, [&](size_t vertex) {
        double closest = INFINITY;
        for (size_t point = 0; point < body[0].size(); ++point) {
            double farthest = 0; // on any frame, so that what merely swings past does not count
            for (size_t i = 0; i < body.size() && farthest < closest; ++i)
                farthest = larger(farthest, squared(body[i][point].position - glimpse.positions[i][vertex]));
            if (farthest >= closest) continue;
            closest = farthest;
            nodes[vertex] = body[0][point].node;
        }
    });
    std::vector<double> shares(rig.model().nodes.size());
    for (const uint32_t node : nodes) shares[node] += 1 / double(nodes.size());
    return shares;
}

/// The nodes with a share, and their parents, in branches that hang together and have enough of the source.
std::vector<uint8_t> near_bones(const RigMotion& rig, std::span<const double> shares) {
    const Model& model = rig.model();
    std::vector<uint8_t> near(shares.size());
    for (uint32_t node = 0; node < shares.size(); ++node) {
        if (shares[node] == 0) continue;
        near[node] = 1;
        if (const auto parent = nearest_ancestor(model, node, rig.deforming())) near[*parent] = 1;
    }

    std::vector<uint32_t> branches(shares.size()); // each is known by its top node
    std::vector<double> branch_shares(shares.size());
    for (const uint32_t node : model.parents_first) {
        const auto parent = nearest_ancestor(model, node, rig.deforming());
        branches[node] = near[node] != 0 && parent && near[*parent] != 0 ? branches[*parent] : node;
        branch_shares[branches[node]] += shares[node];
    }
    const double enough = std::min(least_branch_share, std::ranges::max(branch_shares));
    for (uint32_t node = 0; node < shares.size(); ++node)
        near[node] &= uint8_t(branch_shares[branches[node]] >= enough);
    return near;
}

} // namespace

std::vector<uint32_t> choose_rig_bones(const RigMotion& rig, std::span<const uint32_t> named, const Glimpse& glimpse,
                                       std::span<const uint32_t> keys, Threads& threads) {
    std::vector<double> shares = shares_of_source(rig, glimpse, threads);
    std::vector<uint8_t> wanted = named.empty() ? near_bones(rig, shares) : std::vector<uint8_t>(shares.size());
    for (const uint32_t node : named) wanted[node] = 1;

    // The frames cannot tell two bones apart that never move against each other, but other clips will.
    std::vector<ModelPose> poses;
    for (const uint32_t key : spread_frames(keys.size(), 32)) poses.push_back(rig.at(keys[key]));
    const auto alike = [&](uint32_t a, uint32_t b) {
        return std::ranges::all_of(poses, [&](const ModelPose& pose) {
            const Affine<double> change = inverse(rig.carry(a, pose)) * rig.carry(b, pose);
            const Affine<double> first = inverse(rig.carry(a, poses[0])) * rig.carry(b, poses[0]);
            const Mat3<double> turn = change.linear - first.linear;
            return dot(turn, turn) < 1e-8 && length(change.translation - first.translation) < 1e-4 * glimpse.size;
        });
    };

    std::vector<uint32_t> chosen;
    for (const uint32_t node : rig.model().parents_first) {
        if (wanted[node] == 0) continue;
        const auto parent = nearest_ancestor(rig.model(), node, wanted);
        if (parent && alike(*parent, node)) {
            shares[*parent] += shares[node];
            wanted[node] = 0;
        } else {
            chosen.push_back(node);
        }
    }
    std::ranges::stable_sort(chosen, std::greater(), [&](uint32_t node) { return shares[node]; });
    return chosen;
}

} // namespace bw
