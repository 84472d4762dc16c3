#include "solver/decomposition/coarse_solve.hpp"

#include "core/statistics.hpp"
#include "solver/decomposition/add_remove_bones.hpp"
#include "solver/decomposition/clustering.hpp"
#include "solver/decomposition/joint_poses.hpp"

namespace bw {
namespace {

/// Whether most points fit far better than the mean: the sign of a bone that is missing in one place and
/// idle in another, as on a character. Cloth's error is everywhere.
bool error_is_local(const Alternation& alternation) {
    std::vector<float> errors = alternation.gaps().error;
    return percentile(errors, 50) < 0.25 * alternation.error();
}

Alternation find_bones(const Level& level, const Samples& samples, const SolveOptions& options,
                       const Schedule& schedule, const Progress& progress) {
    const size_t bones = level.given.bones() + options.bones;
    const auto initialize = [&](size_t index) {
        const double each = 0.7 / double(schedule.cluster_ratios.size());
        const Progress part = progress.part(each * double(index), each * double(index + 1));
        level.fit->set_offsets(std::vector<Vec3f>(level.size()));
        const Clustering clusters =
            cluster(level, samples.coarse_features, samples.coarse_shells, std::max(options.bones, 1U),
                    schedule.cluster_ratios[index], part.part(0, 0.3));
        Alternation alternation(level, options, schedule, clusters.bones, clusters.error);
        if (options.bones == 0) { // the given bones take over the one cluster
            prune_bones(alternation, 1);
            alternation.solve_weights();
        }
        converge(alternation, bones, schedule, part.part(0.3, 1));
        return alternation;
    };

    Alternation alternation = initialize(0);
    for (size_t index = 1; index < schedule.cluster_ratios.size() && !alternation.exact(); ++index) {
        const Snapshot best(alternation);
        alternation = initialize(index);
        if (best.error() <= alternation.error()) alternation = best.restore();
    }

    // Clusters know nothing of a rig, so some of them only repeat its bones.
    const int relocations = level.given.bones() > 0       ? 2 * schedule.relocations
                            : error_is_local(alternation) ? schedule.relocations
                                                          : schedule.other_relocations;
    for (int i = 0; i < relocations && !alternation.exact(); ++i) {
        progress.report(0.7 + 0.3 * i / relocations);
        if (!relocate_bones(alternation, bones, progress)) break;
    }
    return alternation;
}

/// Whether the frames that a coarse solve saw are representative of the others. They do not where each frame is a shape
/// of its own, or where something happens briefly.
bool representative(std::span<const uint32_t> seen, std::span<const float> errors, double negligible) {
    constexpr double mean_tolerance = 2, worst_tolerance = 4;
    double seen_sum = 0, seen_worst = 0;
    for (const uint32_t frame : seen) {
        seen_sum += errors[frame];
        seen_worst = std::max<double>(seen_worst, errors[frame]);
    }
    const double mean = std::accumulate(errors.begin(), errors.end(), 0.0) / double(errors.size());
    return mean <= mean_tolerance * seen_sum / double(seen.size()) + negligible &&
           std::ranges::max(errors) <= worst_tolerance * seen_worst + 16 * negligible;
}

/// Frames for a second coarse solve: most are spread evenly, and the rest are those that fit worst.
std::vector<uint32_t> more_frames(std::span<const float> errors, size_t count) {
    std::vector<uint32_t> frames = spread_frames(errors.size(), count * 3 / 4);
    for (const uint32_t frame : ranked(errors.size(), [&](uint32_t f) { return -errors[f]; }))
        if (frames.size() < count && std::ranges::find(frames, frame) == frames.end()) frames.push_back(frame);
    std::ranges::sort(frames);
    return frames;
}

} // namespace

void converge(Alternation& alternation, size_t bones, const Schedule& schedule, const Progress& progress) {
    constexpr int stride = 3; // rounds between looks at the error, which momentum makes uneven
    for (int done = 0; done < schedule.most_rounds && !alternation.exact(); done += stride) {
        progress.report(double(done) / std::min(schedule.most_rounds, done + schedule.least_rounds));
        const float before = alternation.error();
        alternate(alternation, std::min(stride, schedule.most_rounds - done), progress);
        if (done == 0) alternation.set_bones(alternation.bones());
        reuse_idle_bones(alternation, bones);
        if (done + stride >= schedule.least_rounds && alternation.error() > (1 - schedule.least_gain) * before) return;
    }
}

std::vector<float> pose_every_frame(LevelFit& coarse, const Surface& surface, const Motion& motion,
                                    const Machine& machine) {
    constexpr int steps_from_rigid = 3;
    const size_t frames = motion.frames.size();
    if (coarse.level->frames == frames) return {};
    const Level level(coarse.level->sample, surface, motion, spread_frames(frames, frames), machine);
    Alternation alternation = coarse.alternation;
    alternation.move_to(level);
    level.fit->set_skin(coarse.level->fit->skin());
    level.fit->set_offsets(coarse.level->fit->offsets());
    Poses poses = coarse.level->fit->poses().at_rest(frames);
    std::ranges::copy(level.given.transforms, poses.transforms.begin());
    level.fit->set_poses(poses);
    fit_rigid_and_joints(level, alternation.error());
    std::vector<float> errors;
    for (int step = 0; step < steps_from_rigid; ++step) errors = alternation.solve_poses(false);
    match_neighbouring_frames(level, alternation.pose_step());
    coarse.poses = level.fit->poses();
    return errors;
}

LevelFit solve_coarse(const Samples& samples, const Motion& motion, const SolveOptions& options,
                      const Schedule& schedule, const Machine& machine, const Progress& progress) {
    const auto solve_on = [&](std::span<const uint32_t> frames, const Progress& part) {
        auto level = std::make_unique<Level>(samples.coarse, samples.surface, motion, frames, machine);
        const Alternation alternation = find_bones(*level, samples, options, schedule, part);
        return LevelFit{std::move(level), alternation, {}};
    };

    const std::vector<uint32_t> few = spread_frames(motion.frames.size(), schedule.coarse_frames);
    LevelFit coarse = solve_on(few, progress.part(0, 0.7));
    const std::vector<float> errors = pose_every_frame(coarse, samples.surface, motion, machine);
    if (errors.empty() || representative(few, errors, double(motion.exact_error) * double(motion.rest.size())))
        return coarse;

    coarse.level.reset();
    coarse = solve_on(more_frames(errors, schedule.most_coarse_frames), progress.part(0.7, 1));
    pose_every_frame(coarse, samples.surface, motion, machine);
    return coarse;
}

} // namespace bw
