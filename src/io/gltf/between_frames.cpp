#include "io/gltf/between_frames.hpp"

#include <array>

#include "core/bounds.hpp"
#include "core/limits.hpp"
#include "core/subsampling.hpp"
#include "core/units.hpp"
#include "io/parts.hpp"

namespace bw::io {
namespace {

/// The step from a frame to the next.
struct FrameStep {
    size_t clip = 0; ///< of the source
    size_t frame = 0;
    double deviation = 0; ///< halfway through it, from a straight path
};

/// The joints of the meshes that the source keeps.
std::vector<uint32_t> selected_joints(const bw_model* model, const Source& source, const SourceOptions& options) {
    std::vector<uint32_t> joints;
    for (size_t part = 0; part < source.parts.size(); ++part) {
        if (!is_selected(source.parts[part].name, options.objects)) continue;
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, part);
        joints.insert(joints.end(), mesh.joints, mesh.joints + mesh.joint_count);
    }
    std::ranges::sort(joints);
    joints.erase(std::unique(joints.begin(), joints.end()), joints.end());
    return joints;
}

/// Of a point that lies `reach` from the joint, as an estimate.
double joint_deviation(const Affine<double>& from, const Affine<double>& halfway, const Affine<double>& to,
                       double reach) {
    const auto same = [](const Affine<double>& a, const Affine<double>& b) {
        return a.translation == b.translation && a.linear.x == b.linear.x && a.linear.y == b.linear.y;
    };
    if (same(halfway, from) || same(halfway, to)) return 0; // it jumps, which no frame rate would follow
    const Affine<double> off = halfway + (from + to) * -0.5;
    return length(off.translation) + reach * std::sqrt(ratio(dot(off.linear, off.linear), dot(to.linear, to.linear)));
}

/// The step in which the joints deviate most. Posing them costs far less than playing the meshes.
FrameStep most_curved_step(const bw_model* model, std::span<const size_t> clips, const Source& source,
                           const SourceOptions& options, double reach) {
    constexpr size_t most_steps = 1000; // of each clip
    const std::vector<uint32_t> joints = selected_joints(model, source, options);
    std::array<std::vector<Affine<double>>, 3> poses; // at the step's start, middle and end
    poses.fill(std::vector<Affine<double>>(get<bw_model_counts>(bw_model_get_counts, model).nodes));
    FrameStep worst;
    for (size_t clip = 0; clip < clips.size(); ++clip) {
        const size_t last =
            std::min({source.clips[clip].frames - 1, options.last_frame.value_or(SIZE_MAX), size_t(most_frames)});
        for (const uint32_t step : spread_frames(last - std::min(last, options.first_frame), most_steps)) {
            const size_t frame = options.first_frame + step;
            for (size_t i = 0; i < poses.size(); ++i)
                call(bw_model_pose, model, int64_t(clips[clip]),
                     (double(frame) + 0.5 * double(i)) / source.clips[clip].fps, nullptr, &poses[i][0].linear.x.x);
            for (const uint32_t joint : joints)
                if (const double deviation = joint_deviation(poses[0][joint], poses[1][joint], poses[2][joint], reach);
                    deviation > worst.deviation)
                    worst = {clip, frame, deviation};
        }
    }
    return worst;
}

/// The largest deviation of any vertex that the source keeps.
double vertex_deviation(const bw_model* model, size_t clip, const FrameStep& step, const Source& source,
                        const SourceOptions& options) {
    std::array<std::vector<Vec3f>, 3> positions;
    for (size_t i = 0; i < positions.size(); ++i) {
        positions[i].resize(source.vertices);
        call(bw_model_play, model, int64_t(clip), (double(step.frame) + 0.5 * double(i)) / source.clips[step.clip].fps,
             &positions[i][0].x, nullptr);
    }
    float most = 0;
    size_t first = 0;
    for (const Part& part : source.parts) {
        if (is_selected(part.name, options.objects))
            for (size_t v = first; v < first + part.vertices; ++v)
                most = std::max(most, length(positions[1][v] - (positions[0][v] + positions[2][v]) * 0.5F));
        first += part.vertices;
    }
    return most;
}

} // namespace

void note_motion_between_frames(const bw_model* model, std::span<const size_t> clips, const Source& source,
                                const SourceOptions& options) {
    constexpr double usual_reach = 0.1, visible = 0.01; // times the size of the meshes
    const std::optional<Box> box = box_of(source.rest);
    if (!box) return;
    const FrameStep step = most_curved_step(model, clips, source, options, usual_reach * box->diagonal());
    if (step.deviation == 0) return;
    const double deviation = vertex_deviation(model, clips[step.clip], step, source, options);
    if (deviation <= visible * box->diagonal()) return;
    const ClipReader& clip = source.clips[step.clip];
    options.note(text("Between frames ", step.frame, " and ", step.frame + 1, " of \"", clip.name,
                      "\" the mesh moves in an arc, ",
                      std::round(deviation * mm_per_unit * options.metres_per_unit.value_or(1)),
                      " mm from a straight path. Gaps are measured on frames, so the result may be that far off in "
                      "between. A higher --fps, such as ",
                      std::round(2 * clip.fps), ", follows it more closely."));
}

} // namespace bw::io
