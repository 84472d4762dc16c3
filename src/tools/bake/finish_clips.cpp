#include "tools/bake/finish_clips.hpp"

#include <algorithm>

#include "model/detail_keys.hpp"
#include "skeleton/baked_clips.hpp"

namespace bw {
namespace {

/// The keyframe options, with no more tolerance than the bones have left of a largest gap.
KeyframeOptions within_largest_gap(const BakeInputs& inputs, const BakeResult& result) {
    KeyframeOptions options = inputs.keyframes;
    if (!result.details.growth) return options;
    double left_mm = reserved_for_reduction_mm(inputs);
    for (const GrowthStep& step : result.details.growth->curve)
        if (step.measured && step.bones == result.solved_bones)
            left_mm = std::max(left_mm, inputs.solve.max_gap_mm - step.worst_mm);
    options.tolerance_mm = std::min(options.tolerance_mm, left_mm);
    return options;
}

} // namespace

double reserved_for_reduction_mm(const BakeInputs& inputs) {
    return std::min(inputs.keyframes.tolerance_mm, inputs.solve.max_gap_mm / 4);
}

void finish_clips(const BakeInputs& inputs, BakeResult& result, bool with_report, const Progress& progress) {
    if (!inputs.problem.shapes.empty() && !inputs.problem.start) hold_still_on_neutral(result.baked);
    if (with_report && std::ranges::any_of(inputs.problem.clips, &SourceClip::loops))
        result.unlooped = result.baked.model.clips;
    close_loops(result.baked, inputs.problem, inputs.keyframes);
    if (inputs.keyframes.tolerance_mm > 0) {
        const KeyframeOptions options = within_largest_gap(inputs, result);
        const double looped_at = result.unlooped.empty() ? 1 : 0.5;
        result.details.reduction =
            reduce_baked_keyframes(result.baked, inputs.problem, options, progress.part(0, looped_at));
        if (!result.unlooped.empty()) { // or the tolerance would count as the loop's cost
            result.baked.model.clips.swap(result.unlooped);
            reduce_baked_keyframes(result.baked, inputs.problem, options, progress.part(looped_at, 1));
            result.baked.model.clips.swap(result.unlooped);
        }
    }
    key_opposites(result.baked.model);
}

} // namespace bw
