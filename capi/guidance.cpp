// What a problem may be told beyond its motion: a rig or a start, targets, and what matters where.
#include <cmath>

#include "arrays.hpp"
#include "bonewright_runtime.h"
#include "core/bounds.hpp"
#include "skeleton/bone_names.hpp"
#include "skeleton/collider_space.hpp"

using namespace bw;
using namespace bw::capi;

namespace {

/// `owner` has `limit` of that kind.
std::vector<uint32_t> read_indices(const uint32_t* indices, size_t count, size_t limit, const char* owner,
                                   const char* kind) {
    if (count == 0) return {};
    std::vector<uint32_t> read(&needed(indices, kind), indices + count);
    for (const uint32_t index : read)
        require(index < limit, "index_out_of_range", "{owner} has no {kind} {index}: it has {count}", owner, kind,
                index, limit);
    return read;
}

std::vector<uint32_t> without_repeats(std::vector<uint32_t> indices) {
    std::ranges::sort(indices);
    indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    return indices;
}

Collider read_collider(const bw_collider& given, const Model& rig) {
    const std::string& bone = item(rig.nodes, given.node, "node").name;
    const std::span ends(given.ends);
    const auto [first, second] = given.radii;
    const auto is_length = [](double number) { return std::abs(number) <= largest_coordinate; };
    require(std::ranges::all_of(ends, is_length) && is_length(first) && is_length(second), "bad_collider",
            "the collider on \"{bone}\" has a number that is not finite, or is too large", bone);
    require(first >= 0 && second >= 0 && first + second > 0, "bad_collider",
            "the collider on \"{bone}\" has the radii {} and {}; neither may be below zero, and one must be above",
            bone, first, second);
    return {
        uint32_t(given.node), {Vec3d{ends[0], ends[1], ends[2]}, Vec3d{ends[3], ends[4], ends[5]}}, {first, second}};
}

} // namespace

bw_status bw_problem_set_rig(bw_problem* problem, const bw_rig* rig, bw_error* error) {
    return guarded(error, [&] {
        const bw_rig given = read_struct(rig, "rig");
        const Model& model = needed(given.model, "rig.model").model;
        const Vec3d up{given.up[0], given.up[1], given.up[2]};
        require(std::isfinite(squared(up)), "bad_argument", "rig.up is not finite");
        needed(problem, "problem").problem.rig =
            Rig{std::make_shared<const Model>(model),
                read_indices(given.bones, given.bone_count, model.nodes.size(), "the rig", "node"),
                read_indices(given.meshes, given.mesh_count, model.meshes.size(), "the rig", "mesh"), std::nullopt,
                squared(up) > 0 ? up * (1 / length(up)) : Vec3d{0, 1, 0}};
    });
}

bw_status bw_problem_set_colliders(bw_problem* problem, const bw_collider* colliders, size_t count, bw_error* error) {
    return guarded(error, [&] {
        constexpr size_t most_colliders = BWR_MOST_CAPSULES;
        std::optional<Rig>& rig = needed(problem, "problem").problem.rig;
        if (!rig) refuse("option_needs_another", "[giving colliders](colliders) needs [a rig](rig): set that first");
        require(count <= most_colliders, "count_out_of_range", "there are {count} colliders; the most is {limit}",
                count, most_colliders);
        std::vector<Collider> read;
        for (size_t i = 0; i < count; ++i)
            read.push_back(read_collider(read_element(colliders, i, "colliders"), *rig->model));
        rig->colliders = colliders_at_rest(*rig, std::move(read));
    });
}

bw_status bw_find_free_prefix(const char* prefix, size_t bones, const char* const* taken, size_t taken_count,
                              size_t* number, bw_error* error) {
    return guarded(error, [&] {
        constexpr size_t most_bones = 1 << 20;
        require(bones <= most_bones, "count_out_of_range", "there are {count} bones; the most is {limit}", bones,
                most_bones);
        const std::vector<std::string> names = read_names(taken, taken_count, "taken");
        needed(number, "number") = free_prefix_number({names.begin(), names.end()}, name_from(prefix), bones, true);
    });
}

bw_status bw_problem_set_start(bw_problem* problem, const bw_start* start, bw_error* error) {
    return guarded(error, [&] {
        Problem& target = needed(problem, "problem").problem;
        const bw_start given = read_struct(start, "start");
        const Model& model = needed(given.model, "start.model").model;
        require(given.keep >= BW_KEEP_NOTHING && given.keep <= BW_KEEP_WEIGHTS, "bad_argument",
                "start.keep is {value}; it must be from 0 to 2", given.keep);
        const auto nodes = [&](const uint32_t* indices, size_t count) {
            return read_indices(indices, count, model.nodes.size(), "the start", "node");
        };
        const auto meshes = read_indices(given.meshes, given.mesh_count, model.meshes.size(), "the start", "mesh");
        require(without_repeats(meshes).size() == meshes.size(), "bad_argument", "start.meshes names a mesh twice");
        target.start = StartModel{
            std::make_shared<const Model>(model),
            Keep(given.keep),
            meshes,
            nodes(given.bones, given.bone_count),
            nodes(given.locked_bones, given.locked_bone_count),
            read_indices(given.locked_vertices, given.locked_vertex_count, target.vertices, "the mesh", "vertex")};
    });
}

bw_status bw_problem_add_target(bw_problem* problem, const bw_target* target, bw_error* error) {
    return guarded(error, [&] {
        const bw_target given = read_struct(target, "target");
        const size_t vertices = needed(given.positions, "target.positions").count;
        require(vertices >= 1 && vertices <= most_vertices, "count_out_of_range",
                "the target has {count} vertices; it may have 1 to {limit}", vertices, most_vertices);
        needed(problem, "problem")
            .problem.targets.push_back({name_from(given.name),
                                        read_vectors(given.positions, vertices, "the target"),
                                        given.normals == nullptr
                                            ? std::vector<Vec3f>()
                                            : read_vectors(given.normals, vertices, "the target's normals"),
                                        std::make_shared<const Lists>(read_faces(given.faces, vertices)),
                                        {},
                                        given.bones,
                                        given.influences});
    });
}

bw_status bw_problem_set_importance(bw_problem* problem, const float* values, size_t count, bw_error* error) {
    return guarded(error, [&] {
        Problem& target = needed(problem, "problem").problem;
        require(count == target.vertices, "vertex_count_mismatch",
                "[the importance](importance) has {found} values, but the mesh has {vertices} vertices", count,
                target.vertices);
        std::vector<float> importance(&needed(values, "values"), values + count);
        for (size_t vertex = 0; vertex < count; ++vertex)
            if (!std::isfinite(importance[vertex]) || importance[vertex] < 0)
                refuse("bad_importance",
                       "the importance of vertex {vertex} is {value}; it must be a number from zero up", vertex,
                       importance[vertex]);
        require(std::ranges::max(importance) > 0, "bad_importance", "the importance is zero on every vertex");
        target.importance = std::move(importance);
    });
}

bw_status bw_problem_set_up(bw_problem* problem, const double up[3], bw_error* error) {
    return guarded(error, [&] {
        const Vec3d given{needed(up, "up"), up[1], up[2]};
        require(std::isnormal(squared(given)), "bad_argument", "up is zero or not finite");
        needed(problem, "problem").problem.up = given * (1 / length(given));
    });
}

bw_status bw_problem_set_pins(bw_problem* problem, const uint32_t* vertices, size_t count, bw_error* error) {
    return guarded(error, [&] {
        Problem& target = needed(problem, "problem").problem;
        target.pinned = without_repeats(read_indices(vertices, count, target.vertices, "the mesh", "vertex"));
    });
}

bw_status bw_problem_set_shapes(bw_problem* problem, const char* const* names, size_t count, bw_error* error) {
    return guarded(error, [&] {
        require(count < most_frames, "count_out_of_range", "there are {count} shapes; there must be fewer than {limit}",
                count, most_frames);
        needed(problem, "problem").problem.shapes = read_names(names, count, "names");
    });
}
