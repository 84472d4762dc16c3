#include "tools/bake/bake_inputs.hpp"

#include <algorithm>

#include "skeleton/rig.hpp"
#include "skeleton/rig_check.hpp"
#include "skeleton/start.hpp"
#include "tools/bake/start_inputs.hpp"

namespace bw {
namespace {

void check_frames(const Problem& problem, const SolveOptions& solve) {
    problem.require_frames();
    for (const SourceClip& clip : problem.clips)
        require(clip.name.empty() || std::ranges::count(problem.clips, clip.name, &SourceClip::name) == 1,
                "duplicate_clip", "there are two clips named \"{clip}\"; give each its own name", clip.name);
    const size_t first = problem.clips[0].first_frame, frames = problem.clips[0].frames.size();
    const size_t rest_frame = solve.rest_frame.value_or(first);
    require(rest_frame >= first && rest_frame < first + frames, "rest_frame_out_of_range",
            "[the rest frame](rest_frame) is {frame}, but the source's frames are {first} to {last}", rest_frame, first,
            first + frames - 1);
    problem.require_shapes();
}

void check_frames_left(const Problem& problem, const SolveOptions& solve) {
    try {
        check_frames(problem, solve);
    } catch (const BadInput& error) {
        refuse(error.message().code, "the source is cut to the length of the character's clip, and then {}",
               error.message());
    }
}

/// Names the clips after the skeleton's. Where that has bones whose motion is given, cuts them to its length too.
void match_clips(BakeInputs& inputs) {
    const Skeleton& skeleton = inputs.skeleton;
    for (size_t c = 0; c < inputs.problem.clips.size(); ++c)
        inputs.problem.clips[c].name = skeleton.model->clips[skeleton.pairing.clips[c]].name;
    if (inputs.problem.rig || skeleton.fixed_or_locked() > 0) match_lengths(inputs.problem, skeleton, inputs.notes);
    check_frames_left(inputs.problem, inputs.solve);
}

} // namespace

BakeInputs check_inputs(Problem given, const BakeOptions& options) {
    BakeInputs inputs{std::move(given), options.solve, options.keyframes, {}, {}};
    const Problem& problem = inputs.problem;

    check_frames(problem, options.solve);

    if (problem.rig) inputs.skeleton = skeleton_of_rig(problem);
    if (problem.start) inputs.skeleton = skeleton_of_start(problem, inputs.notes);
    if (inputs.skeleton.model) match_clips(inputs);
    if (problem.start) apply_start(inputs);
    for (const TargetMesh& target : problem.targets)
        require(target.influences <= inputs.solve.influences, "target_influences_over_limit",
                "the target \"{mesh}\" is to have {influences} [bones on a vertex](target_influences), "
                "which is over [the limit](influences) of {limit}",
                target.name, target.influences, inputs.solve.influences);
    if (!problem.shapes.empty()) {
        inputs.solve.of_shapes = true;
        inputs.solve.rest = RestMode::keep;
        if (!problem.start) inputs.solve.rest_frame = 0;
    }
    return inputs;
}

} // namespace bw
