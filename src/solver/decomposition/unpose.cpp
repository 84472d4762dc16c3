#include "solver/decomposition/unpose.hpp"

#include <numeric>
#include <utility>

#include "solver/decomposition/level.hpp"
#include "solver/decomposition/rest_on_rig.hpp"

namespace bw {
namespace {

/// A point is pinned if the rig's bones keep it this near on every frame, in unit space.
constexpr float pin_gap = 5e-4F;

/// A few of the motion's frames, in unit space and in memory.
struct SampledFrames {
    std::vector<std::vector<Vec3f>> positions;
    Poses poses;
};

SampledFrames sample_frames(const Motion& motion) {
    const std::vector<uint32_t> chosen = spread_frames(motion.frames.size(), unposing_frames);
    FrameSubset subset = subset_of(motion, chosen);
    SampledFrames sampled{{}, std::move(subset.given)};
    subset.frames.for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            std::vector<Vec3f>& frame =
                sampled.positions.emplace_back(group.positions[i], group.positions[i] + motion.rest.size());
            for (Vec3f& position : frame) position = subset.space.place(position, group.first + i);
        }
    });
    return sampled;
}

/// Binds each point to the bone in whose space it moves least, at its mean place there.
void initialize_rigidly(const Points& points, const SampledFrames& sampled, bool move_rest, Fit& fit,
                        Threads& threads) {
    Poses back = sampled.poses;
    for (Affine<float>& pose : back.transforms) pose = inverse(pose);
    std::vector<uint32_t> bones(points.size());
    std::vector<Vec3f> offsets(points.size());
    threads.each(points.size(), 256, [&](size_t i) {
        double least = INFINITY;
        for (uint32_t bone = 0; bone < back.bones(); ++bone) {
            Vec3d sum = Vec3d::zero();
            double squares = 0;
            for (size_t frame = 0; frame < back.frames; ++frame) {
                const Vec3d offset =
                    as<double>(back[bone][frame] * sampled.positions[frame][points.vertices[i]] - points.rest[i]);
                sum += offset;
                squares += squared(offset);
            }
            const Vec3d mean = move_rest ? sum * (1 / double(back.frames)) : Vec3d::zero();
            if (const double spread = squares - dot(sum, mean); spread < least) {
                least = spread;
                bones[i] = bone;
                offsets[i] = as<float>(mean);
            }
        }
    });
    fit.set_skin(Skin::rigid(bones));
    fit.set_offsets(std::move(offsets));
}

/// Alternates between weights and rest position, with nothing to smooth them. Points that will never come near drop
/// out, once they have been offered every bone.
void solve_unsmoothed(Fit& fit, WeightStep step) {
    constexpr int rounds = 24, new_trials = 3;
    const int rounds_for_all = 2 + int(step.trial_bones->size() - 1) / new_trials;
    constexpr float too_far = 20 * pin_gap, near_enough = pin_gap / 20;
    bool all_were_done = false;
    for (int round = 1; round <= rounds; ++round, step.first_trial += new_trials) {
        std::vector<uint8_t> done;
        for (const float worst : fit.solve_weights(step).worst)
            done.push_back(uint8_t(worst > too_far * too_far || worst < near_enough * near_enough));
        if (round < rounds_for_all) continue;
        // A point may come back when its rest position has moved. Waiting for that keeps it independent of its batch.
        const bool all_done = std::ranges::count(done, 0) == 0;
        if (std::exchange(all_were_done, all_done) && all_done) break;
        fit.set_locked(std::move(done));
    }
}

RigFit fit_to_rig(Motion& motion, const Surface& surface, const SampledFrames& sampled, const SolveOptions& options,
                  size_t batch_points, const Machine& machine, const Progress& progress) {
    const Lists trials = every_bone(sampled.poses.bones(), sampled.poses.bones());
    const WeightStep step{.influences = int(options.influences),
                          .least_weight = options.engine.least_weight,
                          .rounding = options.engine.rounding,
                          .least_gain = pin_gap * pin_gap / 100,
                          .trial_bones = &trials,
                          .solve_rest = options.rest != RestMode::keep};
    Frames few = frames_over(sampled.positions);
    const UnitSpace as_they_are{std::vector<Vec3f>(few.size()), {}, 1};

    RigFit rig_fit{Skin(0, options.influences), {}, {}};
    for (size_t begin = 0; begin < surface.size(); begin += batch_points) {
        progress.report(double(begin) / double(surface.size()));
        std::vector<uint32_t> batch(std::min(surface.size() - begin, batch_points));
        std::iota(batch.begin(), batch.end(), uint32_t(begin));
        const Points points = points_of(batch, surface, motion, machine.threads);
        const std::unique_ptr<Fit> sampled_fit = machine.backend.load(points, few, as_they_are);
        sampled_fit->set_poses(sampled.poses);
        initialize_rigidly(points, sampled, step.solve_rest, *sampled_fit, machine.threads);
        solve_unsmoothed(*sampled_fit, step);

        const std::unique_ptr<Fit> full_fit = machine.backend.load(points, motion.frames, motion.space);
        full_fit->set_poses(motion.given);
        full_fit->set_skin(sampled_fit->skin());
        full_fit->set_offsets(sampled_fit->offsets());
        const std::vector<float>& worst = measure_points(*full_fit, step).worst;
        rig_fit.worst.insert(rig_fit.worst.end(), worst.begin(), worst.end());
        rig_fit.skin.slots.insert(rig_fit.skin.slots.end(), sampled_fit->skin().slots.begin(),
                                  sampled_fit->skin().slots.end());
        for (size_t i = 0; i < points.size(); ++i) rig_fit.rest.push_back(points.rest[i] + sampled_fit->offsets()[i]);
    }
    return rig_fit;
}

SampleMotion motion_of_sample(const Motion& motion, const Samples& samples) {
    constexpr size_t frames = 48; // a few of each of many clips, so that a calm one is among them
    SampleMotion moving{spread_frames(motion.frames.size(), frames), {}};
    motion.frames.subset(moving.frames).for_each_group([&](const FrameGroup& group) {
        for (const Vec3f* positions : group.positions) {
            const uint32_t frame = moving.frames[moving.positions.size()];
            std::vector<Vec3f>& taken = moving.positions.emplace_back();
            for (const uint32_t point : samples.coarse.points)
                taken.push_back(motion.space.place(positions[samples.surface.vertex_of_point[point]], frame));
        }
    });
    return moving;
}

/// Pinned points are put exactly where they belong, and their surroundings are moved smoothly along with them.
void place_pins(std::vector<Vec3f>& rest, const Surface& surface, const RigFit& rig_fit, const Pins& pins,
                Threads& threads) {
    constexpr int passes = 16;
    std::vector<Vec3f> moves(rest.size()), smoothed(rest.size());
    for (int pass = 0; pass <= passes && !pins.points.empty(); ++pass) {
        threads.each(rest.size(), 1024, [&](size_t point) {
            Vec3f sum = moves[point];
            for (const uint32_t other : surface.neighbours[point]) sum += moves[other];
            smoothed[point] = sum * (1 / float(surface.neighbours[point].size() + 1));
        });
        for (const uint32_t point : pins.points) smoothed[point] = rig_fit.rest[point] - rest[point];
        moves.swap(smoothed);
    }
    for (size_t point = 0; point < rest.size(); ++point) rest[point] += moves[point];
}

/// The pins, and the regions that are held without any.
Hold hold_on_rig(const Pins& pins, const Attachment& attachment, const Sample& sample) {
    Hold hold = hold_of(pins, sample.region_of_point.size());
    std::vector<uint8_t> has_pin(sample.size());
    for (const uint32_t point : pins.points) has_pin[sample.region_of_point[point]] = 1;
    for (size_t point = 0; point < hold.held.size(); ++point) {
        const uint32_t region = sample.region_of_point[point];
        if (attachment.held[region] == 0 || has_pin[region] != 0) continue;
        hold.held[point] = Held::closely;
        hold.bones[point] = attachment.skin[region][0].bone;
    }
    return hold;
}

} // namespace

Unposed unpose(Motion& motion, const Samples& samples, std::span<const uint8_t> pinned, const RigBody& body,
               const SolveOptions& options, size_t batch_points, const Machine& machine, const Progress& progress) {
    const Surface& surface = samples.surface;
    const RigFit rig_fit = fit_to_rig(motion, surface, sample_frames(motion), options, batch_points, machine, progress);

    Pins pins{{}, Skin(0, options.influences)};
    for (uint32_t point = 0; point < surface.size(); ++point) {
        if (pinned[point] == 0 && rig_fit.worst[point] > pin_gap * pin_gap + motion.exact_error) continue;
        pins.points.push_back(point);
        pins.skin.slots.insert(pins.skin.slots.end(), rig_fit.skin[point].begin(), rig_fit.skin[point].end());
    }

    const SampleMotion moving = motion_of_sample(motion, samples);
    const Attachment attachment = find_attachment(samples.coarse, moving, rig_fit, pins, body, motion.given.bones());
    if (options.rest != RestMode::keep) {
        std::vector<Vec3f> rest = rest_on_rig(motion, samples, moving, attachment, body, machine.threads);
        place_pins(rest, surface, rig_fit, pins, machine.threads);
        for (size_t vertex = 0; vertex < motion.rest.size(); ++vertex)
            motion.rest[vertex] = rest[surface.point_of_vertex[vertex]];
    }
    if (options.bones > 0) motion.untried = attachment.unrelated_bones;
    std::vector<uint32_t> anchors;
    for (const uint32_t point : surface.point_of_vertex)
        anchors.push_back(attachment.skin[samples.coarse.region_of_point[point]][0].bone);
    Hold hold = options.makes_chains() ? hold_on_rig(pins, attachment, samples.coarse) : Hold();
    return {std::move(pins), std::move(anchors), std::move(hold)};
}

} // namespace bw
