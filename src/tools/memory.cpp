// The byte counts here follow the arrays that each stage holds at its peak, with room for what the allocator
// keeps back. The benchmark sets the estimate beside the real peak.
#include "tools/memory.hpp"

#include <algorithm>
#include <array>
#include <iomanip>

#include "cpu/tile_measurer.hpp"
#include "solver/decomposition/schedule.hpp"
#include "solver/garment/garment_examples.hpp"

namespace bw {
namespace {

constexpr double megabyte = 1 << 20;
constexpr double thread_bytes = 0.4 * megabyte;
constexpr double batch_bytes = 2 * megabyte;     // stays in the cache
constexpr double most_kept_back = 20 * megabyte; // of freed memory: larger blocks go back to the system
constexpr uint64_t most_frames_streamed = 16;    // at a time: more would save nothing

MessageValue amount(double bytes) {
    const bool large = bytes >= 1024 * megabyte;
    return {bytes, text(std::fixed, std::setprecision(large ? 2 : 1), bytes / megabyte / (large ? 1024 : 1),
                        large ? " GB" : " MB")};
}

/// A job's sizes, as numbers that cannot overflow.
struct Sizes {
    double vertices, corners, frames, threads;

    Sizes(const JobSize& size, unsigned thread_count)
        : vertices(double(size.vertices)), corners(double(size.corners)), frames(double(size.frames)),
          threads(thread_count) {}

    /// Held from start to end: the faces, the rest pose, and the frames' summary.
    [[nodiscard]] double problem() const {
        return program_bytes + thread_bytes * threads + 5.4 * corners + 26 * vertices +
               frames * (400 + 24 * std::min(vertices, 128.0));
    }

    /// A pass that measures the gaps of that many models with that many joints each: their poses and largest gaps on a
    /// run of frames, and each thread's tile.
    [[nodiscard]] double measuring(double models, double joints) const {
        const double run = std::min(frames, double(cpu::frames_per_run(size_t(vertices))));
        return models * (vertices * (4 + 0.35 * run) + 96 * joints * (run + 16)) +
               std::min(threads, std::ceil(vertices / 512)) * 1.2 * megabyte;
    }

    /// What the angles and the stretch add to that.
    [[nodiscard]] double measuring_surface() const { return 8 * vertices + 9.5 * corners; }
};

/// `fixed` is all but the frames.
MemoryPlan plan_frames(const JobSize& size, double fixed, uint64_t limit) {
    const auto frame = double(size.vertices * sizeof(Vec3f));
    fixed += frame * double(size.frames - size.pulled_frames);
    const double spare = double(limit) - fixed;

    MemoryPlan plan;
    plan.frames_held = size.pulled_frames;
    if (frame * double(size.pulled_frames) > spare)
        plan.frames_held =
            std::min(size.pulled_frames, uint64_t(std::clamp(spare / 2 / frame, 1.0, double(most_frames_streamed))));
    plan.bytes = uint64_t(fixed + frame * double(plan.frames_held));
    return plan;
}

/// A clip's two ends and its seam, and the vertices that a search for a loop samples.
double looping_bytes(const JobSize& size, const KeyframeOptions& keyframes) {
    const double searching = keyframes.find_loop_seconds > 0 ? 12 * megabyte + 400 * double(size.frames) : 0;
    return keyframes.wants_loops() ? (96 + 24 * double(size.clips)) * double(size.vertices) + searching : 0;
}

/// Any frame may be blended. With less room, they are blended again on each pass.
void hold_blended_frames(MemoryPlan& plan, const JobSize& size, uint64_t limit) {
    const uint64_t frame = size.vertices * sizeof(Vec3f);
    plan.frames_blended = std::clamp<uint64_t>((limit - std::min(limit, plan.bytes)) / frame, 1, size.frames);
    plan.bytes += frame * plan.frames_blended;
}

/// A garment's driver: the welded mesh, the examples with the regression's matrices, and the other clips' keyframes.
double driver_bytes(const JobSize& size, double bones, double slots, double fps) {
    const double examples = std::min(double(size.frames), double(most_examples(size_t(bones))));
    return (160 + 2 * slots) * double(size.vertices) + 16 * double(size.corners) + 6 * megabyte +
           examples * (16000 + 48 * double(size.rig_nodes) + 1000 * bones) +
           60 * bones * size.rig_seconds * std::max(fps, 60.0);
}

} // namespace

double bytes_of(const Model& model) {
    double bytes = 200 * double(model.nodes.size());
    for (const Mesh& mesh : model.meshes) {
        bytes += double(mesh.positions.size() * (24 + 8 * mesh.skin.width));
        for (const Shape& shape : mesh.shapes) bytes += 28 * double(shape.vertices.size());
    }
    for (const Clip& clip : model.clips)
        for (const Channel& channel : clip.channels)
            bytes += double(128 + 4 * (channel.times.size() + channel.values.size()));
    return bytes;
}

void refuse_if_over(MemoryPlan& plan, uint64_t limit, const std::string& remedy) {
    if (plan.bytes <= limit) return;
    plan.refusal = message(
        "over_memory_limit",
        "this job needs {bytes} of memory, and the limit is {limit_bytes}; raise [the limit](max_memory), or {}",
        amount(double(plan.bytes)), amount(double(limit)), remedy);
}

JobSize JobSize::of(const Problem& problem) {
    JobSize size{problem.vertices, problem.faces->items.size(), 0, 0};
    for (const SourceClip& clip : problem.clips) {
        size.frames += clip.frames.size();
        size.source_seconds += double(clip.frames.size()) / clip.fps;
        size.pulled_frames += uint64_t(std::ranges::count(clip.frames, nullptr, &Frame::positions));
    }
    size.clips = problem.clips.size();
    if (problem.rig) {
        size.rig_bytes = uint64_t(bytes_of(*problem.rig->model));
        size.rig_nodes = problem.rig->model->nodes.size();
        for (const Clip& clip : problem.rig->model->clips) size.rig_seconds += clip.duration();
    }
    if (problem.start) size.extra_bytes = uint64_t(3 * bytes_of(*problem.start->model)) + 200 * size.vertices;
    for (const TargetMesh& target : problem.targets) size.target_vertices += target.positions.size();
    size.extra_bytes += 400 * size.target_vertices;
    if (!problem.targets.empty())
        size.extra_bytes += 50 * size.corners + 24 * size.vertices + 2 * uint64_t(batch_bytes);
    return size;
}

void require_within(double bytes, uint64_t limit, const std::string& remedy) {
    MemoryPlan plan;
    plan.bytes = uint64_t(bytes);
    refuse_if_over(plan, limit, remedy);
    plan.require_fit();
}

MemoryPlan plan_bake(const JobSize& size, const SolveOptions& solve, const KeyframeOptions& keyframes, unsigned threads,
                     uint64_t limit) {
    const Sizes n(size, threads);
    const size_t keyframe_count = std::min(size.frames, size.frames / keyframes.every + 2);
    const Schedule schedule = make_schedule(solve, size.vertices, keyframe_count);
    const auto padded = [](size_t frames) { return std::ceil(double(frames) / 16) * 16; };
    const double bones = std::min(n.vertices, double(solve.bones)), slots = 8.0 * solve.influences;

    // The coarse level is loaded on all frames just before the fine level is. Its memory is reused if they are as
    // large.
    const double keys = std::min<double>(solve.detail_keys, double(keyframe_count));
    const double path_copies = keys > 0 ? 2 : 1; // the source's, and what the keys leave of it
    const auto level = [&](size_t points, size_t frames) {
        return double(points) * (24 * path_copies * padded(frames) + 300 + 3 * slots);
    };
    const double coarse =
        schedule.coarse_points < schedule.fine_points
            ? std::min(level(schedule.coarse_points, keyframe_count), most_kept_back)
            : level(schedule.coarse_points, keyframe_count > schedule.most_coarse_frames ? schedule.most_coarse_frames
                                                                                         : schedule.coarse_frames);
    const bool scales = solve.bone_scale != BoneScale::none;
    const double levels = coarse + level(schedule.fine_points, keyframe_count) +
                          bones * (48 * (5 * padded(keyframe_count) + 256) + 4000 +
                                   (scales || solve.makes_chains() ? 6400 : 3072) * n.threads) +
                          140 * keys * padded(keyframe_count);
    const double batch_point = 12 * path_copies * padded(keyframe_count) + 120 + 2 * slots;
    const double batch_points = std::min(n.vertices, std::max(256.0, batch_bytes / batch_point));
    const double batches = schedule.fine_points == size.vertices ? 0
                           : 16 * bones > small_batch_points
                               ? batch_points
                               : std::min(n.vertices, n.threads * std::min<double>(batch_points, small_batch_points));
    const double detailed = keys > 0 ? n.vertices + double(size.target_vertices) : 0;
    const double model = (24 + slots) * n.vertices + (scales ? 48 : 32) * bones * double(keyframe_count) +
                         (keyframes.positive_amounts ? 70 : 40) * keys * detailed;
    const double detailing = model + (240 + 28 * keys) * detailed;

    const double sampling = 96 * n.vertices + 12 * n.corners;
    // Going on for outliers holds a second solution, and a sample with up to half as many points again.
    const double further_points =
        std::clamp(n.vertices - double(schedule.fine_points), 0.0, double(schedule.fine_points) / 2);
    const double outliers = (32 + slots) * n.vertices + level(size_t(further_points), keyframe_count);
    // Chains hold a few frames to find their pins, and the strands of the coarse level. Springs hold the body's motion.
    const double chaining = solve.makes_chains() ? 200 * n.vertices + 400 * double(schedule.coarse_points) : 0;
    const double springing = solve.springs ? 96 * 60 * std::min(double(size.rig_nodes), 64.0) *
                                                     (size.source_seconds + 1.5 * double(size.clips)) +
                                                 level(schedule.coarse_points, std::min<size_t>(keyframe_count, 256))
                                           : 0;
    const double solving =
        (56 + slots) * n.vertices + 4 * n.corners + levels + outliers + batches * batch_point + chaining + springing;
    const double quick_model = slots * n.vertices + 80 * bones * double(keyframe_count);
    const double reporting = model + quick_model + n.measuring(2, bones) + n.measuring_surface();
    const double unposing =
        size.rig_bytes == 0 ? 0
                            : (12.0 * unposing_frames + 240 + 2 * slots) * n.vertices + 4 * n.corners + 2 * batch_bytes;
    const double reducing = keyframes.tolerance_mm > 0 ? model + (16 + 3 * slots) * n.vertices +
                                                             (slots + 32 * keys) * detailed + 190 * bones * n.frames
                                                       : 0;
    // The search for a largest gap keeps its trajectory features and its best result, and measures as it goes.
    const double growing = solve.max_gap_mm > 0 ? sampling + solving + reporting : 0;
    const double driving = size.rig_bytes == 0 || keyframes.other_clips == OtherClips::rest
                               ? 0
                               : model + driver_bytes(size, bones, slots, keyframes.fps);
    std::array stages{sampling, unposing, solving, detailing, reporting, reducing, growing, driving};
    std::ranges::sort(stages, std::greater());
    const double peak = stages[0] + std::min(stages[1] * 0.6, most_kept_back) + 3 * double(size.rig_bytes) +
                        double(size.extra_bytes) + looping_bytes(size, keyframes);
    MemoryPlan plan = plan_frames(size, n.problem() + peak, limit);
    if (keyframes.wants_loops() && plan.frames_held == size.pulled_frames) hold_blended_frames(plan, size, limit);

    // Each batch is a pass over the frames, so a streamed job makes them as large as it can.
    plan.batch_points = size_t(batch_points);
    if (plan.frames_held < size.pulled_frames && plan.bytes < limit) {
        const double room = 0.9 * double(limit - plan.bytes) + stages[0] - solving;
        plan.batch_points = size_t(std::min(n.vertices, std::max(256.0, batches + room / batch_point)));
        plan.bytes +=
            uint64_t(std::max(0.0, solving + (double(plan.batch_points) - batches) * batch_point - stages[0]));
        plan.bytes = std::min(plan.bytes, limit);
    }
    refuse_if_over(plan, limit,
                   size.pulled_frames < size.frames
                       ? "use fewer frames, or have them pulled so that they can be streamed"
                   : levels > peak / 2 ? "use fewer bones, or key every second or third frame"
                                       : "use a mesh with fewer vertices");
    return plan;
}

size_t batch_without_paths(const MemoryPlan& plan, const SolveOptions& solve, uint64_t limit) {
    const uint64_t point_bytes = 160 + 24 * solve.influences; // with the copies of what the device sends back
    return plan.batch_points + size_t((limit - plan.bytes) / point_bytes);
}

MemoryPlan plan_budget(const JobSize& size, const Model& character, bool given_reference, unsigned threads,
                       uint64_t limit) {
    const Sizes n(size, threads);
    const double poses = (n.frames + 300) * (230 * double(character.nodes.size()) + 256 * n.threads);
    MemoryPlan plan;
    plan.frames_held = given_reference ? size.pulled_frames : std::min(size.frames, 4 * uint64_t(threads));
    const double frames = 12 * n.vertices * double(plan.frames_held + size.frames - size.pulled_frames);
    plan.bytes = uint64_t(n.problem() + 4 * bytes_of(character) + poses +
                          n.measuring(3, double(character.nodes.size())) + frames);
    refuse_if_over(plan, limit, "fit on fewer clips");
    return plan;
}

MemoryPlan plan_measure(const JobSize& size, unsigned threads, uint64_t limit) {
    const Sizes n(size, threads);
    const double model = 56 * n.vertices + 5.4 * n.corners;
    MemoryPlan plan = plan_frames(size, n.problem() + model + n.measuring(1, 0) + n.measuring_surface(), limit);
    refuse_if_over(plan, limit, "measure a smaller source");
    return plan;
}

} // namespace bw
