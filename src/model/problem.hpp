// The input of a job: the source animation, and the rig, start and target meshes that may come with it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/lists.hpp"
#include "model/collider.hpp"
#include "model/frames.hpp"

namespace bw {

/// Frame `i` is at `i / fps` seconds.
struct SourceClip {
    std::string name;
    double fps;
    std::vector<Frame> frames;
    size_t first_frame = 0;        ///< the source's own number for the first of them: those before were a run-up
    std::vector<uint32_t> jumps{}; ///< the frames after which it teleports, rising; a bake finds them if it needs to
    bool loops = false;            ///< a bake sets it for those that it makes loop
    bool is_periodic = false;      ///< and this for those whose frames it has made loop before it solves them
    double rounding_seconds = 0;   ///< of a loop that it has found: see `LoopBlend`
};

struct Model;

/// A character that the mesh hangs on.
struct Rig {
    std::shared_ptr<const Model> model;
    std::vector<uint32_t> bones;                      ///< the nodes that the mesh may follow; empty for those near it
    std::vector<uint32_t> meshes;                     ///< the character's body; empty for all that are skinned
    std::optional<std::vector<Collider>> colliders{}; ///< the user's own; without them a bake fits some
    Vec3d up{0, 1, 0};                                ///< against gravity
};

/// In the order of `bw_keep`.
enum class Keep { nothing, bones, weights };

/// The start: bones, and perhaps weights and motion, for a bake to go on from.
struct StartModel {
    std::shared_ptr<const Model> model;
    Keep keep = Keep::nothing;
    std::vector<uint32_t> meshes; ///< that are the problem's; empty to find them by their size
    std::vector<uint32_t> bones;  ///< the nodes that they may follow; empty for their own joints
    std::vector<uint32_t> locked_bones;
    std::vector<uint32_t> locked_vertices;
};

/// A target mesh: another mesh for the same bones.
struct TargetMesh {
    std::string name;
    std::vector<Vec3f> positions;
    std::vector<Vec3f> normals; ///< may be empty
    std::shared_ptr<const Lists> faces;
    std::optional<uint32_t> in_start{}; ///< its place, if it is a mesh of the start that needs new weights
    uint32_t bones = 0;                 ///< the most of the solved bones that it may use; zero for all
    uint32_t influences = 0;            ///< zero for as many as the source has
};

/// What is given: a mesh, and its vertices' motion in one or more clips.
struct Problem {
    size_t vertices = 0;
    std::shared_ptr<const Lists> faces; ///< shared with the results
    std::vector<Vec3f> rest;            ///< may be empty
    std::vector<Vec3f> rest_normals;    ///< may be empty
    std::vector<SourceClip> clips;
    std::optional<Rig> rig;
    std::optional<StartModel> start;
    std::vector<TargetMesh> targets;
    std::vector<float> importance;   ///< of each vertex; may be empty
    std::vector<uint32_t> pinned;    ///< vertices
    Vec3d up{0, 1, 0};               ///< against gravity, unless there is a rig
    std::vector<std::string> shapes; ///< if there are any, frame 0 is a face's neutral, and the others are these

    void require_frames() const {
        require(!clips.empty(), "no_clips", "the source has no clips");
        for (const SourceClip& clip : clips)
            require(!clip.frames.empty(), "empty_clip", "clip \"{clip}\" has no frames{}", clip.name,
                    clip.first_frame > 0 ? text(" from its start, frame ", clip.first_frame) : "");
    }

    void require_shapes() const {
        if (shapes.empty()) return;
        require(clips.size() == 1 && clips[0].first_frame == 0, "shapes_need_one_clip",
                "[shapes](shapes) are the whole of one source: it can have no other clip, and no [run-up](clip_start)");
        require(clips[0].frames.size() == shapes.size() + 1, "shape_count_mismatch",
                "there are {shapes} shapes but {frames} frames; there must be the neutral, and then one for each shape",
                shapes.size(), clips[0].frames.size());
    }

    /// All clips' frames, one clip after another. Solvers count frames this way.
    [[nodiscard]] std::vector<Frame> frames() const {
        std::vector<Frame> all;
        for (const SourceClip& clip : clips) all.insert(all.end(), clip.frames.begin(), clip.frames.end());
        return all;
    }

    struct Place {
        size_t clip;
        size_t frame;
    };

    [[nodiscard]] Place place_of(size_t frame) const {
        size_t clip = 0;
        for (; frame >= clips[clip].frames.size(); ++clip) frame -= clips[clip].frames.size();
        return {clip, frame};
    }

    /// A frame as a message names it.
    [[nodiscard]] std::string describe(size_t frame) const {
        const Place place = place_of(frame);
        return text(clips.size() > 1 ? text("clip \"", clips[place.clip].name, "\", ") : "", "frame ",
                    place.frame + clips[place.clip].first_frame);
    }
};

/// A source clip without its frames.
struct ClipInfo {
    std::string name;
    size_t first_frame;
    size_t frames;
    double fps;
    bool loops = false;
};

inline std::vector<ClipInfo> clip_infos(const Problem& problem) {
    std::vector<ClipInfo> infos;
    for (const SourceClip& clip : problem.clips)
        infos.push_back({clip.name, clip.first_frame, clip.frames.size(), clip.fps, clip.loops});
    return infos;
}

} // namespace bw
