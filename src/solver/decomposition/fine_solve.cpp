#include "solver/decomposition/fine_solve.hpp"

#include "solver/decomposition/add_remove_bones.hpp"
#include "solver/decomposition/joint_poses.hpp"
#include "solver/decomposition/outliers.hpp"

namespace bw {

LevelFit on_every_frame(const LevelFit& from, Sample sample, const SolverContext& context) {
    const std::vector<uint32_t> frames = first_indices(context.motion.frames.size());
    LevelFit to{
        std::make_unique<Level>(std::move(sample), context.samples.surface, context.motion, frames, context.machine),
        from.alternation,
        {}};
    const Level& level = *to.level;
    level.fit->set_poses(frames.size() == from.level->frames ? from.level->fit->poses() : from.poses);
    std::vector<uint32_t> regions;
    for (const uint32_t point : level.sample.points) regions.push_back(from.level->sample.region_of_point[point]);
    level.fit->upsample(from.level->values(from.alternation.bones()), regions);
    level.apply_locks();
    to.alternation.move_to(level);
    return to;
}

void solve_fine(Alternation& alternation, size_t bones, int rounds, const Progress& progress) {
    for (int round = 0; round < rounds; ++round) {
        progress.report(double(round) / rounds);
        if (round == 0) {
            weight_new_points(alternation, bones, progress);
        } else {
            alternation.solve_weights();
            reuse_idle_bones(alternation, bones);
        }
        if (alternation.has_chains() && round + 2 == rounds)
            match_neighbouring_frames(alternation.level(), alternation.pose_step());
        alternation.weight_worst_gaps();
        alternation.solve_poses(round < rounds * 2 / 3); // the last rounds have no momentum, so that they settle
    }
}

void solve_with_detail_keys(Alternation& alternation, size_t keys, int rounds, const Progress& progress) {
    constexpr int settling_rounds = 1;
    alternation.add_detail_keys(keys);
    for (int round = 0; round < rounds; ++round) {
        progress.report(double(round) / rounds);
        alternation.solve_weights();
        alternation.weight_worst_gaps();
        alternation.solve_poses(round + settling_rounds < rounds);
    }
}

bool has_every_point(const Level& level, const Surface& surface) {
    return level.size() == surface.size() && std::ranges::is_sorted(level.sample.points);
}

} // namespace bw
