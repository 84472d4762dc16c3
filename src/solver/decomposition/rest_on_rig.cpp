#include "solver/decomposition/rest_on_rig.hpp"

#include "core/statistics.hpp"
#include "cpu/upsampling.hpp"
#include "geometry/edge_stretch.hpp"
#include "solver/decomposition/drape.hpp"

namespace bw {
namespace {

constexpr size_t most_calm_frames = 12;

/// A frame's weight falls by a factor of e as its cloth lies this much higher, as a fraction of the cloth's length.
constexpr float calm_tolerance = 0.04F;

/// The sample on one frame, with the rig's pose taken out.
struct UnposedFrame {
    uint32_t frame; ///< of the motion
    std::vector<Vec3f> shape;
    float weight = 0;
};

/// From a frame to the rig's rest pose, for a region with these weights.
Affine<float> unposing(std::span<const Influence> influences, const Poses& poses, size_t frame) {
    const Affine<float> pose = blend(influences, poses, frame), &heaviest = poses[influences[0].bone][frame];
    const bool bones_cancel = std::abs(determinant(pose.linear)) < 0.1F * std::abs(determinant(heaviest.linear));
    return inverse(bones_cancel ? heaviest : pose);
}

std::vector<UnposedFrame> unposed_frames(const SampleMotion& moving, const Skin& skin, const Poses& poses,
                                         Threads& threads) {
    std::vector<UnposedFrame> frames(moving.frames.size());
    threads.each(frames.size(), 4, [&](size_t i) {
        frames[i] = {moving.frames[i], moving.positions[i]};
        for (size_t region = 0; region < skin.size(); ++region)
            frames[i].shape[region] = unposing(skin[region], poses, frames[i].frame) * frames[i].shape[region];
    });
    return frames;
}

float length_of_edges(const Lists& neighbours, std::span<const Vec3f> shape) {
    float sum = 0;
    for (size_t region = 0; region < shape.size(); ++region)
        for (const uint32_t other : neighbours[region]) sum += length(shape[other] - shape[region]);
    return sum;
}

/// Leaves out the frames on which the mesh is collapsed or has blown up.
void drop_degenerate(std::vector<UnposedFrame>& frames, const Lists& neighbours) {
    const auto size_of = [&](const UnposedFrame& frame) { return length_of_edges(neighbours, frame.shape); };
    std::vector<float> sizes(frames.size());
    std::ranges::transform(frames, sizes.begin(), size_of);
    std::ranges::sort(sizes);
    const float usual = sizes[sizes.size() * 3 / 4];
    std::erase_if(frames, [&](const UnposedFrame& frame) {
        const float size = size_of(frame);
        return size < 0.8F * usual || size > 1.25F * usual;
    });
}

/// The mean over the regions, of which each counts by its distance from where the cloth is held.
template <class Value> float loose_mean(const Attachment& attachment, const Value& value) {
    double sum = 0, total = 0;
    for (size_t region = 0; region < attachment.distance.size(); ++region) {
        sum += attachment.distance[region] * value(region);
        total += attachment.distance[region];
    }
    return float(ratio(sum, total));
}

/// The frames that are nearest to being at ease, the nearest first, with weights that sum to one. Cloth that is kicked,
/// or trails, or hangs from a body that leans, lies higher once the pose is taken out.
std::vector<UnposedFrame> calm_frames(std::vector<UnposedFrame> frames, const Attachment& attachment, const Vec3f& up) {
    const float tolerance = calm_tolerance * std::ranges::max(attachment.distance);
    std::vector<float> heights;
    heights.reserve(frames.size());
    for (const UnposedFrame& frame : frames)
        heights.push_back(loose_mean(attachment, [&](size_t region) { return dot(frame.shape[region], up); }));
    std::vector<uint32_t> order = ranked(frames.size(), [&](uint32_t i) { return heights[i]; });
    const float lowest = heights[order[0]];
    std::erase_if(order, [&](uint32_t i) { return heights[i] > lowest + 2 * tolerance; });

    std::vector<UnposedFrame> calm;
    float sum = 0;
    for (const uint32_t i : spread_frames(order.size(), most_calm_frames)) {
        calm.push_back(std::move(frames[order[i]]));
        sum += calm.back().weight = std::exp(-ratio(heights[order[i]] - lowest, tolerance));
    }
    for (UnposedFrame& frame : calm) frame.weight /= sum;
    return calm;
}

std::vector<Vec3f> mean_shape(std::span<const UnposedFrame> frames) {
    std::vector<Vec3f> mean(frames[0].shape.size());
    for (const UnposedFrame& frame : frames)
        for (size_t region = 0; region < mean.size(); ++region) mean[region] += frame.shape[region] * frame.weight;
    return mean;
}

/// Each region's edges as a mean over the frames, with its turning taken out. A mean of positions would shrink them.
std::vector<Vec3f> mean_edges(std::span<const UnposedFrame> frames, const Lists& neighbours, Threads& threads) {
    std::vector<Vec3f> edges(neighbours.items.size());
    std::vector<float> lengths(edges.size());
    threads.each(neighbours.size(), 64, [&](size_t region) {
        const uint32_t first = neighbours.starts[region], end = neighbours.starts[region + 1];
        for (const UnposedFrame& frame : frames) {
            const Mat3<float> rotation = rotation_between(frame.shape, frames[0].shape, region, neighbours);
            for (uint32_t i = first; i < end; ++i) {
                const Vec3f edge = frame.shape[neighbours.items[i]] - frame.shape[region];
                edges[i] += rotation * edge * frame.weight;
                lengths[i] += length(edge) * frame.weight;
            }
        }
        for (uint32_t i = first; i < end; ++i) edges[i] = normalized(edges[i]) * lengths[i];
    });
    return edges;
}

/// How steeply the cloth goes down from where it is held, on the frame where it does so most: 1 for a curtain, and 0
/// for a belly or a brim, which hold their own shape.
float steepness(std::span<const UnposedFrame> frames, const Attachment& attachment, const Vec3f& up) {
    float steepest = 0;
    for (const UnposedFrame& frame : frames) {
        const std::vector<Vec3f>& positions = frame.shape;
        float drop = 0, way = 0;
        for (size_t region = 0; region < positions.size(); ++region) {
            for (const uint32_t other : attachment.neighbours[region]) {
                const float further = attachment.distance[other] - attachment.distance[region];
                drop += further * dot(positions[region] - positions[other], up);
                way += further * further;
            }
        }
        steepest = larger(steepest, ratio(drop, way));
    }
    return steepest;
}

/// How far the mean of the calm frames may be from hanging at ease: how much the body leans on them, plus how far the
/// cloth swings on all frames, both in radians.
float lean_and_swing(std::span<const UnposedFrame> all, std::span<const UnposedFrame> calm, const Drape& drape,
                     const Poses& poses) {
    const Attachment& attachment = drape.attachment;
    const Vec3f up = as<float>(drape.up);
    const float lean = loose_mean(attachment, [&](size_t region) {
        Vec3f unposed_up = Vec3f::zero();
        for (const UnposedFrame& frame : calm)
            unposed_up += normalized(unposing(attachment.skin[region], poses, frame.frame).linear * up) * frame.weight;
        return length(unposed_up - up);
    });
    const float swing = loose_mean(attachment, [&](size_t region) {
        float sum = 0;
        for (const UnposedFrame& frame : all) sum += length(frame.shape[region] - drape.held_at[region]);
        return sum / float(all.size());
    });
    return lean + ratio(swing, std::ranges::max(attachment.distance));
}

/// From 0 to 1. The frames know the cloth's stiffness and a drape does not, so where they are at ease they are left
/// alone.
float gravity_needed(std::span<const UnposedFrame> all, std::span<const UnposedFrame> calm, const Drape& drape,
                     const Poses& poses) {
    constexpr float negligible = 0.1F;
    const auto ramp = [](float value, float from, float to) {
        return std::clamp((value - from) / (to - from), 0.0F, 1.0F);
    };
    const float gravity = ramp(steepness(all, drape.attachment, as<float>(drape.up)), 0.35F, 0.5F) *
                          ramp(lean_and_swing(all, calm, drape, poses), 0.1F, 0.35F);
    return gravity > negligible ? gravity : 0;
}

/// The trunk and the legs. On the frame, each is unposed as the cloth that is nearest to it is.
std::vector<Obstacle> obstacles_of(const RigBody& body, const UnposedFrame& start, const Skin& skin,
                                   const Poses& poses) {
    const std::vector<Capsule> posed = body.posed(start.frame);
    std::vector<Affine<double>> to_rest, to_frame;
    for (size_t region = 0; region < skin.size(); ++region) {
        to_rest.push_back(as<double>(unposing(skin[region], poses, start.frame)));
        to_frame.push_back(inverse(to_rest.back()));
    }
    std::vector<Obstacle> obstacles;
    for (size_t part = 0; part < posed.size(); ++part) {
        if (body.parts[part].is_limb) continue;
        const uint32_t nearest = std::ranges::min(first_indices(skin.size()), {}, [&](uint32_t region) {
            return locate(posed[part], to_frame[region] * as<double>(start.shape[region])).height;
        });
        obstacles.push_back({transformed(posed[part], to_rest[nearest]), body.parts[part].at_rest});
    }
    return obstacles;
}

/// The ground that the character stands on, unless the cloth already lies lower.
double floor_under(const RigBody& body, std::span<const Vec3f> shape) {
    double floor = INFINITY;
    for (const Vec3f& position : shape) floor = smaller(floor, dot(as<double>(position), body.up));
    for (const RigBody::Part& part : body.parts)
        for (size_t end = 0; end < 2; ++end)
            floor = smaller(floor, dot(part.at_rest.ends[end], body.up) - part.at_rest.radii[end]);
    return floor;
}

/// Each point's weights on the regions around it.
Skin skin_on_regions(const Motion& motion, const Samples& samples, Threads& threads) {
    const size_t regions = samples.coarse.size();
    std::vector<Vec3f> rest, sample_rest;
    for (const uint32_t vertex : samples.surface.vertex_of_point) rest.push_back(motion.rest[vertex]);
    for (const uint32_t point : samples.coarse.points) sample_rest.push_back(rest[point]);
    const Skin as_bones = Skin::rigid(first_indices(regions));
    const std::vector<Vec3f> no_offsets(regions);
    return cpu::upsample({samples.coarse.neighbours, sample_rest, as_bones, no_offsets, regions},
                         samples.coarse.region_of_point, rest, threads)
        .skin;
}

/// Each region's transform from a frame to `shape`.
Poses region_poses(const UnposedFrame& from, std::span<const Vec3f> shape, const Attachment& attachment,
                   const Poses& given, Threads& threads) {
    Poses poses(shape.size(), 1);
    threads.each(shape.size(), 128, [&](size_t region) {
        const Mat3<float> turn = rotation_between(from.shape, shape, region, attachment.neighbours);
        poses[region][0] = Affine<float>{turn, shape[region] - turn * from.shape[region]} *
                           unposing(attachment.skin[region], given, from.frame);
    });
    return poses;
}

/// Carries the whole surface along with the sample, from each frame to `shape`, and takes the mean. That smooths
/// wrinkles out and shortens their edges, so those are then given back their mean lengths.
std::vector<Vec3f> surface_over(std::span<const Vec3f> shape, std::span<const UnposedFrame> frames,
                                const Motion& motion, const Samples& samples, const Attachment& attachment,
                                Threads& threads) {
    const Surface& surface = samples.surface;
    const Lists& neighbours = surface.neighbours;
    const Skin skin = skin_on_regions(motion, samples, threads);
    std::vector<Vec3f> rest(surface.size());
    std::vector<float> lengths(neighbours.items.size());
    const auto add_frame = [&](const UnposedFrame& from, const Vec3f* positions) {
        const Poses poses = region_poses(from, shape, attachment, motion.given, threads);
        const auto at = [&](size_t point) {
            return motion.space.place(positions[surface.vertex_of_point[point]], from.frame);
        };
        threads.each(rest.size(), 1024, [&](size_t point) {
            const Affine<float> pose = blend(skin[point], poses, 0);
            rest[point] += pose * at(point) * from.weight;
            for (uint32_t i = neighbours.starts[point]; i < neighbours.starts[point + 1]; ++i)
                lengths[i] += length(pose.linear * (at(neighbours.items[i]) - at(point))) * from.weight;
        });
    };

    const std::vector<uint32_t> order = ranked(frames.size(), [&](uint32_t i) { return frames[i].frame; });
    std::vector<uint32_t> numbers;
    numbers.reserve(order.size());
    for (const uint32_t i : order) numbers.push_back(frames[i].frame);
    motion.frames.subset(numbers).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i)
            add_frame(frames[order[group.first + i]], group.positions[i]);
    });
    restore_lengths(neighbours, lengths, rest, threads);
    return rest;
}

} // namespace

std::vector<Vec3f> rest_on_rig(const Motion& motion, const Samples& samples, const SampleMotion& moving,
                               const Attachment& attachment, const RigBody& body, Threads& threads) {
    std::vector<UnposedFrame> all = unposed_frames(moving, attachment.skin, motion.given, threads);
    drop_degenerate(all, attachment.neighbours);
    const std::vector<UnposedFrame> calm = calm_frames(all, attachment, as<float>(body.up));
    const Drape drape{attachment, mean_edges(calm, attachment.neighbours, threads), mean_shape(calm), body.up};
    const float gravity = gravity_needed(all, calm, drape, motion.given);
    const std::vector<Vec3f>& start = calm[0].shape;
    const std::vector<Vec3f> shape =
        gravity > 0 ? settled(drape, start, obstacles_of(body, calm[0], attachment.skin, motion.given),
                              floor_under(body, start), gravity, threads)
                    : relaxed(drape, drape.held_at, threads);
    return surface_over(shape, calm, motion, samples, attachment, threads);
}

} // namespace bw
