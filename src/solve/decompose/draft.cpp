#include "solve/decompose/draft.hpp"

#include "solve/decompose/clusters.hpp"
#include "solve/decompose/roster.hpp"
#include "solve/statistics.hpp"

namespace bw {
namespace {

/// All that is needed to come back to a state of the solve.
class Snapshot {
public:
    explicit Snapshot(const Refiner& refiner)
        : refiner_(refiner), skin_(fit().skin()), offsets_(fit().offsets()), poses_(fit().poses()) {}

    [[nodiscard]] float error() const { return refiner_.error(); }

    [[nodiscard]] Refiner restore() const {
        fit().set_skin(skin_);
        fit().set_offsets(offsets_);
        fit().set_poses(poses_);
        return refiner_;
    }

private:
    [[nodiscard]] Fit& fit() const { return *refiner_.level().fit; }

    Refiner refiner_;
    Skin skin_;
    std::vector<Vec3f> offsets_;
    Poses poses_;
};

/// Whether most points fit far better than the mean: the sign of a bone that is missing in one place and
/// idle in another, as on a character. Cloth's error is everywhere.
bool error_is_local(const Refiner& refiner) {
    std::vector<float> errors = refiner.gaps().error;
    return percentile(errors, 50) < 0.25 * refiner.error();
}

/// Adds bones where the error is, and then removes as many of the least missed. Undoes that, and returns false,
/// if it gained nothing.
bool exchange_bones(Refiner& refiner, size_t bones, const Progress& progress) {
    constexpr int settling_rounds = 4;
    const Snapshot before(refiner);
    if (seed_bones(refiner, (bones - refiner.level().given.bones()) / 6 + 1) == 0) return false;
    refiner.solve_weights();
    alternate(refiner, settling_rounds, progress);
    while (refiner.bones() > bones) {
        prune_bones(refiner, refiner.bones() - bones);
        refiner.solve_weights();
        alternate(refiner, 1, progress);
    }
    alternate(refiner, settling_rounds, progress);
    if (refiner.error() < before.error()) return true;
    refiner = before.restore();
    return false;
}

Refiner find_bones(const Level& level, const Samples& samples, const SolveOptions& options, const Schedule& schedule,
                   const Progress& progress) {
    const size_t bones = level.given.bones() + options.bones;
    const auto start = [&](size_t index) {
        const double each = 0.7 / double(schedule.starts.size());
        const Progress part = progress.part(each * double(index), each * double(index + 1));
        level.fit->set_offsets(std::vector<Vec3f>(level.size()));
        const Clustering clusters = cluster(level, samples.draft_sketches, samples.draft_shells, options.bones,
                                            schedule.starts[index], part.part(0, 0.3));
        Refiner refiner(level, options, schedule, clusters.bones, clusters.error);
        converge(refiner, bones, schedule, part.part(0.3, 1));
        return refiner;
    };

    Refiner refiner = start(0);
    for (size_t index = 1; index < schedule.starts.size() && !refiner.exact(); ++index) {
        const Snapshot best(refiner);
        refiner = start(index);
        if (best.error() <= refiner.error()) refiner = best.restore();
    }

    // Clusters know nothing of a rig, so some of them only repeat its bones.
    const int exchanges = level.given.bones() > 0   ? 2 * schedule.exchanges
                          : error_is_local(refiner) ? schedule.exchanges
                                                    : schedule.blind_exchanges;
    for (int i = 0; i < exchanges && !refiner.exact(); ++i) {
        progress.report(0.7 + 0.3 * i / exchanges);
        if (!exchange_bones(refiner, bones, progress)) break;
    }
    return refiner;
}

/// Whether the frames that a draft saw stand for the others. They do not where each frame is a shape of its
/// own, or where something happens briefly.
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

/// Mostly spread evenly, with those that fit worst.
std::vector<uint32_t> more_frames(std::span<const float> errors, size_t count) {
    std::vector<uint32_t> frames = spread_frames(errors.size(), count * 3 / 4);
    for (const uint32_t frame : ranked(errors.size(), [&](uint32_t f) { return -errors[f]; }))
        if (frames.size() < count && std::ranges::find(frames, frame) == frames.end()) frames.push_back(frame);
    std::ranges::sort(frames);
    return frames;
}

} // namespace

void converge(Refiner& refiner, size_t bones, const Schedule& schedule, const Progress& progress) {
    constexpr int stride = 3; // rounds between looks at the error, which momentum makes uneven
    for (int done = 0; done < schedule.most_rounds && !refiner.exact(); done += stride) {
        progress.report(double(done) / std::min(schedule.most_rounds, done + schedule.least_rounds));
        const float before = refiner.error();
        alternate(refiner, std::min(stride, schedule.most_rounds - done), progress);
        if (done == 0) refiner.set_bones(refiner.bones());
        reuse_idle_bones(refiner, bones);
        if (done + stride >= schedule.least_rounds && refiner.error() > (1 - schedule.least_gain) * before) return;
    }
}

std::vector<float> pose_every_frame(Draft& draft, const Surface& surface, const Motion& motion,
                                    const Machine& machine) {
    constexpr int steps_from_rigid = 3;
    const size_t frames = motion.frames.size();
    if (draft.level->frames == frames) return {};
    const Level level(draft.level->sample, surface, motion, spread_frames(frames, frames), machine);
    Refiner refiner = draft.refiner;
    refiner.move_to(level);
    level.fit->set_skin(draft.level->fit->skin());
    level.fit->set_offsets(draft.level->fit->offsets());
    Poses poses = level.given;
    poses.add(refiner.bones() - poses.bones());
    level.fit->set_poses(poses);
    level.fit->fit_rigid(refiner.error());
    std::vector<float> errors;
    for (int step = 0; step < steps_from_rigid; ++step) errors = refiner.solve_poses(false);
    draft.poses = level.fit->poses();
    return errors;
}

Draft solve_draft(const Samples& samples, const Motion& motion, const SolveOptions& options, const Schedule& schedule,
                  const Machine& machine, const Progress& progress) {
    const auto draft_on = [&](std::span<const uint32_t> frames, const Progress& part) {
        auto level = std::make_unique<Level>(samples.draft, samples.surface, motion, frames, machine);
        const Refiner refiner = find_bones(*level, samples, options, schedule, part);
        return Draft{std::move(level), refiner, {}};
    };

    const std::vector<uint32_t> few = spread_frames(motion.frames.size(), schedule.draft_frames);
    Draft draft = draft_on(few, progress.part(0, 0.7));
    const std::vector<float> errors = pose_every_frame(draft, samples.surface, motion, machine);
    if (errors.empty() || representative(few, errors, double(motion.exact_error) * double(motion.rest.size())))
        return draft;

    draft.level.reset();
    draft = draft_on(more_frames(errors, schedule.most_draft_frames), progress.part(0.7, 1));
    pose_every_frame(draft, samples.surface, motion, machine);
    return draft;
}

} // namespace bw
