#include "solve/decompose/polish.hpp"

#include "solve/decompose/finish.hpp"
#include "solve/decompose/roster.hpp"

namespace bw {

Draft moved(const Draft& from, Sample sample, std::span<const uint32_t> frames, const Workbench& bench) {
    Draft to{std::make_unique<Level>(std::move(sample), bench.samples.surface, bench.motion, frames, bench.machine),
             from.refiner,
             {}};
    const Level& level = *to.level;
    level.fit->set_poses(frames.size() == from.level->frames ? from.level->fit->poses() : from.poses);
    spread(*from.level, from.refiner.bones(), level.sample.points, level.points.rest, *level.fit,
           bench.machine.threads);
    level.apply_locks();
    to.refiner.move_to(level);
    return to;
}

Draft on_every_frame(const Draft& from, Sample sample, const Workbench& bench) {
    return moved(from, std::move(sample), first_indices(bench.motion.frames.size()), bench);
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
