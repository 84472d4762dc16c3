// A cache from another program seldom has a glTF file's vertices, since those are split at seams and may be in another
// order. So if the numbers do not match, the vertices are matched by where they are.
#include "tools/correct/target.hpp"

#include <bit>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "core/bounds.hpp"
#include "core/subsampling.hpp"
#include "geometry/nearest_paths.hpp"
#include "model/pairing.hpp"
#include "solver/motion.hpp"

namespace bw {
namespace {

/// No better deformation is further from the skin than this fraction of the character's size, as an RMS.
constexpr float furthest_fraction = 0.06F;

/// In a match by position, half of a mesh's vertices are within this fraction of that size.
constexpr float matched_fraction = 0.005F;

/// A point lies on a vertex that is within this fraction of its edges' length.
constexpr float certain_fraction = 0.1F;

/// A target has other poses if its distance from the skin in those is under this fraction of that in its own.
constexpr double other_poses_ratio = 0.5;

/// A gap under this fraction of the character's size is rounding.
constexpr float same_place_fraction = 1e-4F;

/// The target's vertices and the body's points, in the same poses.
struct Paths {
    std::vector<ShortPath> target, body;
};

/// Poses that are not given repeat the first.
Paths paths_in(const WeldedMesh& body, size_t vertices, std::span<const ModelPose> poses,
               std::span<const Vec3f* const> frames, Skinning skinning) {
    Paths paths{std::vector<ShortPath>(vertices), std::vector<ShortPath>(body.size())};
    std::vector<Vec3f> shaped;
    for (size_t i = 0; i < matched_frames; ++i) {
        const size_t own = i % poses.size();
        const Skinner skinner(body, poses[own], skinning);
        body.shape(poses[own], shaped);
        shaped = skinner.applied_to(std::move(shaped));
        for (size_t point = 0; point < body.size(); ++point) paths.body[point].positions[i] = shaped[point];
        for (size_t vertex = 0; vertex < vertices; ++vertex)
            paths.target[vertex].positions[i] = as<float>(as<double>(frames[own][vertex]) - skinner.origin());
    }
    return paths;
}

/// One for each of its vertices.
std::span<const uint32_t> points_of(const WeldedMesh& body, size_t mesh) {
    return std::span(body.point_of_vertex).subspan(body.first_vertex[mesh], body.model.meshes[mesh].positions.size());
}

/// For each vertex, the first that has the same path, as its copies at a seam do.
std::vector<uint32_t> first_copies(std::span<const ShortPath> paths) {
    std::map<std::array<float, 3 * matched_frames>, uint32_t> first;
    std::vector<uint32_t> copies(paths.size());
    for (uint32_t vertex = 0; vertex < paths.size(); ++vertex)
        copies[vertex] = first.emplace(std::bit_cast<decltype(first)::key_type>(paths[vertex]), vertex).first->second;
    return copies;
}

/// In a bulge or a crease, the vertex nearest to a point is often another point's. So this match begins where the
/// target lies on the skin, and goes on along the edges: the ends of each must go to two vertices of one of the
/// target's faces.
class EdgeMatcher {
public:
    EdgeMatcher(const Paths& paths, const WeldedMesh& body, const Lists& faces, std::span<const uint32_t> first_copy)
        : paths_(paths), first_copy_(first_copy), neighbours_(body.neighbours()),
          beside_(Lists::collect(first_copy.size(),
                                 [&](const auto& add) {
                                     for (size_t face = 0; face < faces.size(); ++face)
                                         for (const uint32_t a : faces[face])
                                             for (const uint32_t b : faces[face])
                                                 if (first_copy[a] != first_copy[b]) add(first_copy[a], first_copy[b]);
                                 })),
          vertex_of_point_(body.size(), GivenFrames::none), taken_(first_copy.size()) {}

    /// The target's vertex for each point, or `none` where the faces do not agree.
    [[nodiscard]] std::vector<uint32_t> match(std::span<const uint32_t> nearest) && {
        for (uint32_t point = 0; point < nearest.size(); ++point)
            if (is_certain(point, nearest)) take(point, first_copy_[nearest[point]]);
        std::deque<uint32_t> undecided; // they have several candidates, and so wait for the others
        while (!pending_.empty() || !undecided.empty()) {
            const bool guess = pending_.empty();
            std::deque<uint32_t>& queue = guess ? undecided : pending_;
            const uint32_t point = queue.front();
            queue.pop_front();
            if (vertex_of_point_[point] != GivenFrames::none) continue;
            const std::set<uint32_t> vertices = candidates(point);
            const auto distance = [&](uint32_t vertex) {
                return paths_.body[point].squared_distance(paths_.target[vertex]);
            };
            if (vertices.size() > 1 && !guess) undecided.push_back(point);
            else if (!vertices.empty()) take(point, std::ranges::min(vertices, {}, distance));
        }
        return std::move(vertex_of_point_);
    }

private:
    [[nodiscard]] bool share_a_face(uint32_t a, uint32_t b) const { return std::ranges::count(beside_[a], b) > 0; }

    /// It and its neighbours all lie on vertices, and those share faces as they should.
    [[nodiscard]] bool is_certain(uint32_t point, std::span<const uint32_t> nearest) const {
        const auto gap = [&](uint32_t of) { return paths_.body[of].squared_distance(paths_.target[nearest[of]]); };
        return std::ranges::all_of(neighbours_[point], [&](uint32_t other) {
            const float edge = paths_.body[point].squared_distance(paths_.body[other]);
            return std::max(gap(point), gap(other)) <= certain_fraction * certain_fraction * edge &&
                   share_a_face(first_copy_[nearest[point]], first_copy_[nearest[other]]);
        });
    }

    /// The free vertices that share a face with that of each matched neighbour.
    [[nodiscard]] std::set<uint32_t> candidates(uint32_t point) const {
        std::set<uint32_t> vertices;
        std::vector<uint32_t> around;
        for (const uint32_t other : neighbours_[point])
            if (vertex_of_point_[other] != GivenFrames::none) around.push_back(vertex_of_point_[other]);
        for (const uint32_t vertex : beside_[around.front()])
            if (taken_[vertex] == 0 &&
                std::ranges::all_of(around, [&](uint32_t other) { return share_a_face(vertex, other); }))
                vertices.insert(vertex);
        return vertices;
    }

    void take(uint32_t point, uint32_t vertex) {
        vertex_of_point_[point] = vertex;
        taken_[vertex] = 1;
        for (const uint32_t other : neighbours_[point])
            if (vertex_of_point_[other] == GivenFrames::none) pending_.push_back(other);
    }

    const Paths& paths_;
    std::span<const uint32_t> first_copy_;
    Lists neighbours_; ///< of the body's points
    Lists beside_;     ///< for each of the target's vertices, the others of its faces
    std::vector<uint32_t> vertex_of_point_;
    std::vector<uint8_t> taken_;
    std::deque<uint32_t> pending_; ///< points that have a matched neighbour
};

class VertexMatcher {
public:
    VertexMatcher(const Problem& target, std::span<const Vec3f* const> frames, const WeldedMesh& body,
                  const TrainingSet& training, Skinning skinning)
        : target_(target), body_(body),
          size_(checked_box(Skinner(body, training.bound, skinning).applied_to(body.positions), "the character")
                    .diagonal()) {
        std::vector<ModelPose> poses;
        std::vector<const Vec3f*> seen;
        for (const uint32_t frame : spread_frames(frames.size(), matched_frames)) {
            poses.push_back(training.pose(frame));
            seen.push_back(frames[frame]);
        }
        moving_ = paths_in(body, target.vertices, poses, seen, skinning);
        if (!target.rest.empty())
            still_.push_back(
                paths_in(body, target.vertices, {&training.bound, 1}, std::array{target.rest.data()}, skinning));
        still_.push_back(paths_in(body, target.vertices, std::array{training.pose(0)}, frames.first(1), skinning));
    }

    /// The diagonal of the character's box.
    [[nodiscard]] float size() const { return size_; }

    /// The target's vertex for each point; empty if it is of none of the meshes.
    [[nodiscard]] std::vector<uint32_t> match(Threads& threads, const Progress& progress) const {
        std::vector<uint32_t> numbered = by_number(), placed;
        for (const Paths& paths : still_)
            if (!is_near(placed)) placed = by_position(paths, threads, progress);
        if (!is_near(placed)) placed = by_position(moving_, threads, progress);
        if (is_near(numbered) && !is_better(placed, numbered)) return numbered;
        return is_near(placed) ? placed : std::vector<uint32_t>();
    }

private:
    /// Equal counts do not prove the same order, since an exporter may move only a few vertices in it.
    [[nodiscard]] bool is_better(std::span<const uint32_t> placed, std::span<const uint32_t> numbered) const {
        constexpr double least_gain = 0.9; // two vertices that pass each other gain less by being swapped
        return std::ranges::count(placed, GivenFrames::none) == std::ranges::count(numbered, GivenFrames::none) &&
               distance_of(placed) < least_gain * distance_of(numbered);
    }

    /// The RMS distance from the skin, as a fraction of the character's size; infinite if nothing is matched.
    [[nodiscard]] double distance_of(std::span<const uint32_t> vertex_of_point) const {
        double sum = 0, count = 0;
        for (size_t point = 0; point < vertex_of_point.size(); ++point) {
            if (vertex_of_point[point] == GivenFrames::none) continue;
            sum += moving_.body[point].squared_distance(moving_.target[vertex_of_point[point]]);
            count += matched_frames;
        }
        return count > 0 ? std::sqrt(sum / count) / size_ : INFINITY;
    }

    [[nodiscard]] bool is_near(std::span<const uint32_t> vertex_of_point) const {
        return distance_of(vertex_of_point) < furthest_fraction;
    }

    /// The nearest run of meshes that has as many vertices.
    [[nodiscard]] std::vector<uint32_t> by_number() const {
        std::vector<uint32_t> nearest;
        for (const uint32_t first : body_.first_vertex) {
            if (!std::ranges::binary_search(body_.first_vertex, first + target_.vertices)) continue;
            std::vector<uint32_t> vertex_of_point(body_.size(), GivenFrames::none);
            for (auto vertex = uint32_t(target_.vertices); vertex-- > 0;)
                vertex_of_point[body_.point_of_vertex[first + vertex]] = vertex;
            if (distance_of(vertex_of_point) < distance_of(nearest)) nearest = std::move(vertex_of_point);
        }
        return nearest;
    }

    /// Takes the meshes that lie on the target, and of which no two points that are apart went to the same vertex.
    /// Points that touch at rest may part later.
    void add_meshes(const Paths& paths, std::span<const uint32_t> nearest, std::span<uint32_t> vertex_of_point) const {
        const float near = matched_frames * (matched_fraction * size_) * (matched_fraction * size_);
        std::vector<uint32_t> taker;
        for (size_t mesh = 0; mesh + 1 < body_.first_vertex.size(); ++mesh) {
            const auto points = points_of(body_, mesh);
            if (std::ranges::any_of(points, [&](uint32_t point) { return nearest[point] == GivenFrames::none; }))
                continue;
            taker.assign(target_.vertices, GivenFrames::none);
            size_t close = 0;
            bool one_to_one = true;
            for (const uint32_t point : points) {
                const uint32_t before = std::exchange(taker[nearest[point]], point);
                one_to_one = one_to_one &&
                             (before == GivenFrames::none || is_same_path(moving_.body[before], moving_.body[point]));
                close += size_t(paths.body[point].squared_distance(paths.target[nearest[point]]) < near);
            }
            if (one_to_one && 2 * close > points.size())
                for (const uint32_t point : points) vertex_of_point[point] = nearest[point];
        }
    }

    [[nodiscard]] std::vector<uint32_t> by_position(const Paths& paths, Threads& threads,
                                                    const Progress& progress) const {
        std::vector<uint32_t> vertex_of_point(body_.size(), GivenFrames::none);
        const std::vector<uint32_t> nearest = nearest_paths(paths.target, paths.body, threads, progress);
        add_meshes(paths, nearest, vertex_of_point);
        if (std::ranges::count(vertex_of_point, GivenFrames::none) == 0) return vertex_of_point;
        const std::vector<uint32_t> first_copy = first_copies(moving_.target);
        if (target_.faces)
            add_meshes(paths, EdgeMatcher(paths, body_, *target_.faces, first_copy).match(nearest), vertex_of_point);
        return misses_a_mesh(paths, nearest, first_copy, vertex_of_point) ? std::vector<uint32_t>() : vertex_of_point;
    }

    /// Whether the target has a mesh that could not be matched: most of its points lie on vertices that are left over.
    [[nodiscard]] bool misses_a_mesh(const Paths& paths, std::span<const uint32_t> nearest,
                                     std::span<const uint32_t> first_copy,
                                     std::span<const uint32_t> vertex_of_point) const {
        std::vector<uint8_t> taken(first_copy.size());
        for (const uint32_t vertex : vertex_of_point)
            if (vertex != GivenFrames::none) taken[first_copy[vertex]] = 1;
        const auto is_missed = [&](uint32_t point) {
            return vertex_of_point[point] == GivenFrames::none && taken[first_copy[nearest[point]]] == 0 &&
                   is_same_path(paths.body[point], paths.target[nearest[point]]);
        };
        return std::ranges::any_of(skinned_meshes(body_.model), [&](uint32_t mesh) {
            return 2 * size_t(std::ranges::count_if(points_of(body_, mesh), is_missed)) > points_of(body_, mesh).size();
        });
    }

    [[nodiscard]] bool is_same_path(const ShortPath& a, const ShortPath& b) const {
        const float rounding = same_place_fraction * size_;
        return a.squared_distance(b) <= rounding * rounding;
    }

    const Problem& target_;
    const WeldedMesh& body_;
    float size_;
    Paths moving_;
    std::vector<Paths> still_; ///< at rest, and on the first frame, where a simulation has yet to leave the skin
};

/// The mean distance of some frames of a target's clip from the skin, on a clip of the character `shift` frames later.
double distance_from(const WeldedMesh& body, const Clip& clip, int shift, double fps,
                     std::span<const Vec3f* const> frames, std::span<const uint32_t> vertex_of_point,
                     Skinning skinning) {
    double sum = 0, count = 0;
    std::vector<Vec3f> skinned;
    for (const uint32_t frame : spread_frames(frames.size(), matched_frames)) {
        const ModelPose pose = pose_at(body.model, &clip, std::max(0.0, double(frame) + shift) / fps);
        const Skinner skinner(body, pose, skinning);
        body.shape(pose, skinned);
        constexpr size_t sampled_points = 2000;
        for (const uint32_t point : scattered(body.size(), sampled_points)) {
            if (vertex_of_point[point] == GivenFrames::none) continue;
            sum += length(as<double>(frames[frame][vertex_of_point[point]]) - skinner.origin() -
                          as<double>(skinner[point] * skinned[point]));
            ++count;
        }
    }
    return ratio(sum, count);
}

bool holds_one_pose(const Clip& clip) {
    constexpr double rounding = 1e-5;
    std::vector<double> first, later;
    for (const Channel& channel : clip.channels) {
        sample(channel, 0, first);
        for (const float seconds : channel.times) {
            sample(channel, seconds, later);
            if (!std::ranges::equal(first, later, [](double a, double b) { return std::abs(a - b) < rounding; }))
                return false;
        }
    }
    return true;
}

/// A loop may lack its last frame, or repeat its first.
bool is_as_long(const SourceClip& given, const Clip& clip) {
    const size_t found = given.frames.size(), frames = frame_count(clip, given.fps);
    return found == 1 ? frames == 1 || holds_one_pose(clip) : found + 1 >= frames && found <= frames + 1;
}

/// Shape keys would be fitted to the motion itself if a target were of a similar clip, or a few frames early or late.
void check_poses(const Problem& target, const GivenFrames& given, const WeldedMesh& body, Skinning skinning, float size,
                 const Progress& progress) {
    constexpr std::array shifts{0, -1, 1, -2, 2, -3, 3};
    const std::vector<uint32_t> paired = paired_clips(target, body.model, "the character");
    std::span<const Vec3f* const> rest = given.frames;
    for (size_t i = 0; i < paired.size(); ++i) {
        progress.check();
        const SourceClip& own = target.clips[i];
        const Clip& clip = body.model.clips[paired[i]];
        const auto frames = rest.first(own.frames.size());
        rest = rest.subspan(frames.size());
        const auto distance = [&](const Clip& from, int shift) {
            return distance_from(body, from, shift, own.fps, frames, given.vertex_of_point, skinning) / size;
        };
        const double apart = distance(clip, 0), nearer = other_poses_ratio * apart - same_place_fraction;
        const int shift = std::ranges::min(shifts, {}, [&](int tried) { return distance(clip, tried); });
        require(
            shift == 0 || distance(clip, shift) >= nearer, "target_out_of_step",
            "the target's frame {found} has the pose of frame {frame} of clip \"{clip}\". It must begin on the clip's "
            "first frame, after any [run-up](clip_start)",
            own.first_frame + size_t(std::max(0, -shift)), std::max(0, shift), clip.name);
        for (const Clip& other : body.model.clips)
            require(!is_as_long(own, other) || distance(other, 0) >= nearer, "target_of_another_clip",
                    "the target for clip \"{clip}\" has the poses of clip \"{other}\"", clip.name, other.name);
        require(apart < furthest_fraction, "target_not_in_clip",
                "the target for clip \"{clip}\" does not have its poses", clip.name);
    }
}

void note_other_meshes(const WeldedMesh& body, std::span<const uint32_t> vertex_of_point, Notes& notes) {
    std::vector<std::string> names;
    for (const uint32_t mesh : skinned_meshes(body.model)) {
        const auto points = points_of(body, mesh);
        if (std::ranges::any_of(points, [&](uint32_t point) { return vertex_of_point[point] == GivenFrames::none; }))
            names.push_back(body.model.meshes[mesh].name);
    }
    if (!names.empty())
        notes.push_back(message("meshes_not_in_target",
                                "The target lacks these meshes, which stay as they are skinned: {meshes}.",
                                listed(names)));
}

} // namespace

void check_target_clips(const Problem& target, const Model& character) {
    target.require_frames();
    const std::vector<uint32_t> clips = paired_clips(target, character, "the character");
    for (size_t i = 0; i < clips.size(); ++i) {
        const Clip& clip = character.clips[clips[i]];
        const size_t found = target.clips[i].frames.size(), frames = frame_count(clip, target.clips[i].fps);
        if (is_as_long(target.clips[i], clip)) continue;
        require(found > 1, "target_of_one_pose",
                "the target has one pose for clip \"{clip}\", which moves over {frames} frames. Give the character a "
                "clip that holds only that pose",
                clip.name, frames);
        refuse("target_length_mismatch",
               "the target has {found} frames for clip \"{clip}\", which has {frames} at {fps} [frames a second](fps)",
               found, clip.name, frames, target.clips[i].fps);
    }
}

GivenFrames read_target(const Problem& target, const WeldedMesh& body, const TrainingSet& training,
                        const CorrectOptions& options, std::optional<Frames>& held, Notes& notes,
                        const Machine& machine, const Progress& progress) {
    const std::vector<Frame> frames = target.frames();
    if (!options.has_paired_target()) {
        require(target.vertices == body.vertices(), "vertex_count_mismatch",
                "the target has {found} vertices, but the character has {vertices}", target.vertices, body.vertices());
        require(frames.size() == training.size(), "frame_count_mismatch",
                "the target has {found} frames, but with these options {frames} poses are listed", frames.size(),
                training.size());
    }
    GivenFrames given{hold_reference(target, held.emplace(frames, target.vertices, frames.size()), machine, progress),
                      {}};
    if (!options.has_paired_target()) {
        for (size_t point = 0; point < body.size(); ++point) given.vertex_of_point.push_back(body.copies[point][0]);
        return given;
    }

    const VertexMatcher matcher(target, given.frames, body, training, options.deformer.skinning);
    given.vertex_of_point = matcher.match(machine.threads, progress);
    require(
        !given.vertex_of_point.empty(), "target_does_not_match",
        "the target's {found} vertices do not lie on the character's ({vertices}) in its clips. It must be the same "
        "mesh on the same frames, with the same unit and up axis",
        target.vertices, listed(body.model.meshes, [](const Mesh& mesh) { return mesh.positions.size(); }));
    check_poses(target, given, body, options.deformer.skinning, matcher.size(), progress);
    note_other_meshes(body, given.vertex_of_point, notes);
    return given;
}

} // namespace bw
