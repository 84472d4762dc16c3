#include "solver/decomposition/bound_mesh_skin.hpp"

#include <algorithm>
#include <numeric>

#include "solver/decomposition/bind_mesh.hpp"
#include "solver/decomposition/bone_subset.hpp"
#include "solver/decomposition/final_weights.hpp"
#include "solver/decomposition/outliers.hpp"
#include "solver/objective.hpp"

namespace bw {
namespace {

/// For `count` of a target mesh's points from `first` on, their neighbours among those.
Lists neighbours_in_batch(const Lists& neighbours, size_t first, size_t count) {
    Lists in_batch;
    for (size_t point = first; point < first + count; ++point) {
        for (const uint32_t neighbour : neighbours[point])
            if (neighbour >= first && neighbour < first + count) in_batch.items.push_back(uint32_t(neighbour - first));
        in_batch.close_list();
    }
    return in_batch;
}

/// Some of a target mesh's points, loaded on the device with the motion that the source's surface gives them.
struct BoundPoints {
    BoundPoints(std::span<const SurfacePoint> bindings, std::span<const Vec3f> bind, const Decomposition& solved,
                size_t skin_width, Motion& motion, const Machine& machine, Lists neighbours = {})
        : points{first_indices(bindings.size()), {}, std::vector<float>(bindings.size(), 1), {}, {}, {}},
          blend(bindings.size(), skin_width) {
        points.neighbours = std::move(neighbours);
        points.neighbours.starts.resize(bindings.size() + 1);
        WeightTally tally(solved.poses.bones());
        for (size_t i = 0; i < bindings.size(); ++i) {
            const auto& [corners, barycentric, offset] = bindings[i];
            points.rest.push_back(motion.space.place_rest(bindings[i].on(bind.data())));
            tally.add(solved.skin[corners[0]], barycentric.x);
            tally.add(solved.skin[corners[1]], barycentric.y);
            tally.add(solved.skin[corners[2]], barycentric.z);
            tally.take_into(blend[i]);
        }
        for (size_t i = 0; i < bindings.size(); ++i)
            for (const uint32_t neighbour : points.neighbours[i])
                points.spacing[i] =
                    std::clamp(squared(points.rest[neighbour] - points.rest[i]), 1e-8F, points.spacing[i]);

        std::vector<std::vector<Vec3f>> paths(motion.frames.size(), std::vector<Vec3f>(bindings.size()));
        motion.frames.for_each_group([&](const FrameGroup& group) {
            machine.threads.each(group.positions.size(), 1, [&](size_t frame) {
                for (size_t i = 0; i < bindings.size(); ++i)
                    paths[group.first + frame][i] = bindings[i].on(group.positions[frame]);
            });
        });
        Frames frames = frames_over(paths);
        fit = machine.backend.load(points, frames, motion.space);
    }

    Points points;
    Skin blend; ///< the warm start: the barycentric blend of each point's triangle's weights
    std::unique_ptr<Fit> fit;
};

/// Solves the weights of one target mesh's points.
class BoundSkinner {
public:
    BoundSkinner(const BoundMesh& bound, const Decomposition& solved, std::span<const Vec3f> bind, Motion& motion,
                 const Machine& machine)
        : bound_(bound), solved_(solved), bind_(bind), motion_(motion), machine_(machine), step_(solved.step) {
        step_.solve_rest = false;
        if (bound.mesh().influences > 0) step_.influences = int(bound.mesh().influences);
    }

    PointSkin solve(size_t batch_points, const Progress& progress) {
        const size_t points = bound_.bindings().size();
        const std::vector<uint8_t> kept = kept_bones(batch_points);
        const bool is_reduced = std::ranges::count(kept, 0) > 0 || step_.influences < solved_.step.influences;
        if (is_reduced) batch_points = std::min(batch_points, most_tried_points(kept.size()));
        const Lists neighbours = is_reduced ? bound_.neighbours() : Lists();
        PointSkin all{Skin(0, size_t(step_.influences)), {}};
        for (size_t first = 0; first < points; first += batch_points) {
            progress.report(double(first) / double(points));
            const size_t count = std::min(batch_points, points - first);
            const PointSkin part =
                is_reduced ? within_own_limits(first, count, kept, neighbours) : like_source(first, count);
            all.skin.slots.insert(all.skin.slots.end(), part.skin.slots.begin(), part.skin.slots.end());
            all.offsets.insert(all.offsets.end(), part.offsets.begin(), part.offsets.end());
        }
        return all;
    }

private:
    std::vector<uint8_t> kept_bones(size_t most_points) {
        constexpr size_t points_for_each_bone = 32;
        const size_t bones = solved_.poses.bones(), given = size_t(std::ranges::count(solved_.poses.fixed, 1));
        if (bound_.mesh().bones == 0 || given + bound_.mesh().bones >= bones) return std::vector<uint8_t>(bones, 1);
        std::vector<SurfacePoint> sample;
        for (const uint32_t point :
             scattered(bound_.bindings().size(), std::min(points_for_each_bone * bones, most_points)))
            sample.push_back(bound_.bindings()[point]);
        const BoundPoints loaded(sample, bind_, solved_, size_t(step_.influences), motion_, machine_);
        return choose_bones(*loaded.fit, loaded.blend, solved_.poses, given, bound_.mesh().bones, step_);
    }

    PointSkin like_source(size_t first, size_t count) {
        BoundPoints loaded(bound_.bindings().subspan(first, count), bind_, solved_,
                           size_t(candidate_count(step_.influences)), motion_, machine_);
        loaded.fit->set_poses(solved_.poses);
        loaded.fit->set_skin(std::move(loaded.blend));
        solve_from_blend(*loaded.fit, step_, solved_.amounts);
        return {loaded.fit->skin(), {}};
    }

    /// A level of detail is much further off than the source, whose weights say little about its own. So it gets rounds
    /// of its own, with regularisers that suit its error.
    PointSkin within_own_limits(size_t first, size_t count, std::span<const uint8_t> kept, const Lists& neighbours) {
        constexpr int rounds = 8;
        BoundPoints loaded(bound_.bindings().subspan(first, count), bind_, solved_, size_t(step_.influences), motion_,
                           machine_, neighbours_in_batch(neighbours, first, count));
        Fit& fit = *loaded.fit;
        set_kept_bones(fit, std::move(loaded.blend), solved_.poses, kept);
        const bool is_on_own_bones = std::ranges::count(solved_.poses.fixed, 1) == 0;
        const Objective objective{
            .smoothness = 1, .normals = {}, .solves_rest = is_on_own_bones && !solved_.offsets.empty()};
        WeightStep step = step_;
        step.tail_weight = 0;
        for (int round = 0; round < rounds; ++round) {
            if (round == rounds - 1 && solved_.amounts.keys > 0) fit.solve_shapes({solved_.amounts});
            step.solve_rest &= round < rounds - 1;
            const std::vector<float>& errors = fit.solve_weights(step).error;
            objective.set_terms(step, std::accumulate(errors.begin(), errors.end(), 0.0F) / float(count));
        }
        return {on_all_bones(fit.skin(), kept), objective.solves_rest ? fit.offsets() : std::vector<Vec3f>()};
    }

    const BoundMesh& bound_;
    const Decomposition& solved_;
    std::span<const Vec3f> bind_; ///< the source's bind mesh
    Motion& motion_;
    const Machine& machine_;
    WeightStep step_;
};

} // namespace

Mesh skin_bound_mesh(const BoundMesh& bound, const Decomposition& solved, Motion& motion, std::span<const Vec3f> rest,
                     size_t batch_points, const Machine& machine, const Progress& progress) {
    const std::vector<Vec3f> bind = rest_with_offsets({rest.begin(), rest.end()}, solved.offsets, motion.space);
    const auto [of_points, offsets] = BoundSkinner(bound, solved, bind, motion, machine).solve(batch_points, progress);

    const TargetMesh& given = bound.mesh();
    const bool repositioned = !bound.is_on_rest_pose() || !solved.offsets.empty();
    Decomposition own{Skin(given.positions.size(), of_points.width), {}, {}, {}, bound.point_of_vertex(), {}, {}};
    std::vector<Vec3f> positions = given.positions, normals = given.normals;
    for (size_t vertex = 0; vertex < positions.size(); ++vertex) {
        std::ranges::copy(of_points[own.point_of_vertex[vertex]], own.skin[vertex].begin());
        if (repositioned) positions[vertex] = bound.position(vertex, bind.data());
        if (repositioned && !normals.empty()) normals[vertex] = bound.normal(vertex, bind.data());
        if (!offsets.empty()) own.offsets.push_back(offsets[own.point_of_vertex[vertex]]);
    }
    Mesh mesh = bind_mesh(given.faces, own, motion.space, std::move(positions), normals, machine.backend.passes());
    mesh.name = given.name;
    return mesh;
}

} // namespace bw
