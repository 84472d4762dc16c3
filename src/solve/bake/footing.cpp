#include "solve/bake/footing.hpp"

#include <iomanip>
#include <iterator>

#include "core/faces.hpp"
#include "rig/keys.hpp"
#include "solve/bake/bone_roles.hpp"

namespace bw {
namespace {

std::vector<uint8_t> flags_for(std::span<const uint32_t> indices, size_t count) {
    std::vector<uint8_t> flags(count);
    for (const uint32_t index : indices) flags[index] = 1;
    return flags;
}

uint32_t most_influences(const Skin& skin, std::span<const uint8_t> among = {}) {
    uint32_t most = 0;
    for (size_t vertex = 0; vertex < skin.size(); ++vertex)
        if (among.empty() || among[vertex] != 0)
            while (most < skin.width && skin[vertex][most].weight > 0) ++most;
    return most;
}

std::vector<Vec3f> placed(const Mesh& mesh, const Affine<double>& placement) {
    std::vector<Vec3f> positions;
    for (const Vec3f& position : mesh.positions) positions.push_back(as<float>(placement * as<double>(position)));
    return positions;
}

double edges_length(const Lists& faces, std::span<const Vec3f> positions) {
    double sum = 0;
    for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t) { sum += length(positions[a] - positions[b]); });
    return sum;
}

} // namespace

Footing::Footing(const Problem& problem, Notes& notes)
    : problem_(problem), start_(problem.start.value()), model_(*start_.model) {
    find_meshes(notes);
    find_bones();
    find_clips();
    find_binds();
    for (const uint32_t clip : pairing_.clips) note_old_keys(model_.clips[clip], notes);
    if (start_.keep != Keep::weights && !weighted_.empty() && model_.clips.size() > problem.clips.size())
        notes.push_back(message("other_clips_use_new_weights",
                                "The start's other clips keep their keys, but now play with the new weights."));
}

void Footing::note_old_keys(const Clip& clip, Notes& notes) const {
    bool moves_free_bones = false, moves_shapes = false;
    for (const Channel& channel : clip.channels) {
        if (channel.property == Property::amounts)
            moves_shapes |=
                std::ranges::count(pairing_.meshes, channel.target) > 0 && std::ranges::max(channel.values) != 0;
        else if (channel.times.size() > 1)
            moves_free_bones |= std::ranges::count(std::span(nodes_).subspan(locked_), channel.target) > 0;
    }
    if (moves_free_bones && start_.keep == Keep::weights)
        notes.push_back(
            message("clip_replaced",
                    "The start's clip \"{clip}\" is replaced. To keep it, give the new one [another name](clip_names).",
                    clip.name));
    if (moves_shapes)
        notes.push_back(message("shapes_ignored",
                                "Shape keys play in the start's clip \"{clip}\", and the solve does not allow for "
                                "them. If they are correctives, start from the file without them.",
                                clip.name));
}

void Footing::find_meshes(Notes& notes) {
    pairing_.meshes = start_.meshes.empty() ? meshes_with(model_, problem_.vertices) : start_.meshes;
    weighted_ = with_skin(model_, pairing_.meshes);
    if (parked_on_root(model_, weighted_)) weighted_.clear();
    size_t vertices = 0;
    for (const uint32_t mesh : pairing_.meshes) vertices += model_.meshes[mesh].positions.size();
    const std::string sizes = listed(model_.meshes, [](const Mesh& mesh) { return mesh.positions.size(); });

    const auto as_large = [&](const Mesh& mesh) { return mesh.positions.size() == vertices; };
    if (start_.meshes.empty() && pairing_.meshes.size() == 1 && std::ranges::count_if(model_.meshes, as_large) > 1)
        notes.push_back(
            message("ambiguous_start_mesh",
                    "Several of the start's meshes have {vertices} vertices. The source is taken to be \"{mesh}\".",
                    vertices, model_.meshes[pairing_.meshes[0]].name));

    const bool needs_weights = start_.keep == Keep::weights || !start_.locked_vertices.empty();
    require(vertices == problem_.vertices || (start_.meshes.empty() && !needs_weights), "vertex_count_mismatch",
            "the source has {vertices} vertices, but the start's meshes have {found}", problem_.vertices, sizes);
    require(!needs_weights || weighted_ == pairing_.meshes, "start_lacks_weights",
            "the start has no weights to keep or lock");
    if (vertices == 0 && !model_.meshes.empty())
        notes.push_back(
            message("start_mesh_unused",
                    "Only the start's bones are used: the source has {vertices} vertices, and its meshes have {found}.",
                    problem_.vertices, sizes));
}

void Footing::find_bones() {
    const std::vector<uint8_t> weighted = used_nodes(model_, weighted_);
    const std::vector<uint32_t> skinned = with_skin(model_, pairing_.meshes);
    std::vector<uint8_t> bones = start_.keep == Keep::weights ? weighted
                                 : !start_.bones.empty()      ? flags_for(start_.bones, model_.nodes.size())
                                 : skinned.empty()            ? skeleton_of(model_)
                                                              : joints_below_root(model_, skinned, weighted);
    std::vector<uint8_t> locked = foreign_nodes(model_, pairing_.meshes, weighted_.empty() ? bones : weighted);
    if (start_.bones.empty() && !weighted_.empty()) drop_foreign(model_, weighted, locked, bones);
    for (const uint32_t node : start_.locked_bones) locked[node] = 1;
    if (start_.keep == Keep::bones) std::ranges::fill(locked, 1);

    for (uint32_t node = 0; node < bones.size(); ++node)
        if (bones[node] != 0 || weighted[node] != 0) nodes_.push_back(node);
    require(!nodes_.empty(), "start_lacks_bones", "the start has no bones");
    const auto is_locked = [&](uint32_t node) { return locked[node] != 0; };
    locked_ = size_t(std::stable_partition(nodes_.begin(), nodes_.end(), is_locked) - nodes_.begin());
}

void Footing::find_clips() {
    const size_t before = model_.clips.size();
    require(before > 0 || start_.keep != Keep::bones, "start_lacks_animation",
            "the start has no animation of its bones to keep");
    for (const SourceClip& clip : problem_.clips) {
        const size_t place = pairing_.clips.size();
        const bool known =
            clip.name.empty() ? place < before : std::ranges::count(start_.model->clips, clip.name, &Clip::name) > 0;
        require(known || locked_ == 0 || before == 0, "clip_not_found",
                "{owner} has no clip \"{clip}\"; it has {clips}. Bones that are kept or locked take their motion from "
                "one: give the source [that name](clip_names)",
                "the start", clip.name, listed(start_.model->clips, &Clip::name));
        const uint32_t found =
            known ? find_clip(*start_.model, clip.name, place, "the start") : uint32_t(model_.clips.size());
        require(std::ranges::count(pairing_.clips, found) == 0, "clip_used_twice",
                "two sources go with one clip of the start, \"{clip}\"", model_.clips[found].name);
        pairing_.clips.push_back(found);
        if (found == model_.clips.size()) model_.clips.push_back({clip.name, {}});
    }
}

// Inverse binds need not undo the rest pose: they often hold an armature's unit and axes, or another pose. So each mesh
// is placed as one of its bones carries it at rest, and its other bones are taken to stand where they were bound.
void Footing::find_binds() {
    binds_ = pose_at(model_, nullptr, 0).world;
    std::vector<uint8_t> bound(binds_.size());
    for (const uint32_t index : pairing_.meshes) {
        const Mesh& mesh = model_.meshes[index];
        const auto shared = std::ranges::find_if(mesh.joints, [&](uint32_t node) { return bound[node] != 0; });
        const size_t anchor = shared == mesh.joints.end() ? mesh.skin[0][0].bone : size_t(shared - mesh.joints.begin());
        const Affine<double>& placement =
            placements_.emplace_back(binds_[mesh.joints[anchor]] * as<double>(mesh.inverse_binds[anchor]));
        for (size_t joint = 0; joint < mesh.joints.size() && mesh.skinned; ++joint)
            if (std::exchange(bound[mesh.joints[joint]], 1) == 0)
                binds_[mesh.joints[joint]] = placement * inverse(as<double>(mesh.inverse_binds[joint]));
    }
    for (const uint32_t node : nodes_)
        require(std::isnormal(determinant(binds_[node].linear)), "zero_scale",
                "the start's bone \"{bone}\" has a scale of zero where it was bound", model_.nodes[node].name);
}

std::vector<Vec3f> Footing::rest() const {
    std::vector<Vec3f> rest;
    for (size_t i = 0; i < placements_.size(); ++i)
        std::ranges::copy(placed(model_.meshes[pairing_.meshes[i]], placements_[i]), std::back_inserter(rest));
    return rest;
}

Affine<double> Footing::placement_of(const Mesh& other) const {
    const uint32_t joint = other.skin[0][0].bone;
    return binds_[other.joints[joint]] * as<double>(other.inverse_binds[joint]);
}

std::vector<TargetMesh> Footing::dependants(uint32_t influences) const {
    std::vector<TargetMesh> found;
    const std::vector<uint8_t> ours = flags_for(nodes_, model_.nodes.size());
    for (const uint32_t index : with_skin(model_, first_indices(model_.meshes.size()))) {
        if (std::ranges::count(pairing_.meshes, index) > 0) continue;
        const Mesh& mesh = model_.meshes[index];
        const std::vector<uint8_t> used = used_nodes(model_, {&index, 1});
        const bool moved =
            std::ranges::any_of(std::span(nodes_).subspan(locked_), [&](uint32_t node) { return used[node] != 0; });
        if (std::ranges::equal(used, ours, std::less_equal()) && (moved || most_influences(mesh.skin) > influences))
            found.push_back({mesh.name, placed(mesh, placement_of(mesh)), {}, mesh.faces, index});
    }
    return found;
}

std::vector<uint8_t> Footing::locked_vertices() const {
    if (start_.keep == Keep::weights) return flags_for(first_indices(problem_.vertices), problem_.vertices);
    return start_.locked_vertices.empty() ? std::vector<uint8_t>()
                                          : flags_for(start_.locked_vertices, problem_.vertices);
}

uint32_t Footing::influences() const { return most_influences(given_skin({}).skin); }

uint32_t Footing::locked_influences() const {
    const GivenSkin given = given_skin({});
    return given.locked.empty() ? 0 : most_influences(given.skin, given.locked);
}

bool Footing::locked_weights_suit(const Engine& engine) const {
    const GivenSkin given = given_skin({});
    const auto changes = [&](const Influence& slot) {
        const float steps = slot.weight * float(engine.rounding);
        const bool rounded = std::abs(steps - std::round(steps)) > least_portable_weight * float(engine.rounding);
        return rounded || (slot.weight > least_portable_weight && slot.weight < engine.least_weight);
    };
    for (size_t vertex = 0; vertex < given.locked.size(); ++vertex)
        if (given.locked[vertex] != 0 && std::ranges::any_of(given.skin[vertex], changes)) return false;
    return true;
}

Poses Footing::poses(std::span<const uint32_t> keys, const UnitSpace& space) const {
    Poses poses(nodes_.size(), keys.size());
    std::fill_n(poses.fixed.begin(), locked_, 1);
    for (size_t key = 0; key < keys.size(); ++key) {
        const ModelPose pose = paired_pose(problem_, model_, pairing_, keys[key]);
        for (size_t bone = 0; bone < nodes_.size(); ++bone) {
            const uint32_t node = nodes_[bone];
            Affine<double> carried = pose.world[node] * inverse(binds_[node]);
            if (bone >= locked_) { // a bone that is solved is rigid
                carried.linear = to_matrix(nearest_rotation(carried.linear));
                carried.translation = pose.world[node].translation - carried.linear * binds_[node].translation;
            }
            require(std::isfinite(dot(carried, carried)) && std::abs(determinant(carried.linear)) > 1e-9, "zero_scale",
                    "{place}: the start's bone \"{bone}\" has a scale of zero", problem_.describe(keys[key]),
                    model_.nodes[node].name);
            poses[bone][key] = space.place(carried, key);
        }
    }
    return poses;
}

GivenSkin Footing::given_skin(const UnitSpace& space) const {
    GivenSkin given{{}, locked_vertices(), {}, false};
    std::vector<uint32_t> bone_of_node(model_.nodes.size());
    for (uint32_t bone = 0; bone < nodes_.size(); ++bone) {
        bone_of_node[nodes_[bone]] = bone;
        given.pivots.push_back(space.place_rest(as<float>(binds_[nodes_[bone]].translation)));
    }
    given.animated =
        std::ranges::all_of(pairing_.clips, [&](uint32_t clip) { return !model_.clips[clip].channels.empty(); });

    size_t width = 1, first = 0;
    for (const uint32_t mesh : weighted_) width = std::max(width, model_.meshes[mesh].skin.width);
    given.skin = Skin(problem_.vertices, width);
    for (const uint32_t index : pairing_.meshes) {
        const Mesh& mesh = model_.meshes[index];
        const bool has_weights = std::ranges::count(weighted_, index) > 0;
        for (size_t vertex = 0; vertex < mesh.positions.size() && has_weights; ++vertex) {
            const std::span<Influence> slots = given.skin[first + vertex];
            std::ranges::transform(mesh.skin[vertex], slots.begin(), [&](const Influence& slot) {
                return slot.weight > 0 ? Influence{bone_of_node[mesh.joints[slot.bone]], slot.weight} : Influence{};
            });
            sort_by_weight(slots);
        }
        first += mesh.positions.size();
    }
    return given;
}

StartFacts Footing::facts() const {
    constexpr std::array words{"nothing", "bones", "weights"};
    StartFacts facts{words.at(size_t(start_.keep)), {}, size_t(std::ranges::count(locked_vertices(), 1))};
    for (const uint32_t node : std::span(nodes_).first(locked_)) facts.locked_bones.push_back(model_.nodes[node].name);
    return facts;
}

void Footing::check_against(std::span<const Vec3f> frame) const {
    constexpr double most_stretch = 2;
    const double given = edges_length(*problem_.faces, problem_.rest.empty() ? frame : problem_.rest),
                 source = edges_length(*problem_.faces, frame);
    require(pairing_.meshes.empty() || std::max(given, source) <= most_stretch * std::min(given, source),
            "start_mesh_mismatch",
            "the start's mesh is not the source's: edge for edge it is {ratio} times as large. Check [the source's "
            "unit](units), and that both have their vertices in the same order",
            MessageValue(given / source, text(std::setprecision(3), given / source)));
}

} // namespace bw
