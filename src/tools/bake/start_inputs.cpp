#include "tools/bake/start_inputs.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iterator>

#include "core/faces.hpp"
#include "model/play.hpp"
#include "skeleton/start.hpp"
#include "skeleton/start_bones.hpp"

namespace bw {
namespace {

/// The most bones on one vertex, or on one of those that are flagged.
uint32_t most_influences(const Skin& skin, std::span<const uint8_t> among = {}) {
    uint32_t most = 0;
    for (size_t vertex = 0; vertex < skin.size(); ++vertex)
        if (among.empty() || among[vertex] != 0)
            while (most < skin.width && skin[vertex][most].weight > 0) ++most;
    return most;
}

std::vector<Vec3f> transformed_positions(const Mesh& mesh, const Affine<double>& transform) {
    std::vector<Vec3f> positions;
    for (const Vec3f& position : mesh.positions) positions.push_back(as<float>(transform * as<double>(position)));
    return positions;
}

double total_edge_length(const Lists& faces, std::span<const Vec3f> positions) {
    double sum = 0;
    for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t) { sum += length(positions[a] - positions[b]); });
    return sum;
}

/// The paired meshes' weights, on the skeleton's bones. A vertex with none has only empty slots.
Skin start_weights(const Skeleton& skeleton, size_t vertices) {
    const Model& model = *skeleton.model;
    std::vector<uint32_t> bone_of_node(model.nodes.size());
    for (uint32_t bone = 0; bone < skeleton.bones.size(); ++bone) bone_of_node[skeleton.bones[bone].node] = bone;

    const std::vector<uint32_t> with_weights = meshes_with_weights(skeleton);
    size_t width = 1, first = 0;
    for (const uint32_t mesh : with_weights) width = std::max(width, model.meshes[mesh].skin.width);
    Skin skin(vertices, width);
    for (const uint32_t index : skeleton.pairing.meshes) {
        const Mesh& mesh = model.meshes[index];
        const bool has_weights = std::ranges::count(with_weights, index) > 0;
        for (size_t vertex = 0; vertex < mesh.positions.size() && has_weights; ++vertex) {
            const std::span<Influence> slots = skin[first + vertex];
            std::ranges::transform(mesh.skin[vertex], slots.begin(), [&](const Influence& slot) {
                return slot.weight > 0 ? Influence{bone_of_node[mesh.joints[slot.bone]], slot.weight} : Influence{};
            });
            sort_by_weight(slots);
        }
        first += mesh.positions.size();
    }
    return skin;
}

/// Whether the engine stores the flagged vertices' weights as they are.
bool stored_unchanged(const Skin& skin, std::span<const uint8_t> among, const Engine& engine) {
    const auto changes = [&](const Influence& slot) {
        const float steps = slot.weight * float(engine.rounding);
        const bool rounded = std::abs(steps - std::round(steps)) > least_portable_weight * float(engine.rounding);
        return rounded || (slot.weight > least_portable_weight && slot.weight < engine.least_weight);
    };
    for (size_t vertex = 0; vertex < among.size(); ++vertex)
        if (among[vertex] != 0 && std::ranges::any_of(skin[vertex], changes)) return false;
    return true;
}

/// Unless the user chose a limit, it is the start's own.
void settle_influences(BakeInputs& inputs) {
    SolveOptions& solve = inputs.solve;
    const Skin skin = start_weights(inputs.skeleton, inputs.problem.vertices);
    const std::vector<uint8_t> locked = locked_vertices(inputs.problem);
    const uint32_t most_locked = locked.empty() ? 0 : most_influences(skin, locked);
    require(most_locked <= (solve.influences_given ? solve.influences : max_influences), "locked_weights_over_limit",
            "the weights that are [kept](keep=weights) or [locked](locked_vertices) have {influences} bones on a "
            "vertex, which is over [the limit](influences)",
            most_locked);
    if (!solve.influences_given)
        solve.influences = std::clamp(most_influences(skin), solve.influences, uint32_t(max_influences));
    if (!stored_unchanged(skin, locked, solve.engine))
        inputs.notes.push_back(message("locked_weights_rounded",
                                       "The weights that must stay were not solved for {engine}, which will round "
                                       "them: it will play a little otherwise than is measured here.",
                                       solve.engine.name));
}

/// Bones that scale in the start's clips go on doing so. Not if the nodes above them scale too, since the bones
/// may only undo that.
void settle_bone_scale(BakeInputs& inputs) {
    constexpr double noticeable = 0.01;
    const Skeleton& skeleton = inputs.skeleton;
    SolveOptions& solve = inputs.solve;
    const std::span solved = std::span(skeleton.bones).subspan(skeleton.fixed_or_locked());
    const bool has_chains = std::ranges::any_of(solved, [](const Bone& bone) { return !bone.freedoms.translation; });
    require(!has_chains || solve.bone_scale == BoneScale::none, "conflicting_options",
            "[a start](start) with chains cannot go with [bones that scale](bone_scale): a chain's bones only rotate");
    if (has_chains || solve.bone_scale != BoneScale::none || solve.engine.name == std::string_view("roblox")) return;
    BoneScale found = BoneScale::none;
    std::vector<double> value;
    for (const Clip& clip : skeleton.model->clips) {
        for (const Channel& channel : clip.channels) {
            for (size_t i = 0; i < channel.times.size() && channel.property == Property::scale; ++i) {
                sample(channel, channel.times[i], value);
                const Vec3d& rest = skeleton.model->nodes[channel.target].rest.scale;
                const auto [least, most] = std::minmax({value[0] / rest.x, value[1] / rest.y, value[2] / rest.z});
                if (!(least < 1 - noticeable || most > 1 + noticeable)) continue;
                if (std::ranges::count(skeleton.bones, channel.target, &Bone::node) == 0) return;
                if (std::ranges::count(solved, channel.target, &Bone::node) == 0) continue;
                found = std::max(found, most - least > noticeable ? BoneScale::axes : BoneScale::uniform);
            }
        }
    }
    solve.bone_scale = found;
}

/// A level of detail has clearly fewer bones or influences than the source's mesh, and keeps to those.
void keep_limits(TargetMesh& target, const Mesh& mesh, std::span<const uint8_t> used, const BakeInputs& inputs) {
    const Skeleton& skeleton = inputs.skeleton;
    const std::span solved = std::span(skeleton.bones).subspan(skeleton.fixed_or_locked());
    const auto bones = size_t(std::ranges::count_if(solved, [&](const Bone& bone) { return used[bone.node] != 0; }));
    if (4 * bones <= 3 * solved.size()) target.bones = uint32_t(bones);
    const uint32_t influences = most_influences(mesh.skin);
    if (influences <
        std::min(inputs.solve.influences, most_influences(start_weights(skeleton, inputs.problem.vertices))))
        target.influences = influences;
}

/// The start's other meshes on the same bones, such as levels of detail, become target meshes if they are on a bone
/// that is solved, or have too many bones on a vertex.
void add_other_meshes(BakeInputs& inputs) {
    const Skeleton& skeleton = inputs.skeleton;
    const Model& model = *skeleton.model;
    std::vector<uint8_t> is_bone(model.nodes.size());
    for (const Bone& bone : skeleton.bones) is_bone[bone.node] = 1;
    for (const uint32_t index : with_skin(model, first_indices(model.meshes.size()))) {
        if (std::ranges::count(skeleton.pairing.meshes, index) > 0) continue;
        const Mesh& mesh = model.meshes[index];
        const std::vector<uint8_t> used = used_nodes(model, {&index, 1});
        const bool on_solved_bone = std::ranges::any_of(
            skeleton.bones, [&](const Bone& bone) { return bone.role == BoneRole::solved && used[bone.node] != 0; });
        if (!std::ranges::equal(used, is_bone, std::less_equal()) ||
            (!on_solved_bone && most_influences(mesh.skin) <= inputs.solve.influences))
            continue;
        inputs.problem.targets.push_back(
            {mesh.name, transformed_positions(mesh, bind_of_other_mesh(skeleton, index)), {}, mesh.faces, index});
        keep_limits(inputs.problem.targets.back(), mesh, used, inputs);
    }
}

} // namespace

void apply_start(BakeInputs& inputs) {
    const Skeleton& skeleton = inputs.skeleton;
    Problem& problem = inputs.problem;
    if (!skeleton.pairing.meshes.empty()) {
        problem.rest.clear();
        problem.rest_normals.clear();
    }
    for (size_t i = 0; i < skeleton.pairing.meshes.size(); ++i)
        std::ranges::copy(
            transformed_positions(skeleton.model->meshes[skeleton.pairing.meshes[i]], skeleton.mesh_binds[i]),
            std::back_inserter(problem.rest));

    inputs.solve.rest = RestMode::keep;
    if (!inputs.solve.bones_given && inputs.solve.max_gap_mm == 0) inputs.solve.bones = 0;
    settle_influences(inputs);
    settle_bone_scale(inputs);
    add_other_meshes(inputs);
}

WarmStart warm_start_of(const BakeInputs& inputs, const UnitSpace& space) {
    const Skeleton& skeleton = inputs.skeleton;
    WarmStart start;
    start.skin = start_weights(skeleton, inputs.problem.vertices);
    start.locked = locked_vertices(inputs.problem);
    for (const Bone& bone : skeleton.bones)
        start.pivots.push_back(space.place_rest(as<float>(skeleton.binds[bone.node].translation)));
    start.animated = std::ranges::all_of(skeleton.pairing.clips,
                                         [&](uint32_t clip) { return !skeleton.model->clips[clip].channels.empty(); });
    return start;
}

std::vector<uint8_t> locked_vertices(const Problem& problem) {
    const StartModel& start = problem.start.value();
    std::vector<uint8_t> locked;
    if (start.keep == Keep::weights) locked.assign(problem.vertices, 1);
    else if (!start.locked_vertices.empty()) locked = flags_for(start.locked_vertices, problem.vertices);
    return locked;
}

Affine<double> bind_of_other_mesh(const Skeleton& skeleton, uint32_t mesh) {
    const Mesh& other = skeleton.model->meshes[mesh];
    const uint32_t joint = other.skin[0][0].bone;
    return skeleton.binds[other.joints[joint]] * as<double>(other.inverse_binds[joint]);
}

void check_start_mesh(const BakeInputs& inputs, std::span<const Vec3f> frame) {
    constexpr double most_stretch = 2;
    if (inputs.skeleton.pairing.meshes.empty()) return;
    const Problem& problem = inputs.problem;
    const double given = total_edge_length(*problem.faces, problem.rest),
                 source = total_edge_length(*problem.faces, frame);
    require(std::max(given, source) <= most_stretch * std::min(given, source), "start_mesh_mismatch",
            "the start's mesh is not the source's: edge for edge it is {ratio} times as large. Check [the source's "
            "unit](units), and that both have their vertices in the same order",
            MessageValue(given / source, text(std::setprecision(3), given / source)));
}

} // namespace bw
