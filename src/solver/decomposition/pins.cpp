#include "solver/decomposition/pins.hpp"

#include "solver/decomposition/decompose.hpp"

namespace bw {
namespace {

/// In unit space. A simulation holds its pins to about this.
constexpr float exact_pin_gap = 1e-5F;

/// How much a pinned point still counts in the new bones' fit.
constexpr float pinned_importance = 0.02F;

/// The pinned points alone, in memory.
struct PinnedMotion {
    std::vector<std::vector<Vec3f>> paths; ///< frame by frame
    Lists edges;

    PinnedMotion(std::span<const uint32_t> points, Motion& motion, const Surface& surface) {
        motion.frames.for_each_group([&](const FrameGroup& group) {
            for (const Vec3f* positions : group.positions) {
                paths.emplace_back();
                for (const uint32_t point : points) paths.back().push_back(positions[surface.vertex_of_point[point]]);
            }
        });
        for (uint32_t i = 0; i < points.size(); ++i) {
            for (const uint32_t other : surface.neighbours[points[i]]) {
                const auto found = std::ranges::lower_bound(points, other);
                if (other < points[i] || found == points.end() || *found != other) continue;
                edges.items.insert(edges.items.end(), {i, uint32_t(found - points.begin())});
                edges.close_list();
            }
        }
    }

    [[nodiscard]] Motion in_space_of(const Motion& whole, std::vector<Vec3f> rest) const {
        Motion motion{frames_over(paths), whole.space, std::move(rest), {}, whole.exact_error, {}};
        motion.bone_scale = whole.bone_scale;
        for (size_t frame = 0; frame < paths.size(); ++frame)
            for (const uint32_t probe : scattered(motion.rest.size(), most_probes))
                motion.probe_moves.push_back(motion.space.place(paths[frame][probe], frame) - motion.rest[probe]);
        return motion;
    }

    [[nodiscard]] float worst_gap(const Motion& motion, const Decomposition& solved) const {
        float worst = 0;
        for (size_t frame = 0; frame < paths.size(); ++frame)
            for (size_t i = 0; i < motion.rest.size(); ++i)
                worst = std::max(worst, squared(blend(solved.skin[i], solved.poses, frame) * motion.rest[i] -
                                                motion.space.place(paths[frame][i], frame)));
        return std::sqrt(worst);
    }
};

} // namespace

std::vector<uint8_t> points_with(std::span<const uint32_t> vertices, const Surface& surface) {
    std::vector<uint8_t> flags(surface.size());
    for (const uint32_t vertex : vertices) flags[surface.point_of_vertex[vertex]] = 1;
    return flags;
}

Pins pin_to_own_bones(std::span<const uint8_t> pinned, Motion& motion, const Surface& surface,
                      const SolveOptions& options, const Machine& machine, const Progress& progress) {
    constexpr float clearly_closer = 0.8F; // else the bones are of more use to the rest of the mesh
    Pins pins;
    std::vector<Vec3f> rest;
    for (uint32_t point = 0; point < surface.size(); ++point) {
        if (pinned[point] == 0) continue;
        pins.points.push_back(point);
        rest.push_back(motion.rest[surface.vertex_of_point[point]]);
    }
    const PinnedMotion alone(pins.points, motion, surface);
    Motion part = alone.in_space_of(motion, std::move(rest));

    SolveOptions few{.bones = 0, .influences = options.influences, .engine = options.engine, .rest = RestMode::keep};
    const float exact = std::max(exact_pin_gap, 4 * std::sqrt(motion.exact_error));
    for (float least = INFINITY; least > exact && few.bones < options.bones / 2;) {
        few.bones = std::min(options.bones / 2, few.bones + 1 + few.bones / 4);
        Decomposition solved =
            decompose(part, alone.edges, few, {small_batch_points, small_batch_points}, machine, progress.part(0, 0));
        const float gap = alone.worst_gap(part, solved);
        if (gap > clearly_closer * least && gap > exact) continue;
        least = gap;
        pins.skin = std::move(solved.skin);
        motion.given = std::move(solved.poses);
    }
    std::ranges::fill(motion.given.fixed, 1);
    return pins;
}

void lower_pinned_importance(const Pins& pins, Samples& samples) {
    for (const uint32_t point : pins.points) {
        float& importance = samples.surface.importance[point];
        for (Sample* sample : {&samples.coarse, &samples.fine})
            sample->importance[sample->region_of_point[point]] -= (1 - pinned_importance) * importance;
        importance *= pinned_importance;
    }
}

} // namespace bw
