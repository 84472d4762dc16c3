#include "skeleton/rig_bones.hpp"

#include "core/subsampling.hpp"
#include "skeleton/rig.hpp"

namespace bw {
namespace {

/// The fraction of the source that must be nearest to a branch of the skeleton for it to count. A hand that hangs
/// beside a skirt is nearest to less.
constexpr double least_branch_fraction = 0.2;

/// For each node, the fraction of the source's vertices that stay closest to a point of the body on that node.
std::vector<double> fractions_of_source(const Skeleton& skeleton, const Problem& problem, const SourceSample& source,
                                        Threads& threads) {
    std::vector<std::vector<BodyPoint>> body;
    for (const uint32_t frame : source.frames)
        body.push_back(
            body_points(problem.rig.value(), paired_pose(problem, *skeleton.model, skeleton.pairing, frame)));

    std::vector<uint32_t> nodes(source.positions[0].size());
    threads.each(nodes.size(), 16, [&](size_t vertex) {
        double closest = INFINITY;
        for (size_t point = 0; point < body[0].size(); ++point) {
            double farthest = 0; // on any frame, so that what merely swings past does not count
            for (size_t i = 0; i < body.size() && farthest < closest; ++i)
                farthest = larger(farthest, squared(body[i][point].position - source.positions[i][vertex]));
            if (farthest >= closest) continue;
            closest = farthest;
            nodes[vertex] = body[0][point].node;
        }
    });
    std::vector<double> fractions(skeleton.model->nodes.size());
    for (const uint32_t node : nodes) fractions[node] += 1 / double(nodes.size());
    return fractions;
}

/// The nodes with a fraction above zero, and their parents, in branches that hang together and have enough of the
/// source.
std::vector<uint8_t> near_bones(const Rig& rig, std::span<const double> fractions) {
    const Model& model = *rig.model;
    const std::vector<uint8_t> deforming = deforming_nodes(rig);
    std::vector<uint8_t> near(fractions.size());
    for (uint32_t node = 0; node < fractions.size(); ++node) {
        if (fractions[node] == 0) continue;
        near[node] = 1;
        if (const auto parent = nearest_ancestor(model, node, deforming)) near[*parent] = 1;
    }

    std::vector<uint32_t> branches(fractions.size()); // each is known by its top node
    std::vector<double> branch_fractions(fractions.size());
    for (const uint32_t node : model.parents_first) {
        const auto parent = nearest_ancestor(model, node, deforming);
        branches[node] = near[node] != 0 && parent && near[*parent] != 0 ? branches[*parent] : node;
        branch_fractions[branches[node]] += fractions[node];
    }
    const double enough = std::min(least_branch_fraction, std::ranges::max(branch_fractions));
    for (uint32_t node = 0; node < fractions.size(); ++node)
        near[node] &= uint8_t(branch_fractions[branches[node]] >= enough);
    return near;
}

/// Whether two nodes never move against each other in these poses. `size` is the source's.
bool move_alike(const Skeleton& skeleton, std::span<const ModelPose> poses, uint32_t a, uint32_t b, double size) {
    const auto relative = [&](const ModelPose& pose) {
        return inverse(pose.world[a] * inverse(skeleton.binds[a])) * (pose.world[b] * inverse(skeleton.binds[b]));
    };
    const Affine<double> first = relative(poses[0]);
    return std::ranges::all_of(poses, [&](const ModelPose& pose) {
        const Affine<double> now = relative(pose);
        const Mat3<double> rotation = now.linear - first.linear;
        return dot(rotation, rotation) < 1e-8 && length(now.translation - first.translation) < 1e-4 * size;
    });
}

/// Engines expect one list of joints for a whole character, so a new mesh lists those of each body mesh that it shares
/// a bone with.
void list_body_joints(Skeleton& skeleton, const Rig& rig, std::span<const uint32_t> nodes) {
    for (const uint32_t mesh : body_meshes(rig)) {
        const std::vector<uint32_t>& joints = rig.model->meshes[mesh].joints;
        if (std::ranges::find_first_of(joints, nodes) == joints.end()) continue;
        for (const uint32_t node : joints) skeleton.first_joints.add_joint(node, inverse(skeleton.binds[node]));
    }
}

} // namespace

void choose_rig_bones(Skeleton& skeleton, const Problem& problem, const SourceSample& source,
                      std::span<const uint32_t> frames, Threads& threads) {
    const Rig& rig = problem.rig.value();
    const Model& model = *rig.model;
    std::vector<double> fractions = fractions_of_source(skeleton, problem, source, threads);
    std::vector<uint8_t> wanted =
        rig.bones.empty() ? near_bones(rig, fractions) : flags_for(rig.bones, fractions.size());

    // These frames cannot tell two bones apart that never move against each other, but other clips will.
    std::vector<ModelPose> poses;
    for (const uint32_t i : spread_frames(frames.size(), 32))
        poses.push_back(paired_pose(problem, model, skeleton.pairing, frames[i]));
    std::vector<uint32_t> chosen;
    for (const uint32_t node : model.parents_first) {
        if (wanted[node] == 0) continue;
        const auto parent = nearest_ancestor(model, node, wanted);
        if (parent && move_alike(skeleton, poses, *parent, node, source.size)) {
            fractions[*parent] += fractions[node];
            wanted[node] = 0;
        } else {
            chosen.push_back(node);
        }
    }

    std::ranges::stable_sort(chosen, std::greater(), [&](uint32_t node) { return fractions[node]; });
    for (const uint32_t node : chosen) skeleton.add_bone(node, BoneRole::fixed);
    list_body_joints(skeleton, rig, chosen);
}

} // namespace bw
