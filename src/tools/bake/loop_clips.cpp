#include "tools/bake/loop_clips.hpp"

#include <iomanip>
#include <numeric>

#include "skeleton/baked_clips.hpp"
#include "skeleton/given_loop.hpp"
#include "solver/loops/loop_search.hpp"
#include "solver/loops/periodic_source.hpp"
#include "tools/bake/check_source.hpp"

namespace bw {
namespace {

/// Counted over all clips.
std::vector<uint32_t> frames_of_clip(const Problem& problem, size_t clip) {
    uint32_t first = 0;
    for (size_t before = 0; before < clip; ++before) first += uint32_t(problem.clips[before].frames.size());
    std::vector<uint32_t> frames(problem.clips[clip].frames.size());
    std::iota(frames.begin(), frames.end(), first);
    return frames;
}

/// Whether the mesh ends a clip about as it began, or a step before that.
bool source_loops(const FrameSummary& summary, std::span<const uint32_t> frames) {
    constexpr double most_steps = 2, same_pose = 0.1; // of the farthest that it gets from its first frame
    if (frames.size() < least_loop_keyframes) return false;
    const size_t probes = summary.probes.size();
    const auto distance = [&](uint32_t a, uint32_t b) {
        double sum = 0;
        for (size_t i = 0; i < probes; ++i)
            sum += length(summary.probe_trajectories[a * probes + i] - summary.probe_trajectories[b * probes + i]);
        return sum;
    };
    const uint32_t first = frames.front(), last = frames.back();
    double farthest = 0;
    for (const uint32_t frame : frames) farthest = std::max(farthest, distance(first, frame));
    const double seam = distance(first, last), step = std::max(distance(first, first + 1), distance(last - 1, last));
    return seam <= same_pose * farthest || (seam < most_steps * step && seam < distance(first, last - 1));
}

void choose_by_motion(BakeJob& job) {
    BakeInputs& inputs = job.inputs;
    std::vector<SourceClip>& clips = inputs.problem.clips;
    const bool has_character = inputs.skeleton.fixed_or_locked() > 0;
    for (size_t c = 0; c < clips.size(); ++c)
        clips[c].loops = has_character ? given_bones_loop(inputs.problem, inputs.skeleton, c)
                                       : source_loops(job.summary, frames_of_clip(inputs.problem, c));
    if (std::ranges::none_of(clips, &SourceClip::loops))
        inputs.notes.push_back(message("no_clip_loops",
                                       "No clip was made to loop, since in none does the {} end as it began. To loop "
                                       "one anyway, [name it](loop_clips).",
                                       has_character ? "character" : "source"));
}

/// Drops all other frames from the job.
void keep_frames(BakeJob& job, std::span<const uint32_t> kept) {
    FrameSummary& summary = job.summary;
    const size_t probes = summary.probes.size();
    for (size_t i = 0; i < kept.size(); ++i) {
        summary.boxes[i] = summary.boxes[kept[i]];
        for (size_t probe = 0; probe < probes; ++probe)
            summary.probe_trajectories[i * probes + probe] = summary.probe_trajectories[kept[i] * probes + probe];
    }
    summary.boxes.resize(kept.size());
    summary.probe_trajectories.resize(kept.size() * probes);
    job.frames = job.frames.subset(kept);
    job.solved_frames = job.solved_frames.subset(kept);
}

/// A rest pose that is just the source's first frame gives way to the loop's, which the bones follow more closely.
void rest_on_first_kept_frame(BakeJob& job) {
    const SolveOptions& options = job.inputs.solve;
    if (job.rest_frame || !job.inputs.problem.rest.empty() || options.rest == RestMode::keep ||
        options.bone_scale != BoneScale::none)
        return;
    FrameSummary& summary = job.summary;
    job.solved_frames.subset(std::array{0U}).for_each_group([&](const FrameGroup& group) {
        std::copy_n(group.positions[0], summary.rest.size(), summary.rest.begin());
    });
    summary.rest_replacements.clear();
    summary.rest_box = checked_box(summary.rest, "the rest pose");
}

size_t least_steps_of_loop(const SourceClip& clip, double seconds) {
    const double steps = std::max(std::ceil(seconds * clip.fps - 1e-6), double(least_loop_keyframes - 1));
    const double own_seconds = double(clip.frames.size() - 1) / clip.fps;
    require(
        steps < double(clip.frames.size()), "clip_shorter_than_loop",
        "the clip \"{clip}\" lasts {seconds}, which is too short for [the loop that is to be found](find_loop_seconds)",
        clip.name, MessageValue(own_seconds, text(std::setprecision(3), own_seconds, " s")));
    return size_t(steps);
}

} // namespace

void choose_looping_clips(BakeJob& job) {
    std::vector<SourceClip>& clips = job.inputs.problem.clips;
    const std::vector<std::string>& names = job.inputs.keyframes.loop_clips;
    const auto has_clip = [&](const std::string& name) {
        return std::ranges::count(clips, name, &SourceClip::name) > 0;
    };
    for (const std::string& name : names)
        require(has_clip(name) || name == "auto", "loop_clip_not_found",
                "\"{clip}\" is among [the clips to loop](loop_clips), but is not baked; the clips are {clips}", name,
                listed(clips, &SourceClip::name));
    if (std::ranges::count(names, "auto") > 0 && !has_clip("auto")) {
        require(job.inputs.keyframes.find_loop_seconds == 0, "conflicting_options",
                "[finding a loop](find_loop_seconds) cannot go with [auto](loop_clips), which takes the clips that "
                "loop already: name the clips instead");
        choose_by_motion(job);
    }
    for (SourceClip& clip : clips)
        clip.loops |= names.empty() ? job.inputs.keyframes.wants_loops() : std::ranges::count(names, clip.name) > 0;
}

void find_loops(BakeJob& job, const Progress& progress) {
    const double seconds = job.inputs.keyframes.find_loop_seconds;
    if (seconds == 0) return;
    require(job.inputs.skeleton.fixed_or_locked() == 0, "conflicting_options",
            "[finding a loop](find_loop_seconds) cannot go with [a start](start) that has bones of another mesh: their "
            "motion sets each clip's length");
    std::vector<SourceClip> clips = job.inputs.problem.clips;
    std::vector<uint32_t> kept;
    for (size_t c = 0; c < clips.size(); ++c) {
        SourceClip& clip = clips[c];
        require(!clip.loops || !job.inputs.skeleton.model || given_seconds(job.inputs.skeleton, c) == 0,
                "conflicting_options",
                "[finding a loop](find_loop_seconds) cannot go with [a start](start) whose clip \"{clip}\" also "
                "animates other things: those set its length",
                clip.name);
        const std::vector<uint32_t> frames = frames_of_clip(job.inputs.problem, c);
        const auto [first, last, rounding] =
            clip.loops ? find_loop(job.solved_frames.subset(frames), least_steps_of_loop(clip, seconds), progress)
                       : FoundLoop{0, frames.size() - 1};
        kept.insert(kept.end(), &frames[first], &frames[last] + 1);
        clip.frames = std::vector<Frame>(&clip.frames[first], &clip.frames[last] + 1);
        clip.first_frame += first;
        clip.rounding_seconds = rounding / clip.fps;
    }
    job.inputs.problem.clips = std::move(clips);
    keep_frames(job, kept);
    if (kept.front() > 0) rest_on_first_kept_frame(job);
    find_keyframes(job);
}

void make_source_periodic(BakeJob& job) {
    if (job.inputs.solve.bone_scale != BoneScale::none) return; // it would shear pieces that are met exactly
    Problem& problem = job.inputs.problem;
    const Skeleton& skeleton = job.inputs.skeleton;
    const std::vector<uint32_t> nodes = given_nodes(skeleton);
    std::vector<Frames::Edit> edits(job.solved_frames.size());
    for (size_t c = 0; c < problem.clips.size(); ++c) {
        // Where the character jumps at the seam, so must what lies on it. Only the new bones are blended then.
        if (!problem.clips[c].loops || (!nodes.empty() && !given_bones_loop(problem, skeleton, c))) continue;
        const auto given = [&](double seconds) {
            const ModelPose pose = pose_at(*skeleton.model, &skeleton.model->clips[skeleton.pairing.clips[c]], seconds);
            std::vector<Affine<double>> matrices(nodes.size());
            std::ranges::transform(nodes, matrices.begin(), [&](uint32_t node) { return pose.world[node]; });
            return matrices;
        };
        const std::vector<uint32_t> frames = frames_of_clip(problem, c);
        const LoopTiming timing = loop_timing(problem.clips[c], given_seconds(skeleton, c), job.inputs.keyframes);
        std::ranges::move(loop_edits(job.solved_frames.subset(frames), *problem.faces, timing, given),
                          &edits[frames.front()]);
        problem.clips[c].is_periodic = bool(edits[frames.back()]);
    }
    if (std::ranges::any_of(edits, [](const Frames::Edit& edit) { return bool(edit); }))
        job.solved_frames = job.solved_frames.edited(std::move(edits), job.memory.frames_blended);
}

} // namespace bw
