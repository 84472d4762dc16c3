#include "evaluate/loop_jumps.hpp"

#include "core/units.hpp"
#include "skeleton/given_loop.hpp"

namespace bw {
namespace {

/// No viewer would see a jump below this fraction of the mesh's size.
constexpr double invisible_jump = 0.01;

/// Plays one clip of a bake on the problem's mesh.
class ClipPlayer {
public:
    ClipPlayer(const BakedModel& baked, const Clip& clip)
        : baked_(baked), clip_(clip), first_(pose_at(baked.model, &clip, 0)) {
        const std::vector<uint8_t> used = used_nodes(baked.model, baked.pairing.meshes);
        below_ = flagged_below(baked.model, used);
        bone_count_ = size_t(std::ranges::count(used, 1));
        const PosedMesh posed(baked.model, baked.pairing.meshes.front(), first_);
        for (size_t vertex = 0; vertex < posed.size(); ++vertex)
            invisible_distance_ =
                larger(invisible_distance_, invisible_jump * length(posed[vertex].position - posed[0].position));
    }

    [[nodiscard]] double invisible_distance() const { return invisible_distance_; }

    /// The farthest that a vertex lies from its place on the first frame, at that time. The bones that carry all of
    /// them are held still, so that root motion does not count.
    [[nodiscard]] double distance_from_first_frame(double seconds) const {
        ModelPose later = pose_at(baked_.model, &clip_, seconds);
        for (size_t node = 0; node < below_.size(); ++node)
            if (below_[node] == bone_count_) later.local[node] = first_.local[node];
        update_world(baked_.model, later);

        double farthest = 0;
        for (const uint32_t mesh : baked_.pairing.meshes) {
            const PosedMesh from(baked_.model, mesh, first_), to(baked_.model, mesh, later);
            for (size_t vertex = 0; vertex < from.size(); ++vertex)
                farthest = larger(farthest, squared(to[vertex].position - from[vertex].position));
        }
        return std::sqrt(farthest);
    }

private:
    const BakedModel& baked_;
    const Clip& clip_;
    ModelPose first_;
    std::vector<size_t> below_; ///< for each node, how many of the mesh's bones it is or has below it
    size_t bone_count_ = 0;
    double invisible_distance_ = 0;
};

/// The clips that jump, for one note.
struct Jumps {
    std::string worst_clip;
    long worst_mm = 0;
    size_t count = 0;

    void add(const std::string& clip, double jump) {
        ++count;
        if (const long mm = std::lround(jump * mm_per_unit); count == 1 || mm > worst_mm) {
            worst_clip = clip;
            worst_mm = mm;
        }
    }

    [[nodiscard]] Message others() const {
        return count > 1 ? phrase(" So will {others} more, by less.", count - 1) : Message();
    }
};

} // namespace

void note_jumps(const Problem& problem, const Skeleton& skeleton, const BakedModel& baked, Notes& notes) {
    if (skeleton.fixed_or_locked() == 0 || std::ranges::count(baked.keyed, 1) == 0) return;
    Jumps blended, unblended;
    for (size_t c = 0; c < baked.pairing.clips.size(); ++c) {
        const SourceClip& source = problem.clips[c];
        const bool given_loops = given_bones_loop(problem, skeleton, c);
        if (source.loops && problem.rig && given_loops) continue; // what is left is the character's own
        if (!source.loops && (!given_loops || source.frames.size() < 3)) continue;

        // A source that loops often lacks its last frame, which is its first. That step is no jump.
        const Clip& clip = baked.model.clips[baked.pairing.clips[c]];
        const ClipPlayer player(baked, clip);
        const double missing = clip.duration() * source.fps - double(source.frames.size() - 1);
        const double step =
            !source.loops && missing < 1.5 ? missing * player.distance_from_first_frame(1 / source.fps) : 0;
        const double jump = player.distance_from_first_frame(clip.duration());
        if (jump > 1.5 * step + player.invisible_distance()) (source.loops ? blended : unblended).add(clip.name, jump);
    }
    if (blended.count > 0)
        notes.push_back(message("loop_still_jumps",
                                "The clip \"{clip}\" still jumps by up to {jump_mm} mm each time round: [a loop](loop) "
                                "does not blend a rig's bones, or those that are kept or locked.{}",
                                blended.worst_clip, blended.worst_mm, blended.others()));
    if (unblended.count > 0)
        notes.push_back(
            message("source_does_not_loop",
                    "The clip \"{clip}\" loops, but the source does not: it will jump by up to {jump_mm} mm "
                    "each time round, unless it is blended into [a loop](loop_clips=auto).{}",
                    unblended.worst_clip, unblended.worst_mm, unblended.others()));
}

} // namespace bw
