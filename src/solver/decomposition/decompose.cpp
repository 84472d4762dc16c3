#include "solver/decomposition/decompose.hpp"

#include <algorithm>

#include "geometry/edge_stretch.hpp"
#include "solver/decomposition/add_remove_bones.hpp"
#include "solver/decomposition/growth.hpp"
#include "solver/decomposition/rest_normals.hpp"
#include "solver/decomposition/unpose.hpp"
#include "solver/decomposition/warm_start.hpp"

namespace bw {
namespace {

/// Gives each seam copy its point's weights and offset. No point comes after its vertices, so this works in place.
template <class Item>
void copy_to_vertices(std::vector<Item>& items, size_t width, std::span<const uint32_t> point_of_vertex) {
    if (items.empty() || items.size() == point_of_vertex.size() * width) return;
    items.resize(point_of_vertex.size() * width);
    for (size_t i = items.size(); i-- > 0;) items[i] = items[point_of_vertex[i / width] * width + i % width];
}

class Decomposer {
public:
    Decomposer(Motion& motion, const Lists& faces, const SolveOptions& options, const Constraints& constraints,
               size_t batch_points, const Machine& machine, const Progress& progress)
        : motion_(motion), options_(options), constraints_(constraints),
          threads_(machine.threads), context_{motion, samples_, options_, schedule_, batch_points, machine} {
        progress.report(0);
        samples_ =
            describe_surface(motion, faces, constraints.importance, options.bones, threads_, progress.part(0, 0.7));
        schedule_ = make_schedule(with_bones(coarse_bones() + (constraints.warm_start ? motion.given.bones() : 0)),
                                  motion.rest.size(), motion.frames.size());
        take_samples(samples_, schedule_, threads_, progress.part(0.7, 1));
        if (!growing()) {
            samples_.features = std::vector<TrajectoryFeatures>();
            samples_.shells = {};
        }
        if (constraints.warm_start != nullptr)
            samples_.surface.locked = locked_weights(*constraints.warm_start, samples_.surface, options.influences);
    }

    /// Finds the points that need no solving, and on a rig the rest pose.
    void pin(const Progress& progress) {
        const std::vector<uint8_t> pinned = points_with(constraints_.pinned, samples_.surface);
        if (constraints_.warm_start == nullptr && motion_.given.bones() > 0) {
            if (options_.rest != RestMode::keep) given_rest_ = motion_.rest;
            pins_ = unpose(motion_, samples_, pinned, options_, context_.batch_points, context_.machine,
                           progress.part(0, 1, "Fitting to the rig"));
        } else if (!constraints_.pinned.empty()) {
            pins_ = pin_to_own_bones(pinned, motion_, samples_.surface, options_, context_.machine, progress);
            pin_bones_ = uint32_t(motion_.given.bones());
            options_.bones -= pin_bones_;
        }
        lower_pinned_importance(pins_, samples_);
    }

    Decomposition solve(const Progress& progress) {
        if (pins_.points.size() == samples_.surface.size())
            return to_vertices({{pins_.skin, {}}, motion_.given, plain_step()});

        const SolveOptions coarse_options = with_bones(coarse_bones()); // the coarse Alternation refers to these
        const Progress placing = progress.part(0, growing() ? 0.15 : 0.4, "Placing bones");
        LevelFit coarse = constraints_.warm_start != nullptr
                              ? solve_from_warm_start(*constraints_.warm_start, coarse_options.bones, context_, placing)
                              : solve_coarse(samples_, motion_, coarse_options, schedule_, context_.machine, placing);
        if (growing()) {
            Decomposition grown = grow(
                std::move(coarse), context_, [&](Solution solution) { return to_vertices(std::move(solution)); },
                constraints_, progress.part(0.15, 1, "Adding bones"));
            for (GrowthStep& step : grown.growth) step.bones += pin_bones_;
            return grown;
        }
        if (constraints_.warm_start == nullptr) coarse = on_every_frame(coarse, std::move(samples_.fine), context_);
        solve_fine(coarse.alternation, motion_.given.bones() + options_.bones,
                   schedule_.fine_rounds - int(has_every_point(*coarse.level, samples_.surface)),
                   progress.part(0.4, 0.65, "Solving"));
        Solution solution = final_weights(coarse.alternation, context_, progress.part(0.65, 1, "Weighting"));
        coarse.level.reset();
        return to_vertices(std::move(solution));
    }

    [[nodiscard]] bool solves_normals() const { return schedule_.normals.solves_rest_normals; }

private:
    [[nodiscard]] bool growing() const { return options_.max_gap_mm > 0; }

    [[nodiscard]] size_t coarse_bones() const {
        if (!growing()) return options_.bones;
        return constraints_.warm_start != nullptr ? 0 : first_bones(options_, samples_.shells);
    }

    [[nodiscard]] SolveOptions with_bones(size_t bones) const {
        SolveOptions options = options_;
        options.bones = uint32_t(bones);
        return options;
    }

    [[nodiscard]] WeightStep plain_step() const {
        return {int(options_.influences), options_.engine.least_weight, options_.engine.rounding, motion_.exact_error};
    }

    /// From the points' weights to the vertices'.
    [[nodiscard]] Decomposition to_vertices(Solution solution) const {
        const Surface& surface = samples_.surface;
        auto& [skin, offsets] = solution.points;
        for (size_t i = 0; i < pins_.points.size(); ++i)
            std::ranges::copy(pins_.skin[i], skin[pins_.points[i]].begin());
        if (motion_.given.bones() > 0 && !offsets.empty())
            limit_stretch(surface, motion_.rest, offsets, threads_, pins_.points);

        copy_to_vertices(skin.slots, skin.width, surface.point_of_vertex);
        copy_to_vertices(offsets, 1, surface.point_of_vertex);
        if (constraints_.warm_start != nullptr) restore_locked(*constraints_.warm_start, skin);
        keep_bones(used_bones(skin, solution.poses.bones(), motion_.given.bones()), skin, solution.poses);
        if (!given_rest_.empty()) offsets.resize(given_rest_.size());
        for (size_t vertex = 0; vertex < given_rest_.size(); ++vertex)
            offsets[vertex] += motion_.rest[vertex] - given_rest_[vertex];
        return {std::move(skin),
                std::move(solution.poses),
                std::move(offsets),
                {},
                surface.point_of_vertex,
                solution.step,
                {}};
    }

    Motion& motion_;
    SolveOptions options_; ///< less the bones that pins took
    const Constraints& constraints_;
    Threads& threads_;
    Samples samples_;
    Schedule schedule_{};
    SolverContext context_;

    Pins pins_;
    uint32_t pin_bones_ = 0;
    std::vector<Vec3f> given_rest_; ///< if the motion's has been taken to a rig's rest pose
};

} // namespace

Decomposition decompose(Motion& motion, const Lists& faces, const SolveOptions& options, size_t batch_points,
                        const Machine& machine, const Progress& progress, const Constraints& constraints) {
    Decomposer decomposer(motion, faces, options, constraints, batch_points, machine,
                          progress.part(0, 0.15, "Sampling"));
    decomposer.pin(progress.part(0.15, 0.2));
    Decomposition result = decomposer.solve(progress.part(0.2, 1));
    if (!result.offsets.empty() && decomposer.solves_normals())
        result.normals = solve_rest_normals(motion, faces, result, machine.threads, progress);
    return result;
}

} // namespace bw
