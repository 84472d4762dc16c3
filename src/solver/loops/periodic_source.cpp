#include "solver/loops/periodic_source.hpp"

#include "core/bounds.hpp"
#include "geometry/edge_ranges.hpp"

namespace bw {
namespace {

/// Of each vertex, as `LoopBlend` defines them, in the first given bone's space.
struct Seam {
    std::vector<Vec3f> jumps, kinks;
};

/// A clip's first three frames and its last three.
class ClipEnds {
public:
    ClipEnds(const Frames& clip, std::span<const float> times, const LoopTiming& timing, const GivenBones& given) {
        const auto last = uint32_t(clip.size() - 1);
        const std::array frames{0U, 1U, 2U, last - 2, last - 1, last};
        for (size_t i = 0; i < frames.size(); ++i) { // one at a time, since a short clip has a frame among both
            clip.subset({&frames[i], 1}).for_each_group([&](const FrameGroup& group) {
                positions_[i].assign(group.positions[0], group.positions[0] + clip.vertices());
            });
            for (const Affine<double>& bone : given(times[frames[i]])) into_bones_[i].push_back(inverse(bone));
            if (into_bones_[i].empty()) into_bones_[i].push_back(Affine<double>::identity());
        }
        const ParabolaWeights start({times[0], times[1], times[2]}, 0),
            end({times[last - 2], times[last - 1], times[last]}, timing.end);
        for (size_t i = 0; i < 3; ++i) {
            of_jump_[i] = start.value[i];
            of_kink_[i] = start.velocity[i];
            of_jump_[3 + i] = -end.value[i];
            of_kink_[3 + i] = -end.velocity[i];
            of_first_change_[i] = start.velocity_change[i];
            of_last_change_[3 + i] = end.velocity_change[i];
        }
    }

    [[nodiscard]] Seam seam(const LoopBlend& blend) const {
        constexpr double pinned_slip = 1e-4; // of the mesh's size
        const double least_slip = pinned_slip * checked_box(positions_[0], "frame 0").diagonal();
        Seam seam{std::vector<Vec3f>(positions_[0].size()), std::vector<Vec3f>(positions_[0].size())};
        double kinks = 0, usual = 0;
        for (size_t vertex = 0; vertex < seam.jumps.size(); ++vertex) {
            if (follows_a_bone(vertex, least_slip)) continue;
            seam.jumps[vertex] = weighted(vertex, of_jump_);
            seam.kinks[vertex] = weighted(vertex, of_kink_);
            kinks += length(seam.kinks[vertex]);
            usual += (length(weighted(vertex, of_first_change_)) + length(weighted(vertex, of_last_change_))) / 2;
        }
        for (Vec3f& kink : seam.kinks) kink = kink * float(blend.real_part(kinks, usual));
        return seam;
    }

private:
    [[nodiscard]] Vec3d in_bone(size_t vertex, size_t frame, size_t bone) const {
        return into_bones_[frame][bone] * as<double>(positions_[frame][vertex]);
    }

    [[nodiscard]] Vec3f weighted(size_t vertex, const std::array<double, 6>& weights) const {
        Vec3d sum = Vec3d::zero();
        for (size_t frame = 0; frame < weights.size(); ++frame) sum += in_bone(vertex, frame, 0) * weights[frame];
        return as<float>(sum);
    }

    /// Not counting the first, in whose space such a vertex has no seam anyway.
    [[nodiscard]] bool follows_a_bone(size_t vertex, double least_slip) const {
        for (size_t bone = 1; bone < into_bones_[0].size(); ++bone) {
            const double slip = least_slip * length(into_bones_[0][bone].linear.x);
            size_t frame = 1;
            while (frame < positions_.size() && length(in_bone(vertex, frame, bone) - in_bone(vertex, 0, bone)) < slip)
                ++frame;
            if (frame == positions_.size()) return true;
        }
        return false;
    }

    std::array<std::vector<Vec3f>, 6> positions_;
    std::array<std::vector<Affine<double>>, 6> into_bones_;
    std::array<double, 6> of_jump_{}, of_kink_{}, of_first_change_{}, of_last_change_{};
};

/// Compares some edges' lengths in the source with those after the edits.
bool spoils_shape(const Frames& clip, const Lists& faces, std::span<const Frames::Edit> edits) {
    constexpr size_t frames_seen = 6;
    constexpr float rigid_stretch = 1.002F, allowed_if_rigid = 1.01F, allowed_otherwise = 1.6F;
    constexpr double most_spoilt = 0.15; // of the edges
    const auto first_edited =
        size_t(std::ranges::find_if(edits, [](const auto& edit) { return bool(edit); }) - edits.begin());
    std::vector<uint32_t> frames = spread_frames(first_edited, frames_seen);
    for (const uint32_t frame : spread_frames(edits.size() - first_edited, frames_seen))
        frames.push_back(uint32_t(first_edited) + frame);

    std::vector<EdgeRange> before = sample_edges(faces), after = before;
    clip.subset(frames).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            std::vector<Vec3f> positions(group.positions[i], group.positions[i] + clip.vertices());
            widen(before, positions.data());
            if (const Frames::Edit& edit = edits[frames[group.first + i]]) edit(positions.data());
            widen(after, positions.data());
        }
    });
    size_t spoilt = 0;
    for (size_t i = 0; i < before.size(); ++i) {
        const bool is_rigid = before[i].longest <= rigid_stretch * before[i].shortest;
        const float allowed = is_rigid ? allowed_if_rigid : allowed_otherwise;
        spoilt +=
            size_t(after[i].longest > allowed * before[i].longest || allowed * after[i].shortest < before[i].shortest);
    }
    return double(spoilt) >= most_spoilt * double(before.size());
}

} // namespace

std::vector<Frames::Edit> loop_edits(const Frames& clip, const Lists& faces, const LoopTiming& timing,
                                     const GivenBones& given) {
    const double missing_steps = timing.end * timing.source_fps - double(clip.size() - 1);
    if (clip.size() < least_loop_keyframes || missing_steps > most_extrapolated_steps) return {};
    std::vector<float> times(clip.size());
    for (size_t frame = 0; frame < times.size(); ++frame) times[frame] = float(double(frame) / timing.source_fps);

    const LoopBlend blend = timing.blend_for(times);
    const auto seam = std::make_shared<const Seam>(ClipEnds(clip, times, timing, given).seam(blend));
    std::vector<Frames::Edit> edits(clip.size());
    for (size_t frame = 0; frame < edits.size(); ++frame) {
        if (blend.rounding == 0 && times[frame] <= blend.start) continue;
        const std::vector<Affine<double>> bones = given(times[frame]);
        const Mat3<double> axes = bones.empty() ? Mat3<double>::diagonal(1) : bones[0].linear;
        edits[frame] = [seam, of_jump = as<float>(axes * blend.share_of_jump(times[frame])),
                        of_kink = as<float>(axes * blend.share_of_kink(times[frame]))](Vec3f* positions) {
            for (size_t vertex = 0; vertex < seam->jumps.size(); ++vertex)
                positions[vertex] += of_jump * seam->jumps[vertex] + of_kink * seam->kinks[vertex];
        };
    }
    if (spoils_shape(clip, faces, edits)) edits.clear();
    return edits;
}

} // namespace bw
