#include "solver/decomposition/bound_mesh_skin.hpp"

#include <algorithm>

#include "solver/decomposition/bind_mesh.hpp"
#include "solver/decomposition/final_weights.hpp"

namespace bw {
namespace {

/// Each point's warm start is the barycentric blend of its triangle's weights.
Skin solve_bound_points(std::span<const SurfacePoint> bindings, std::span<const Vec3f> bind,
                        const Decomposition& solved, Motion& motion, const Machine& machine) {
    Points points{first_indices(bindings.size()), {}, std::vector<float>(bindings.size(), 1), {}, {}, {}};
    points.neighbours.starts.assign(bindings.size() + 1, 0);
    Skin blend(bindings.size(), size_t(candidate_count(solved.step.influences)));
    WeightTally tally(solved.poses.bones());
    for (size_t i = 0; i < bindings.size(); ++i) {
        const auto& [corners, barycentric, offset] = bindings[i];
        points.rest.push_back(motion.space.place_rest(bindings[i].on(bind.data())));
        tally.add(solved.skin[corners[0]], barycentric.x);
        tally.add(solved.skin[corners[1]], barycentric.y);
        tally.add(solved.skin[corners[2]], barycentric.z);
        tally.take_into(blend[i]);
    }

    std::vector<std::vector<Vec3f>> paths(motion.frames.size(), std::vector<Vec3f>(bindings.size()));
    motion.frames.for_each_group([&](const FrameGroup& group) {
        machine.threads.each(group.positions.size(), 1, [&](size_t frame) {
            for (size_t i = 0; i < bindings.size(); ++i)
                paths[group.first + frame][i] = bindings[i].on(group.positions[frame]);
        });
    });
    Frames frames = frames_over(paths);
    const std::unique_ptr<Fit> fit = machine.backend.load(points, frames, motion.space);
    fit->set_poses(solved.poses);
    fit->set_skin(std::move(blend));
    WeightStep step = solved.step;
    step.solve_rest = false;
    solve_from_blend(*fit, step);
    return fit->skin();
}

} // namespace

Mesh skin_bound_mesh(const BoundMesh& bound, const Decomposition& solved, Motion& motion, std::span<const Vec3f> rest,
                     size_t batch_points, const Machine& machine, const Progress& progress) {
    const std::vector<Vec3f> bind = rest_with_offsets({rest.begin(), rest.end()}, solved.offsets, motion.space);
    const std::span<const SurfacePoint> points = bound.bindings();
    Skin of_points(0, size_t(solved.step.influences));
    for (size_t first = 0; first < points.size(); first += batch_points) {
        progress.report(double(first) / double(points.size()));
        const Skin skin = solve_bound_points(points.subspan(first, std::min(batch_points, points.size() - first)), bind,
                                             solved, motion, machine);
        of_points.slots.insert(of_points.slots.end(), skin.slots.begin(), skin.slots.end());
    }

    const TargetMesh& given = bound.mesh();
    const bool repositioned = !bound.is_on_rest_pose() || !solved.offsets.empty();
    Decomposition own{Skin(given.positions.size(), of_points.width), {}, {}, {}, bound.point_of_vertex(), {}, {}};
    std::vector<Vec3f> positions = given.positions, normals = given.normals;
    for (size_t vertex = 0; vertex < positions.size(); ++vertex) {
        std::ranges::copy(of_points[own.point_of_vertex[vertex]], own.skin[vertex].begin());
        if (repositioned) positions[vertex] = bound.position(vertex, bind.data());
        if (repositioned && !normals.empty()) normals[vertex] = bound.normal(vertex, bind.data());
    }
    Mesh mesh = bind_mesh(given.faces, own, motion.space, std::move(positions), normals);
    mesh.name = given.name;
    return mesh;
}

} // namespace bw
