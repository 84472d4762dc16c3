#include "solve/bake/jumps.hpp"

#include "core/figures.hpp"

namespace bw {
namespace {

/// Of the mesh's size: a jump that no viewer would see.
constexpr double unseen_jump = 0.01;

bool loops(const Model& model, const Clip& clip) {
    constexpr double same_rotation = 0.998; // about seven degrees: hand-made loops are seldom exact
    const ModelPose first = pose_at(model, &clip, 0), last = pose_at(model, &clip, clip.duration());
    return clip.duration() > 0 && std::ranges::equal(first.local, last.local, [](const Trs& a, const Trs& b) {
               return std::abs(dot(a.rotation, b.rotation)) >=
                      same_rotation * std::sqrt(dot(a.rotation, a.rotation) * dot(b.rotation, b.rotation));
           });
}

/// The farthest that a vertex lies from its start at that time. The bones that carry all of it are held still, so
/// that root motion does not count.
double strayed(const Baked& baked, const Clip& clip, double seconds) {
    const Model& model = baked.model;
    const std::vector<uint8_t> used = used_nodes(model, baked.pairing.meshes);
    const std::vector<size_t> below = flagged_below(model, used);
    const auto all = size_t(std::ranges::count(used, 1));
    const ModelPose first = pose_at(model, &clip, 0);
    ModelPose later = pose_at(model, &clip, seconds);
    for (size_t node = 0; node < below.size(); ++node)
        if (below[node] == all) later.local[node] = first.local[node];
    update_world(model, later);

    double farthest = 0;
    for (const uint32_t mesh : baked.pairing.meshes) {
        const PosedMesh from(model, mesh, first), to(model, mesh, later);
        for (size_t vertex = 0; vertex < from.size(); ++vertex)
            farthest = larger(farthest, squared(to[vertex].position - from[vertex].position));
    }
    return std::sqrt(farthest);
}

double size_of(const Baked& baked, const Clip& clip) {
    const PosedMesh posed(baked.model, baked.pairing.meshes.front(), pose_at(baked.model, &clip, 0));
    double farthest = 0;
    for (size_t vertex = 0; vertex < posed.size(); ++vertex)
        farthest = larger(farthest, squared(posed[vertex].position - posed[0].position));
    return std::sqrt(farthest);
}

} // namespace

void note_jumps(const Brief& brief, const Baked& baked, Report& report) {
    if (!brief.rig && !(brief.footing && brief.footing->locked() > 0)) return;
    const Model& given = brief.rig ? brief.rig->model() : brief.footing->model();
    for (size_t c = 0; c < baked.pairing.clips.size(); ++c) {
        const SourceClip& source = brief.problem().clips[c];
        const Clip& clip = baked.model.clips[baked.pairing.clips[c]];
        const bool given_loops = loops(given, given.clips[baked.pairing.clips[c]]);
        if (brief.keys.loop && brief.rig && given_loops) continue; // what is left is the character's own
        if (!brief.keys.loop && (!given_loops || source.frames.size() < 3)) continue;

        // A source that loops often lacks its last frame, which is its first. That step is no jump.
        const double missing = clip.duration() * source.fps - double(source.frames.size() - 1);
        const double step = !brief.keys.loop && missing < 1.5 ? missing * strayed(baked, clip, 1 / source.fps) : 0;
        const double jump = strayed(baked, clip, clip.duration());
        if (jump <= 1.5 * step + unseen_jump * size_of(baked, clip)) continue;
        const std::string by = text(" by up to ", std::lround(jump * mm_per_unit), " mm each time round");
        report.notes.push_back(brief.keys.loop
                                   ? text("The clip \"", clip.name, "\" still jumps", by,
                                          ": --loop does not blend a rig's bones, or those that are kept or locked.")
                                   : text("The clip \"", clip.name, "\" loops, but the source does not: it will jump",
                                          by, ", unless --loop blends it."));
    }
}

} // namespace bw
