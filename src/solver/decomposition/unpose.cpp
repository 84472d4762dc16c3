#include "solver/decomposition/unpose.hpp"

#include <numeric>

#include "solver/decomposition/upsampling.hpp"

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

/// Each point on its own, fitted with the rig's bones alone.
struct RigFit {
    Skin skin;
    std::vector<Vec3f> rest;
    std::vector<float> worst; ///< squared gap
};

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
/// out.
void solve_unsmoothed(Fit& fit, WeightStep step) {
    constexpr int rounds = 24, rounds_for_all = 2;
    constexpr float too_far = 20 * pin_gap, near_enough = pin_gap / 20;
    for (int round = 1; round <= rounds; ++round, step.first_trial += 3) {
        std::vector<uint8_t> done;
        for (const float worst : fit.solve_weights(step).worst)
            done.push_back(uint8_t(worst > too_far * too_far || worst < near_enough * near_enough));
        if (round < rounds_for_all) continue;
        if (std::ranges::count(done, 0) == 0) break;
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
        full_fit->set_locked(std::vector<uint8_t>(points.size(), 1));
        const std::vector<float>& worst = full_fit->solve_weights(step).worst;
        rig_fit.worst.insert(rig_fit.worst.end(), worst.begin(), worst.end());
        rig_fit.skin.slots.insert(rig_fit.skin.slots.end(), sampled_fit->skin().slots.begin(),
                                  sampled_fit->skin().slots.end());
        for (size_t i = 0; i < points.size(); ++i) rig_fit.rest.push_back(points.rest[i] + sampled_fit->offsets()[i]);
    }
    return rig_fit;
}

/// The rig's weights for each region, evened out so widely that taking the pose out does not tear the garment.
/// A region with pinned points keeps theirs.
Skin smooth_weights(const Sample& sample, const RigFit& rig_fit, const Pins& pins, size_t bones) {
    constexpr size_t width = 8;
    std::vector<uint8_t> held(sample.size());
    Skin skin(sample.size(), width);
    for (size_t region = 0; region < sample.size(); ++region)
        skin[region][0] = {rig_fit.skin[sample.points[region]][0].bone, 1};
    for (size_t i = 0; i < pins.points.size(); ++i) {
        const uint32_t region = sample.region_of_point[pins.points[i]];
        held[region] = 1;
        std::copy_n(pins.skin[i].begin(), std::min(width, pins.skin.width), skin[region].begin());
    }

    WeightTally tally(bones);
    for (size_t pass = 0; pass < std::min<size_t>(sample.size() / 24, 200); ++pass) {
        for (size_t region = 0; region < sample.size(); ++region) {
            if (held[region] != 0) continue;
            tally.add(skin[region], 1);
            for (const uint32_t other : sample.neighbours[region]) tally.add(skin[other], 1);
            tally.take_into(skin[region]);
        }
    }
    return skin;
}

/// The sum of the distances between a sample's neighbouring points.
float length_of_edges(const Sample& sample, const Surface& surface, std::span<const Vec3f> positions) {
    const auto at = [&](size_t region) { return positions[surface.vertex_of_point[sample.points[region]]]; };
    float sum = 0;
    for (size_t region = 0; region < sample.size(); ++region)
        for (const uint32_t other : sample.neighbours[region]) sum += length(at(other) - at(region));
    return sum;
}

/// The sampled frame on which the bones that share points differ least, of those on which the mesh is not collapsed.
size_t least_distorted_frame(const Skin& skin, const SampledFrames& sampled, const Samples& samples,
                             std::span<const Vec3f> rest) {
    const float least_length = 0.8F * length_of_edges(samples.coarse, samples.surface, rest);
    std::vector<std::pair<bool, float>> distortions;
    for (size_t frame = 0; frame < sampled.poses.frames; ++frame) {
        float sum = 0;
        for (size_t region = 0; region < skin.size(); ++region)
            sum += std::abs(1 - determinant(blend(skin[region], sampled.poses, frame).linear));
        distortions.emplace_back(
            length_of_edges(samples.coarse, samples.surface, sampled.positions[frame]) < least_length, sum);
    }
    return size_t(std::ranges::min_element(distortions) - distortions.begin());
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

std::vector<Vec3f> rest_on_rig(const Motion& motion, const Samples& samples, const SampledFrames& sampled,
                               const RigFit& rig_fit, const Pins& pins, Threads& threads) {
    const Surface& surface = samples.surface;
    const size_t bones = sampled.poses.bones();
    std::vector<uint32_t> all(surface.size());
    std::iota(all.begin(), all.end(), 0U);
    std::vector<Vec3f> rest, sample_rest;
    for (const uint32_t vertex : surface.vertex_of_point) rest.push_back(motion.rest[vertex]);
    for (const uint32_t point : samples.coarse.points) sample_rest.push_back(rest[point]);

    const PointSkin coarse{smooth_weights(samples.coarse, rig_fit, pins, bones),
                           std::vector<Vec3f>(sample_rest.size())};
    const Skin skin =
        upsample({samples.coarse, sample_rest, coarse.skin, coarse.offsets, bones}, all, rest, threads).skin;
    const size_t frame = least_distorted_frame(coarse.skin, sampled, samples, motion.rest);
    threads.each(rest.size(), 1024, [&](size_t point) {
        Affine<float> pose = blend(skin[point], sampled.poses, frame);
        if (std::abs(determinant(pose.linear)) < 0.1F)
            pose = sampled.poses[skin[point][0].bone][frame]; // bones that cancel
        rest[point] = inverse(pose) * sampled.positions[frame][surface.vertex_of_point[point]];
    });
    place_pins(rest, surface, rig_fit, pins, threads);
    return rest;
}

} // namespace

Pins unpose(Motion& motion, const Samples& samples, std::span<const uint8_t> pinned, const SolveOptions& options,
            size_t batch_points, const Machine& machine, const Progress& progress) {
    const Surface& surface = samples.surface;
    const SampledFrames sampled = sample_frames(motion);
    const RigFit rig_fit = fit_to_rig(motion, surface, sampled, options, batch_points, machine, progress);

    Pins pins{{}, Skin(0, options.influences)};
    for (uint32_t point = 0; point < surface.size(); ++point) {
        if (pinned[point] == 0 && rig_fit.worst[point] > pin_gap * pin_gap + motion.exact_error) continue;
        pins.points.push_back(point);
        pins.skin.slots.insert(pins.skin.slots.end(), rig_fit.skin[point].begin(), rig_fit.skin[point].end());
    }
    if (options.rest != RestMode::keep) {
        const std::vector<Vec3f> rest = rest_on_rig(motion, samples, sampled, rig_fit, pins, machine.threads);
        for (size_t vertex = 0; vertex < motion.rest.size(); ++vertex)
            motion.rest[vertex] = rest[surface.point_of_vertex[vertex]];
    }
    return pins;
}

} // namespace bw
