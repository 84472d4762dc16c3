#include "skeleton/rig_check.hpp"

#include <iomanip>

#include "skeleton/rig.hpp"

namespace bw {
namespace {

struct Unit {
    double scale;       ///< that would mend it
    const char* remark; ///< a pattern for `phrase`
};
constexpr Unit units[] = {{1, ""},
                          {0.01, "it seems to be in [centimetres](units=cm)"},
                          {0.001, "it seems to be in [millimetres](units=mm)"},
                          {0.0254, "it seems to be in [inches](units=in)"},
                          {1 / 0.0254, "it is about 40 times too small: check [its unit](units)"},
                          {100, "it is about 100 times too small: check [its unit](units)"},
                          {1000, "it is about 1000 times too small: check [its unit](units)"}};

struct UpAxis {
    Mat3<double> rotation;
    const char* remark;
};
constexpr UpAxis up_axes[] = {
    {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, ""},
    {{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}, "it seems to have [Z up](up=z)"},
    {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}, "it lies on its side, and seems to have had [Y up](up=y)"}};

constexpr double usual_rates[] = {12, 15, 24, 25, 30, 48, 50, 60, 120};

MessageValue seconds(double time) { return {time, text(std::fixed, std::setprecision(2), time, " s")}; }

/// The mean distance from the transformed source to the body, in multiples of its own size.
double distance_to_body(const SourceSample& source, std::span<const BodyPoint> body, const Mat3<double>& rotation,
                        double scale) {
    const std::span<const Vec3d> probes =
        std::span(source.positions[0]).first(std::min<size_t>(64, source.positions[0].size()));
    double sum = 0;
    for (const Vec3d& probe : probes) {
        const Vec3d position = rotation * probe * scale;
        double nearest = 1e300;
        for (const BodyPoint& point : body) nearest = std::min(nearest, squared(point.position - position));
        sum += std::sqrt(nearest);
    }
    return ratio(sum / double(probes.size()), source.size * scale);
}

void check_placement(const Problem& problem, const Skeleton& skeleton, const SourceSample& source, Notes& notes) {
    constexpr double on_the_body = 0.25, far_off = 2, much_nearer = 0.4;
    const std::vector<BodyPoint> body =
        body_points(problem.rig.value(), paired_pose(problem, *skeleton.model, skeleton.pairing, 0));
    const double as_given = distance_to_body(source, body, up_axes[0].rotation, 1);
    if (as_given <= on_the_body) return;

    double best = std::min(much_nearer * as_given, 2 * on_the_body);
    Message remedy;
    for (const Unit& unit : units) {
        for (const UpAxis& up : up_axes) {
            const double distance = distance_to_body(source, body, up.rotation, unit.scale);
            if (distance >= best) continue;
            best = distance;
            remedy = phrase("{}{}{}", phrase(unit.remark), *unit.remark != 0 && *up.remark != 0 ? ", and " : "",
                            phrase(up.remark));
        }
    }
    require(remedy.text.empty(), "source_off_rig", "the source does not sit on the rig: {}", remedy);
    if (as_given > far_off)
        notes.push_back(message(
            "source_far_from_rig",
            "The source lies far from the rig. If it should not, check [its unit](units) and [its up axis](up)."));
}

/// How far the vertex that follows one bone best still strays from it: next to nothing, where cloth is pinned.
double least_slip(const Problem& problem, const Skeleton& skeleton, std::span<const uint8_t> deforming,
                  const SourceSample& source, std::optional<double> fps) {
    std::vector<ModelPose> poses;
    for (const uint32_t frame : source.frames) {
        const auto [clip, index] = problem.place_of(frame);
        const Clip& played = skeleton.model->clips[skeleton.pairing.clips[clip]];
        poses.push_back(pose_at(*skeleton.model, &played, double(index) / fps.value_or(problem.clips[clip].fps)));
    }
    double least = 1e300;
    std::vector<double> distances;
    for (uint32_t node = 0; node < deforming.size(); ++node) {
        if (deforming[node] == 0) continue;
        distances.assign(source.positions[0].size(), 0);
        for (size_t i = 1; i < poses.size(); ++i) {
            const Affine<double> from_first = poses[i].world[node] * inverse(poses[0].world[node]);
            for (size_t v = 0; v < distances.size(); ++v)
                distances[v] =
                    larger(distances[v], squared(from_first * source.positions[0][v] - source.positions[i][v]));
        }
        least = smaller(std::ranges::min(distances), least);
    }
    return ratio(std::sqrt(least), source.size);
}

void check_rate(const Problem& problem, const Skeleton& skeleton, const SourceSample& source) {
    constexpr double pinned = 1e-3, much_tighter = 0.1;
    const std::vector<uint8_t> deforming = deforming_nodes(problem.rig.value());
    const double as_given = least_slip(problem, skeleton, deforming, source, {});
    if (as_given <= pinned / 10) return;
    for (const double rate : usual_rates)
        require(least_slip(problem, skeleton, deforming, source, rate) > std::min(pinned, much_tighter * as_given),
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
