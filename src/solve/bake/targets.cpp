#include "solve/bake/targets.hpp"

#include <tuple>

#include "core/bounds.hpp"
#include "solve/decompose/finish.hpp"
#include "solve/measure/gap_sheet.hpp"
#include "solve/statistics.hpp"
#include "solve/survey.hpp"

namespace bw {
namespace {

/// Shares of the source's size. A target whose vertices mostly lie this far off is in another pose, place or unit.
constexpr double astray = 0.05;
/// And one that covers so little of the source would be a button, or else is in another unit.
constexpr double tiny = 0.03;

/// Numbers the vertices' distinct positions, as they first come.
std::vector<Vec3f> distinct(std::span<const Vec3f> positions, std::vector<uint32_t>& point_of_vertex) {
    const std::vector<uint32_t> order = ranked(
        positions.size(), [&](uint32_t v) { return std::tuple(positions[v].x, positions[v].y, positions[v].z); });
    point_of_vertex = first_indices(positions.size());
    for (size_t i = 1; i < order.size(); ++i)
        if (positions[order[i]] == positions[order[i - 1]]) point_of_vertex[order[i]] = point_of_vertex[order[i - 1]];

    std::vector<Vec3f> points;
    for (uint32_t vertex = 0; vertex < positions.size(); ++vertex) {
        const uint32_t first = point_of_vertex[vertex];
        point_of_vertex[vertex] = first == vertex ? uint32_t(points.size()) : point_of_vertex[first];
        if (first == vertex) points.push_back(positions[vertex]);
    }
    return points;
}

double mean_distance(std::span<const Anchor> anchors) {
    double sum = 0;
    for (const Anchor& anchor : anchors) sum += length(anchor.offset);
    return sum / double(anchors.size());
}

} // namespace

Rider::Rider(const TargetMesh& target, const Lists& faces, std::span<const std::span<const Vec3f>> poses,
             Threads& threads)
    : target_(target) {
    constexpr double clearly_nearer = 0.9;
    const std::vector<Vec3f> points = distinct(target.positions, point_of_vertex_);
    std::span<const Vec3f> lies_on;
    for (const std::span<const Vec3f> pose : poses) {
        if (std::ranges::equal(pose, lies_on)) continue;
        std::vector<Anchor> anchors = anchor_points(points, faces, pose, threads);
        if (anchors.empty()) return;
        if (!anchors_.empty() && mean_distance(anchors) >= clearly_nearer * mean_distance(anchors_)) continue;
        on_first_pose_ = anchors_.empty();
        anchors_ = std::move(anchors);
        lies_on = pose;
    }

    size_ = checked_box(lies_on, "the source").diagonal();
    if (mean_distance(anchors_) <= astray * size_) keep_to_one_fold(anchors_, points, neighbours(), faces, lies_on);
    for (size_t vertex = 0; vertex < target.normals.size(); ++vertex)
        normals_.push_back(transposed(anchors_[point_of_vertex_[vertex]].axes(lies_on.data())) *
                           target.normals[vertex]);
}

Lists Rider::neighbours() const {
    Lists lists = Lists::collect(anchors_.size(), [&](const auto& add) {
        for_each_edge([&](uint32_t a, uint32_t b) {
            add(point_of_vertex_[a], point_of_vertex_[b]);
            add(point_of_vertex_[b], point_of_vertex_[a]);
        });
    });
    lists.drop_repeats(anchors_.size());
    return lists;
}

void Rider::for_each_edge(const std::function<void(uint32_t, uint32_t)>& visit) const {
    for (size_t face = 0; face < target_.faces->size(); ++face) {
        const std::span<const uint32_t> corners = (*target_.faces)[face];
        for (size_t i = 0; i < corners.size(); ++i) visit(corners[i], corners[(i + 1) % corners.size()]);
    }
}

void Rider::note_tears(Frames& frames, Notes& notes) const {
    constexpr double torn_stretch = 3, torn_share = 0.05; // of the source's size
    constexpr size_t frames_seen = 8;
    double longest = 0;
    frames.subset(spread_frames(frames.size(), frames_seen)).for_each_group([&](const FrameGroup& group) {
        std::vector<Vec3f> carried(anchors_.size());
        for (const Vec3f* source : group.positions) {
            std::ranges::transform(anchors_, carried.begin(), [&](const Anchor& anchor) { return anchor.on(source); });
            const double grown =
                std::max(1.0, checked_box(std::span(source, frames.vertices()), "a frame").diagonal() / size_);
            for_each_edge([&](uint32_t a, uint32_t b) {
                const double now = length(carried[point_of_vertex_[a]] - carried[point_of_vertex_[b]]);
                const double given = length(target_.positions[a] - target_.positions[b]);
                if (now > grown * (torn_stretch * given + torn_share * size_)) longest = std::max(longest, now);
            });
        }
    });
    if (longest > 0)
        notes.push_back(message("target_tears",
                                "The target \"{mesh}\" tears: an edge grows to {length_mm} mm, since its ends lie on "
                                "parts of the source that move apart. Fit it to a pose in which those do not touch.",
                                target_.name, std::llround(longest * mm_per_unit)));
}

bool Rider::lies_on_source(Notes& notes) const {
    const std::string& name = target_.name;
    const bool lies_on = !anchors_.empty() && mean_distance(anchors_) <= astray * size_;
    if (target_.in_start) {
        if (!lies_on)
            notes.push_back(message("start_mesh_off_source",
                                    "The start's mesh \"{mesh}\" does not lie on the source, so it keeps its weights. "
                                    "Unless its bones are kept or locked, it now moves otherwise.",
                                    name));
        return lies_on;
    }
    require(!anchors_.empty(), "target_needs_faces", "the source has no faces for the target \"{mesh}\" to lie on",
            name);
    require(lies_on, "target_off_source",
            "the target \"{mesh}\" lies {distance_mm} mm off the source on average; it must lie on the source's rest "
            "pose or first frame, in the same unit and with the same axis up",
            name, std::llround(mean_distance(anchors_) * mm_per_unit));
    if (checked_box(target_.positions, name).diagonal() < tiny * size_)
        notes.push_back(
            message("target_tiny", "The target \"{mesh}\" is tiny beside the source. Is it in the same unit?", name));
    return true;
}

Skin Rider::solve_batch(std::span<const Anchor> anchors, std::span<const Vec3f> bind, const Decomposition& solved,
                        Motion& motion, const Machine& machine) const {
    Points points{first_indices(anchors.size()), {}, std::vector<float>(anchors.size(), 1), {}, {}, {}};
    points.neighbours.starts.assign(anchors.size() + 1, 0);
    Skin blend(anchors.size(), size_t(candidate_count(solved.step.influences)));
    WeightTally tally(solved.poses.bones());
    for (size_t i = 0; i < anchors.size(); ++i) {
        const auto& [corners, shares, offset] = anchors[i];
        points.rest.push_back(motion.space.place_rest(anchors[i].on(bind.data())));
        tally.add(solved.skin[corners[0]], shares.x);
        tally.add(solved.skin[corners[1]], shares.y);
        tally.add(solved.skin[corners[2]], shares.z);
        tally.take_into(blend[i]);
    }

    std::vector<std::vector<Vec3f>> paths(motion.frames.size(), std::vector<Vec3f>(anchors.size()));
    motion.frames.for_each_group([&](const FrameGroup& group) {
        machine.threads.each(group.positions.size(), 1, [&](size_t frame) {
            for (size_t i = 0; i < anchors.size(); ++i)
                paths[group.first + frame][i] = anchors[i].on(group.positions[frame]);
        });
    });
    Frames frames = frames_over(paths);
    const std::unique_ptr<Fit> fit = machine.backend.load(points, frames, motion.space);
    fit->set_poses(solved.poses);
    fit->set_skin(std::move(blend));
    WeightStep step = solved.step;
    step.solve_rest = false;
    solve_from_blend(*fit, step);
    return fit->skin();
}

Mesh Rider::skinned(const Decomposition& solved, Motion& motion, std::span<const Vec3f> rest, size_t batch_points,
                    const Machine& machine, const Progress& progress) const {
    const std::vector<Vec3f> bind = moved_rest({rest.begin(), rest.end()}, solved.offsets, motion.space);
    Skin of_points(0, size_t(solved.step.influences));
    for (size_t first = 0; first < anchors_.size(); first += batch_points) {
        progress.report(double(first) / double(anchors_.size()));
        const Skin skin =
            solve_batch(std::span(anchors_).subspan(first, std::min(batch_points, anchors_.size() - first)), bind,
                        solved, motion, machine);
        of_points.slots.insert(of_points.slots.end(), skin.slots.begin(), skin.slots.end());
    }

    const bool moved = !on_first_pose_ || !solved.offsets.empty();
    Decomposition own{Skin(point_of_vertex_.size(), of_points.width), {}, {}, {}, point_of_vertex_, {}, {}};
    std::vector<Vec3f> positions = target_.positions, normals = target_.normals;
    for (size_t vertex = 0; vertex < positions.size(); ++vertex) {
        const Anchor& anchor = anchors_[point_of_vertex_[vertex]];
        std::ranges::copy(of_points[point_of_vertex_[vertex]], own.skin[vertex].begin());
        if (moved) positions[vertex] = anchor.on(bind.data());
        if (moved && !normals.empty()) normals[vertex] = anchor.axes(bind.data()) * normals_[vertex];
    }
    Mesh mesh = bind_mesh(target_.faces, own, motion.space, std::move(positions), normals);
    mesh.name = target_.name;
    return mesh;
}

TargetFacts Rider::measure(const Problem& problem, Frames& frames, const Baked& baked, size_t mesh, Threads& threads,
                           const Progress& progress) const {
    const size_t run = 4 * size_t(threads.count());
    GapSheet sheet(frames.size(), point_of_vertex_.size(), threads.count());
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t begin = 0; begin < group.positions.size(); begin += run) {
            progress.report(double(group.first + begin) / double(frames.size()));
            threads.run(std::min(run, group.positions.size() - begin), [&](size_t i, unsigned worker) {
                const size_t frame = group.first + begin + i;
                const PosedMesh posed(baked.model, mesh, paired_pose(problem, baked.model, baked.pairing, frame));
                sheet.add(frame, worker, [&](size_t vertex) {
                    const Vec3f carried = anchors_[point_of_vertex_[vertex]].on(group.positions[begin + i]);
                    return as<float>((posed[vertex].position - as<double>(carried)) * mm_per_unit);
                });
            });
        }
    });
    return {target_.name, sheet.sum_up(clip_facts(problem))};
}

} // namespace bw
