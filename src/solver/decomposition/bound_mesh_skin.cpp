#include "solver/decomposition/bound_mesh_skin.hpp"

#include <algorithm>

#include "solver/decomposition/bind_mesh.hpp"
#include "solver/decomposition/bone_subset.hpp"
#include "solver/decomposition/final_weights.hpp"
#include "solver/decomposition/outliers.hpp"

namespace bw {
namespace {

/// Some of a target mesh's points, loaded on the device with the motion that the source's surface gives them.
struct BoundPoints {
    BoundPoints(std::span<const SurfacePoint> bindings, std::span<const Vec3f> bind, const Decomposition& solved,
                size_t skin_width, Motion& motion, const Machine& machine)
        : points{first_indices(bindings.size()), {}, std::vector<float>(bindings.size(), 1), {}, {}, {}},
          blend(bindings.size(), skin_width) {
        points.neighbours.starts.assign(bindings.size() + 1, 0);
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

    Skin solve(size_t batch_points, const Progress& progress) {
        const std::span<const SurfacePoint> points = bound_.bindings();
        const std::vector<uint8_t> kept = kept_bones(batch_points);
        if (!kept.empty()) batch_points = std::min(batch_points, most_tried_points(kept.size()));
        Skin skin(0, size_t(step_.influences));
        for (size_t first = 0; first < points.size(); first += batch_points) {
            progress.report(double(first) / double(points.size()));
            const std::span batch = points.subspan(first, std::min(batch_points, points.size() - first));
            const Skin part = kept.empty() ? on_every_bone(batch) : on_kept_bones(batch, kept);
            skin.slots.insert(skin.slots.end(), part.slots.begin(), part.slots.end());
        }
        return skin;
    }

private:
    /// Empty if the mesh may use them all.
    std::vector<uint8_t> kept_bones(size_t most_points) {
        constexpr size_t points_for_each_bone = 32;
        const size_t bones = solved_.poses.bones(), given = size_t(std::ranges::count(solved_.poses.fixed, 1));
        if (bound_.mesh().bones == 0 || given + bound_.mesh().bones >= bones) return {};
        std::vector<SurfacePoint> sample;
        for (const uint32_t point :
             scattered(bound_.bindings().size(), std::min(points_for_each_bone * bones, most_points)))
            sample.push_back(bound_.bindings()[point]);
        const BoundPoints loaded(sample, bind_, solved_, size_t(step_.influences), motion_, machine_);
        return choose_bones(*loaded.fit, loaded.blend, solved_.poses, given, bound_.mesh().bones, step_);
    }

    Skin on_every_bone(std::span<const SurfacePoint> batch) {
        BoundPoints loaded(batch, bind_, solved_, size_t(candidate_count(step_.influences)), motion_, machine_);
        loaded.fit->set_poses(solved_.poses);
        loaded.fit->set_skin(std::move(loaded.blend));
        solve_from_blend(*loaded.fit, step_, solved_.amounts);
        return loaded.fit->skin();
    }

    Skin on_kept_bones(std::span<const SurfacePoint> batch, std::span<const uint8_t> kept) {
        BoundPoints loaded(batch, bind_, solved_, size_t(step_.influences), motion_, machine_);
        set_kept_bones(*loaded.fit, std::move(loaded.blend), solved_.poses, kept);
        WeightStep plain = step_;
        plain.tail_weight = 0;
        loaded.fit->solve_weights(plain); // the warm start has lost bones, and would mislead the detail keys
        solve_from_blend(*loaded.fit, step_, solved_.amounts);
        return on_all_bones(loaded.fit->skin(), kept);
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
    const Skin of_points = BoundSkinner(bound, solved, bind, motion, machine).solve(batch_points, progress);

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
