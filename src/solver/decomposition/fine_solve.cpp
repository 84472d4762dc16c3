#include "solver/decomposition/fine_solve.hpp"

#include "solver/decomposition/add_remove_bones.hpp"
#include "solver/decomposition/final_weights.hpp"

namespace bw {

LevelFit transfer_fit(const LevelFit& from, Sample sample, std::span<const uint32_t> frames,
                      const SolverContext& context) {
    LevelFit to{
        std::make_unique<Level>(std::move(sample), context.samples.surface, context.motion, frames, context.machine),
        from.alternation,
        {}};
    const Level& level = *to.level;
    level.fit->set_poses(frames.size() == from.level->frames ? from.level->fit->poses() : from.poses);
    upsample(*from.level, from.alternation.bones(), level.sample.points, level.points.rest, *level.fit,
             context.machine.threads);
    level.apply_locks();
    to.alternation.move_to(level);
    return to;
}

LevelFit on_every_frame(const LevelFit& from, Sample sample, const SolverContext& context) {
    return transfer_fit(from, std::move(sample), first_indices(context.motion.frames.size()), context);
}

void solve_fine(Alternation& alternation, size_t bones, int rounds, const Progress& progress) {
    for (int round = 0; round < rounds; ++round) {
        progress.report(double(round) / rounds);
        alternation.solve_weights();
        reuse_idle_bones(alternation, bones);
        alternation.weight_worst_gaps();
        alternation.solve_poses(round < rounds * 2 / 3); // the last rounds have no momentum, so that they settle
    }
}

bool has_every_point(const Level& level, const Surface& surface) {
    return level.size() == surface.size() && std::ranges::is_sorted(level.sample.points);
}

Solution final_weights(Alternation& alternation, const SolverContext& context, const Progress& progress) {
    const Surface& surface = context.samples.surface;
    PointSkin points =
        has_every_point(alternation.level(), surface)
            ? final_round(alternation, surface, context.motion, context.machine.threads)
            : skin_surface(alternation, surface, context.motion, context.batch_points, context.machine, progress);
    if (!alternation.solves_rest()) points.offsets.clear();
    WeightStep step = alternation.weight_step(true);
    step.trial_bones = nullptr;
    return {std::move(points), alternation.level().fit->poses(), step};
}

} // namespace bw
