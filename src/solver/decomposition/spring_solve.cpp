#include "solver/decomposition/spring_solve.hpp"

#include "solver/springs/spring_settings.hpp"

namespace bw {
namespace {

constexpr size_t frames_for_spring_weights = 256;

/// Springs miss the simulation by far, so the weights that come closest average bones that lie far apart, and the cloth
/// looks torn. These keep them near the layout's and smooth. The last step only hands them on to all the points.
constexpr float springs_pull_to_layout = 0.6F, springs_smoothness = 3, springs_final_smoothness = 1000;
constexpr int spring_weight_rounds = 8;

/// The search for the settings runs this many times, with new weights between them. The later ones look nearer by.
constexpr int spring_passes = 4;
constexpr double later_reach = 0.6;

/// The given bones' poses and the springs', on every frame. All are fixed.
Poses play_springs(const GarmentDriver& driver, const SpringScene& scene, const SolverContext& context) {
    const Motion& motion = context.motion;
    Poses poses = motion.given;
    poses.add(driver.springs.size());
    std::ranges::fill(poses.fixed, 1);
    context.machine.threads.each(scene.clips.size(), 1, [&](size_t index) {
        const SpringClip& clip = scene.clips[index];
        scene.play(driver, clip, clip.steps.size(), SIZE_MAX, [&](size_t frame, const bwr_matrix* motions) {
            for (size_t joint = 0; joint < driver.springs.size(); ++joint)
                poses[motion.given.bones() + joint][frame] =
                    motion.space.place(from_runtime(motions[driver.inputs.size() + joint]), frame);
        });
    });
    return poses;
}

} // namespace

std::shared_ptr<const GarmentDriver> solve_springs(ChainFit& chains, const SpringScene& scene,
                                                   const SolverContext& context, const Progress& progress) {
    const auto& [motion, samples, options, schedule, batches, machine] = context;
    LevelFit& fit = chains.fit;
    fit.level.reset();
    fit.level = std::make_unique<Level>(samples.coarse, samples.surface, motion,
                                        spread_frames(motion.frames.size(), frames_for_spring_weights), machine);
    const Level& level = *fit.level;
    level.fit->set_skin(chains.layout.skin);

    const auto local = std::make_shared<const LocalWeights>(samples.coarse, chains.layout.skin, level.given.bones(),
                                                            fit.alternation.bones(), springs_pull_to_layout);
    SpringSettings settings(scene, chains.layout.chains, {level.points, level.sample.importance, *level.fit}, motion);
    for (int pass = 0; pass < spring_passes; ++pass) {
        settings.improve(pass == 0 ? 1 : later_reach, schedule.spring_generations, machine.threads,
                         progress.part(double(pass) / spring_passes, double(pass + 1) / spring_passes));
        fit.poses = play_springs(settings.driver(), scene, context);
        level.fit->set_poses(poses_on(fit.poses, level.on_frames));
        if (pass + 1 == spring_passes) break;
        fit.alternation =
            Alternation(level, options, schedule, fit.poses.bones(), level.mean_of_frames(level.fit->solve_poses({})));
        fit.alternation.set_smoothness(springs_smoothness * options.smoothness);
        fit.alternation.keep_local(local);
        alternate(fit.alternation, spring_weight_rounds, progress);
        level.fit->set_skin(local->smoothed(level.fit->skin()));
    }
    return std::make_shared<const GarmentDriver>(settings.driver());
}

Solution spring_weights(Alternation& alternation, const SolverContext& context, const Progress& progress) {
    alternation.keep_local(nullptr);
    alternation.set_smoothness(springs_final_smoothness);
    return final_weights(alternation, context, progress);
}

} // namespace bw
