#include "tools/bake/check_source.hpp"

#include <array>
#include <cfloat>
#include <iomanip>

#include "core/statistics.hpp"
#include "geometry/jumps.hpp"
#include "skeleton/keyframes.hpp"
#include "solver/far_vertices.hpp"
#include "solver/rest_frame.hpp"

namespace bw {
namespace {

MessageValue in_metres(float distance) {
    return {distance, text(std::fixed, std::setprecision(distance < 100 ? 1 : 0), distance, " m")};
}

void note_if_still(BakeJob& job) {
    const FrameSummary& summary = job.summary;
    const Box& box = summary.boxes.front();
    const float rounding = 4 * FLT_EPSILON * std::max(length(box.low), length(box.high));
    for (size_t i = 0; i < summary.probe_trajectories.size(); ++i)
        if (length(summary.probe_trajectories[i] - summary.probe_trajectories[i % summary.probes.size()]) > rounding)
            return;
    if (!anything_moves(job.frames, rounding))
        job.inputs.notes.push_back(message(
            "still_source", "Nothing moves in the source: {}. Was it exported with its animation, or its simulation?",
            job.frames.size() == 1 ? "it has only one frame" : "all its frames are the same"));
}

/// The frames that could be a rest pose: those with no far vertices, if there are any.
std::vector<uint32_t> rest_candidates(const BakeJob& job, const FarVertices& far_vertices) {
    std::vector<uint32_t> frames = first_indices(job.frames.size());
    if (far_vertices.frames().size() < frames.size())
        std::erase_if(frames, [&](uint32_t frame) { return std::ranges::binary_search(far_vertices.frames(), frame); });
    return frames;
}

/// Takes a representative frame in place of a rest pose that is degenerate, unless the user chose that one.
void check_rest_pose(BakeJob& job, const FarVertices& far_vertices) {
    // An artist's own rest pose is more often right, and has triangles that are flat on purpose, as between closed
    // lips.
    constexpr float collapsed_frame = 0.1F, collapsed_own = 1;
    const Problem& problem = job.inputs.problem;
    const SolveOptions& options = job.inputs.solve;
    std::vector<Vec3f>& rest = job.summary.rest;
    const bool is_own = !job.rest_frame && !problem.rest.empty();
    const bool is_kept = options.rest == RestMode::keep || options.rest_frame;

    const auto [collapsed, collapsed_in_best, best] = compare_with_frames(
        rest, *problem.faces, job.frames, rest_candidates(job, far_vertices), job.device.machine().threads);
    const bool is_collapsed = collapsed > std::max(is_own ? collapsed_own : collapsed_frame, 2 * collapsed_in_best);
    const bool is_scattered = far_vertices.frames().size() < job.frames.size() &&
                              (!far_vertices.thrown_vertices(rest, {}).empty() ||
                               (!is_own && !is_kept && far_vertices.has_parked_piece(rest)));
    if (!is_collapsed && !is_scattered) return;

    const char* fault = is_collapsed ? "is collapsed" : "has vertices far from the others";
    if (is_kept) {
        job.inputs.notes.push_back(message("degenerate_rest_kept",
                                           "[The rest pose](rest) {}, but is kept. Bones would follow the source more "
                                           "closely from {place}.",
                                           fault, problem.describe(best)));
        return;
    }
    job.inputs.notes.push_back(message("degenerate_rest", "{} {}, so the mesh is bound as it is on {place}.",
                                       is_own ? "The source's rest pose" : "The first frame", fault,
                                       problem.describe(best)));
    job.rest_frame = best;
    job.frames.subset(std::array{best}).for_each_group([&](const FrameGroup& group) {
        rest.assign(group.positions[0], group.positions[0] + problem.vertices);
    });
}

void check_collapsed_shells(BakeJob& job) {
    const SolveOptions& options = job.inputs.solve;
    const Problem& problem = job.inputs.problem;
    if (options.bone_scale == BoneScale::none || options.rest == RestMode::keep || options.rest_frame || problem.rig)
        return;
    const size_t pieces = job.device.run([&](const Machine& machine) {
        return enlarge_collapsed_shells(
            job.summary.rest, *problem.faces,
            select_motion(job.summary, job.frames, first_indices(job.frames.size()), machine.threads), machine);
    });
    if (pieces == 0) return;
    job.rest_frame = job.rest_frame.value_or(0); // the source's own rest normals no longer apply
    job.inputs.notes.push_back(message("collapsed_pieces",
                                       "Each piece that is collapsed in the rest pose is bound as it is on the frame "
                                       "where it is largest: {pieces} in all.",
                                       pieces));
}

/// Puts thrown vertices back among their neighbours in the rest pose. A kept one changes only for the solver.
std::vector<Vec3f> repair_rest_pose(BakeJob& job, const FarVertices& far_vertices) {
    FrameSummary& summary = job.summary;
    std::vector<Vec3f> repaired = summary.rest;
    summary.rest_replacements = far_vertices.thrown_vertices(summary.rest, {});
    for (const auto& [vertex, position] : summary.rest_replacements) repaired[vertex] = position;
    if (job.inputs.solve.rest != RestMode::keep) summary.rest = repaired;
    return repaired;
}

/// Makes the frames that are solved, in which the thrown vertices stay with their neighbours.
void replace_thrown_vertices(BakeJob& job, const FarVertices& far_vertices, uint64_t memory_limit) {
    const Problem& problem = job.inputs.problem;
    const std::vector<Vec3f> rest = repair_rest_pose(job, far_vertices);
    std::vector<Frames::Edit> edits(job.frames.size());
    std::vector<uint8_t> ever_thrown(problem.vertices);
    FarVertex farthest;
    job.frames.subset(far_vertices.frames()).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            const uint32_t frame = far_vertices.frames()[group.first + i];
            const std::vector<Replacement> replacements =
                far_vertices.thrown_vertices({group.positions[i], problem.vertices}, rest);
            for (const auto& [vertex, position] : replacements) {
                ever_thrown[vertex] = 1;
                if (const float distance = length(group.positions[i][vertex] - position); distance > farthest.distance)
                    farthest = {vertex, frame, distance};
            }
            if (replacements.empty()) continue;
            edits[frame] = [replacements](Vec3f* out) {
                for (const auto& [vertex, position] : replacements) out[vertex] = position;
            };
        }
    });
    if (farthest.distance == 0) return;

    const uint64_t spare_frames = (memory_limit - job.memory.bytes) / (problem.vertices * sizeof(Vec3f));
    job.solved_frames = job.frames.edited(std::move(edits), size_t(std::max<uint64_t>(1, spare_frames)));
    job.has_thrown_vertices = true;
    const auto count = std::ranges::count(ever_thrown, 1);
    job.inputs.notes.push_back(message(
        "thrown_vertices",
        "Vertex {vertex} is thrown {distance_m} off the mesh on {place}{}. The bones do not follow that, so the "
        "worst and RMS gaps show it. Has a simulation blown up?",
        farthest.vertex, in_metres(farthest.distance), problem.describe(farthest.frame),
        count > 1 ? phrase(", the farthest of {count} such vertices", count) : Message()));
}

void note_parked_piece(BakeJob& job, const FarVertex& parked) {
    if (parked.distance == 0) return;
    job.inputs.notes.push_back(message(
        "far_piece",
        "The piece with vertex {vertex} lies {distance_m} from the rest of the mesh on {place}. It needs a bone "
        "of its own, and an engine's bounds for culling must reach that far.",
        parked.vertex, in_metres(parked.distance), job.inputs.problem.describe(parked.frame)));
}

/// A mesh that pops up from a tiny size looks the same as one that blows up, so such frames are solved as they are.
void note_huge_frame(BakeJob& job) {
    constexpr double huge = 50; // times the median size
    std::vector<float> sizes;
    for (const Box& box : job.summary.boxes) sizes.push_back(box.diagonal());
    const auto frame = size_t(std::ranges::max_element(sizes) - sizes.begin());
    const double largest = sizes[frame], times = ratio(largest, percentile(sizes, 50));
    if (times > huge)
        job.inputs.notes.push_back(message("huge_frame",
                                           "The mesh is {times} times its usual size on {place}, and bones that follow "
                                           "that fit the other frames less closely. If a simulation has blown up, "
                                           "leave those frames out.",
                                           std::round(times), job.inputs.problem.describe(frame)));
}

} // namespace

void check_source(BakeJob& job, const Machine& machine) {
    const Problem& problem = job.inputs.problem;
    note_if_still(job);
    const FarVertices far_vertices(problem, job.frames, job.summary, machine.threads);
    if (!problem.start && problem.shapes.empty()) {
        check_rest_pose(job, far_vertices);
        check_collapsed_shells(job);
    }
    if (!far_vertices.frames().empty()) {
        replace_thrown_vertices(job, far_vertices, machine.memory_limit);
        note_parked_piece(job, far_vertices.parked());
    }
    job.summary.rest_box = far_vertices.frames().empty() ? checked_box(job.summary.rest, "the rest pose")
                                                         : far_vertices.bulk_box(job.summary.rest);
    note_huge_frame(job);
}

void find_keyframes(BakeJob& job) {
    Problem& problem = job.inputs.problem;
    const KeyframeOptions& options = job.inputs.keyframes;
    if (options.every > 1 || options.fps > 0) {
        const float size = std::ranges::max(job.summary.boxes, {}, &Box::diagonal).diagonal();
        std::vector<std::vector<uint32_t>> jumps = find_jumps(problem, job.solved_frames, size);
        for (size_t clip = 0; clip < jumps.size(); ++clip) problem.clips[clip].jumps = std::move(jumps[clip]);
    }
    job.keyframes = keyframes_of(problem, options.every);
}

} // namespace bw
