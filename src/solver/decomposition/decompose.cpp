#include "solver/decomposition/decompose.hpp"

#include <algorithm>

#include "geometry/edge_stretch.hpp"
#include "solver/decomposition/add_remove_bones.hpp"
#include "solver/decomposition/chain_solve.hpp"
#include "solver/decomposition/growth.hpp"
#include "solver/decomposition/spring_solve.hpp"
#include "solver/decomposition/unpose.hpp"
#include "solver/decomposition/warm_start.hpp"
#include "solver/decomposition/worst_points.hpp"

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
               const Batches& batches, const Machine& machine, const Progress& progress)
        : motion_(motion), options_(options), cap_(options.bones), constraints_(constraints),
          threads_(machine.threads), context_{motion, samples_, options_, schedule_, batches, machine} {
        progress.report(0);
        samples_ = describe_surface(motion, faces, constraints.importance, cap_, machine, progress.part(0, 0.7),
                                    locked_apart(constraints.warm_start));
        if (searching()) options_.bones = constraints.warm_start != nullptr ? 0 : first_bones(options, samples_.shells);
        sample_for_bones(progress.part(0.7, 1));
        if (!searching()) {
            samples_.features = std::vector<TrajectoryFeatures>();
            samples_.shells = {};
        }
        if (constraints.warm_start != nullptr)
            samples_.surface.locked = locked_weights(*constraints.warm_start, samples_.surface, options.influences);
    }

    /// Finds the points that need no solving, and on a rig the rest pose.
    void pin(const Progress& progress) {
        const std::vector<uint8_t> pinned = points_with(constraints_.pinned, samples_.surface);
        if (constraints_.body != nullptr) {
            if (options_.rest != RestMode::keep) given_rest_ = motion_.rest;
            Unposed unposed = unpose(motion_, samples_, pinned, *constraints_.body, options_, context_.batches.loaded,
                                     context_.machine, progress.part(0, 1, "Fitting to the rig"));
            pins_ = std::move(unposed.pins);
            anchors_ = std::move(unposed.anchors);
            hold_ = std::move(unposed.hold);
        } else if (!constraints_.pinned.empty()) {
            pin_without_rig(pinned, cap_, progress);
        } else if (options_.makes_chains()) {
            constexpr uint32_t for_one_bone = 2; // pins take up to half
            const FoundPins found = find_pins(motion_, samples_.surface);
            pin_without_rig(found.pinned, for_one_bone, progress);
            hangs_from_calmest_ = !found.are_rigid;
        }
        lower_pinned_importance(pins_, samples_);
    }

    Decomposition solve(const Progress& progress) {
        if (pins_.points.size() == samples_.surface.size()) return to_vertices(all_pinned());
        if (searching()) return search(progress.part(0, 1, "Adding bones"));

        LevelFit fit = place_bones(progress.part(0, 0.4, "Placing bones"));
        Solution solution = finish(fit, progress.part(0.4, 0.65, "Solving"), progress.part(0.65, 1, "Weighting"));
        fit.level.reset();
        return to_vertices(std::move(solution));
    }

    [[nodiscard]] const Samples& samples() const { return samples_; }
    [[nodiscard]] bool solves_normals() const { return schedule_.normals.solves_rest_normals; }

private:
    [[nodiscard]] bool searching() const { return options_.max_gap_mm > 0; }

    void pin_without_rig(std::span<const uint8_t> pinned, uint32_t bones, const Progress& progress) {
        pins_ = pin_to_own_bones(pinned, motion_, samples_.surface, with_bones(bones), context_.machine, progress);
        pin_bones_ = uint32_t(motion_.given.bones());
        cap_ -= pin_bones_;
        options_.bones = std::min(options_.bones, cap_);
        if (options_.makes_chains()) hold_ = hold_of(pins_, samples_.surface.size());
    }

    void sample_for_bones(const Progress& progress) {
        const size_t bones = options_.bones + (constraints_.warm_start != nullptr ? motion_.given.bones() : pin_bones_);
        schedule_ = make_schedule(with_bones(bones), motion_.rest.size(), motion_.frames.size());
        take_samples(samples_, bones, schedule_, threads_, progress);
    }

    LevelFit place_bones(const Progress& progress) {
        if (constraints_.warm_start != nullptr)
            return solve_from_warm_start(*constraints_.warm_start, options_.bones, context_, progress);
        if (options_.makes_chains()) return place_chains(progress);
        return solve_coarse(samples_, motion_, options_, schedule_, context_.machine, progress);
    }

    LevelFit place_chains(const Progress& progress) {
        const double laid_out_at = options_.springs ? 0.05 : 1;
        ChainFit solved = solve_chains(hold_, constraints_.axes, context_, progress.part(0, laid_out_at));
        chains_ = solved.layout.chains;
        if (options_.springs && !chains_.empty())
            springs_ = solve_springs(solved, *constraints_.springs, context_,
                                     progress.part(laid_out_at, 1, "Fitting the springs"));
        return std::move(solved.fit);
    }

    /// The stages after the coarse solve.
    Solution finish(LevelFit& fit, const Progress& solving, const Progress& weighting) {
        const size_t bones = motion_.given.bones() + options_.bones;
        if (constraints_.warm_start == nullptr) fit = on_every_frame(fit, std::move(samples_.fine), context_);
        if (springs_) return spring_weights(fit.alternation, context_, weighting);
        const double detail_from = options_.detail_keys > 0 ? 0.25 : 1;
        solve_fine(fit.alternation, bones, schedule_.fine_rounds - int(has_every_point(*fit.level, samples_.surface)),
                   solving.part(0, detail_from));
        if (options_.detail_keys > 0)
            solve_with_detail_keys(fit.alternation, options_.detail_keys, schedule_.detail_rounds,
                                   solving.part(detail_from, 1));
        return solve_with_outliers(fit, bones, context_, weighting);
    }

    Decomposition search(const Progress& progress) {
        bool is_first = true; // whose samples the constructor took
        const SolveStages stages{
            [&](uint32_t bones, const Progress& part) {
                options_.bones = bones;
                if (!std::exchange(is_first, false)) sample_for_bones(part.part(0, 0.2));
                return place_bones(part.part(0.2, 1));
            },
            [&](LevelFit& fit, const Progress& part) { return finish(fit, part.part(0, 0.4), part.part(0.4, 1)); },
            [&](Solution solution) { return to_vertices(std::move(solution)); }};
        Decomposition found = search_bone_count(cap_, stages, context_, constraints_, progress);
        for (GrowthStep& step : found.growth) step.bones += pin_bones_;
        return found;
    }

    [[nodiscard]] SolveOptions with_bones(size_t bones) const {
        SolveOptions options = options_;
        options.bones = uint32_t(bones);
        return options;
    }

    [[nodiscard]] Solution all_pinned() const {
        Solution solution;
        solution.points.skin = pins_.skin;
        solution.poses = motion_.given;
        solution.step = {int(options_.influences), options_.engine.least_weight, options_.engine.rounding,
                         motion_.exact_error};
        solution.exact = true;
        return solution;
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
        if (chains_.empty())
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
                {},
                solution.exact,
                anchors_,
                std::move(solution.amounts),
                chains_,
                hangs_from_calmest_,
                springs_};
    }

    Motion& motion_;
    SolveOptions options_; ///< with the bones of the solve at hand, less those that pins took
    uint32_t cap_;         ///< the most bones that it may have
    const Constraints& constraints_;
    Threads& threads_;
    Samples samples_;
    Schedule schedule_{};
    SolverContext context_;

    Pins pins_;
    std::vector<uint32_t> anchors_;
    uint32_t pin_bones_ = 0;
    Hold hold_;
    bool hangs_from_calmest_ = false;
    std::vector<Chain> chains_; ///< of the solve at hand
    std::shared_ptr<const GarmentDriver> springs_;
    std::vector<Vec3f> given_rest_; ///< if the motion's has been taken to a rig's rest pose
};

} // namespace

Decomposition decompose(Motion& motion, const Lists& faces, const SolveOptions& options, const Batches& batches,
                        const Machine& machine, const Progress& progress, const Constraints& constraints) {
    Decomposer decomposer(motion, faces, options, constraints, batches, machine, progress.part(0, 0.15, "Sampling"));
    decomposer.pin(progress.part(0.15, 0.2));
    Decomposition result = decomposer.solve(progress.part(0.2, 1));
    result.coarse_sample = std::make_shared<const Samples>(coarse_sample_alone(decomposer.samples()));
    if (!result.offsets.empty() && decomposer.solves_normals() && result.amounts.keys == 0) // else the keys' fit does
        result.normals = machine.backend.passes().rest_normals(motion.frames, faces, result.skin, result.poses,
                                                               motion.space.scale, progress);
    return result;
}

} // namespace bw
