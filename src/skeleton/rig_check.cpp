#include "skeleton/rig_check.hpp"

#include <iomanip>

#include "skeleton/placement_check.hpp"

namespace bw {
namespace {

constexpr double usual_rates[] = {12, 15, 24, 25, 30, 48, 50, 60, 120};

MessageValue seconds(double time) { return {time, text(std::fixed, std::setprecision(2), time, " s")}; }

/// How far the vertex that follows one bone best still strays from it: next to nothing, where cloth is pinned.
double least_slip(const Problem& problem, const Skeleton& skeleton, const SourceSample& source,
                  std::optional<double> fps) {
    std::vector<ModelPose> poses;
    for (const uint32_t frame : source.frames) {
        const auto [clip, index] = problem.place_of(frame);
        const Clip& played = skeleton.model->clips[skeleton.pairing.clips[clip]];
        poses.push_back(pose_at(*skeleton.model, &played, double(index) / fps.value_or(problem.clips[clip].fps)));
    }
    const std::vector<double> slips =
        squared_slips(problem.rig.value(), poses, source, Affine<double>::identity().linear);
    return ratio(std::sqrt(std::ranges::min(slips)), source.size);
}

void check_rate(const Problem& problem, const Skeleton& skeleton, const SourceSample& source) {
    constexpr double pinned = 1e-3, much_tighter = 0.1;
    const double as_given = least_slip(problem, skeleton, source, {});
    if (as_given <= pinned / 10) return;
    for (const double rate : usual_rates)
        require(least_slip(problem, skeleton, source, rate) > std::min(pinned, much_tighter * as_given),
                "frame_rate_mismatch",
                "the source's frame rate is {fps}, but its pinned vertices follow the rig at {rig_fps} {}",
                problem.clips[0].fps, rate, option_phrase("frames a second", "source_fps", text(rate)));
}

} // namespace

void match_lengths(Problem& problem, const Skeleton& skeleton, Notes& notes) {
    for (size_t c = 0; c < problem.clips.size(); ++c) {
        SourceClip& source = problem.clips[c];
        const Clip& clip = skeleton.model->clips[skeleton.pairing.clips[c]];
        const double length = double(source.frames.size() - 1) / source.fps,
                     spare_frames = (length - clip.duration()) * source.fps;
        if (clip.duration() == 0 || (spare_frames > -1.5 && spare_frames < 0.01)) continue;
        if (spare_frames > 0) source.frames.resize(size_t(clip.duration() * source.fps + 0.01) + 1);
        notes.push_back(
            message("length_mismatch",
                    "The source lasts {source_seconds} and the clip \"{clip}\" {clip_seconds}, so {}. If their frame "
                    "rates differ, set [the source's](source_fps); if it has a run-up, [skip that](clip_start).",
                    seconds(length), clip.name, seconds(clip.duration()),
                    spare_frames > 0 ? "the source's last frames are left out" : "the new bones hold their last pose"));
    }
}

void check_agreement(const Problem& problem, const Skeleton& skeleton, const SourceSample& source, Notes& notes) {
    check_placement(problem, skeleton, source, notes);
    check_rate(problem, skeleton, source);
}

} // namespace bw
