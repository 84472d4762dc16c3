#include "solve/polish.hpp"

#include "solve/finish.hpp"
#include "solve/roster.hpp"

namespace bw {

void move_to(Sample sample, Draft& draft, const Workbench& bench) {
    const size_t frames = bench.motion.frames.size();
    if (draft.level->frames == frames) draft.poses = draft.level->fit->poses();
    auto next = std::make_unique<Level>(std::move(sample), bench.samples.surface, bench.motion,
                                        spread_frames(frames, frames), bench.machine);
    next->fit->set_poses(draft.poses);
    spread(*draft.level, draft.refiner.bones(), next->sample.points, next->points.rest, *next->fit,
           bench.machine.threads);
    next->apply_locks();
    draft.refiner.move_to(*next);
    draft.level = std::move(next);
}

void polish(Refiner& refiner, size_t bones, int rounds, const Progress& progress) {
    for (int round = 0; round < rounds; ++round) {
        progress.report(double(round) / rounds);
        refiner.solve_weights();
        reuse_idle_bones(refiner, bones);
        refiner.stress_worst();
        refiner.solve_poses(round < rounds * 2 / 3); // the last rounds must come to rest
    }
}

bool has_every_point(const Level& level, const Surface& surface) {
    return level.size() == surface.size() && std::ranges::is_sorted(level.sample.points);
}

Solution finish(Refiner& refiner, const Workbench& bench, const Progress& progress) {
    const Surface& surface = bench.samples.surface;
    PointSkin points = has_every_point(refiner.level(), surface)
                           ? finish_in_place(refiner, surface, bench.motion, bench.machine.threads)
                           : skin_surface(refiner, surface, bench.motion, bench.batch_points, bench.machine, progress);
    if (!refiner.solves_rest()) points.offsets.clear();
    WeightStep step = refiner.weight_step(true);
    step.trial_bones = nullptr;
    return {std::move(points), refiner.level().fit->poses(), step};
}

} // namespace bw
