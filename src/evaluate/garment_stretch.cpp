#include "evaluate/garment_stretch.hpp"

#include <iomanip>

#include "core/statistics.hpp"
#include "core/subsampling.hpp"

namespace bw {
namespace {

constexpr size_t gauged_triangles = 768, gauged_frames = 256;

/// An edge counts as at least this long, as a fraction of the character's size. A shorter one can grow many times over
/// and not be seen.
constexpr double least_gauged_length = 1e-3;

constexpr double torn_stretch = 2;

} // namespace

StretchGauge::StretchGauge(const GarmentTask& task, uint32_t anchor)
    : anchor_(anchor), volume_at_rest_(determinant(pose_at(task.model, nullptr, 0).world[anchor].linear)) {
    const Lists& faces = *task.mesh().faces;
    for (const uint32_t face : scattered(faces.size(), gauged_triangles))
        triangles_.push_back({faces[face][0], faces[face][1], faces[face][2]});
    const auto least = float(least_gauged_length * task.character_size);
    longest_.resize(triangles_.size(), {least, least, least});

    const std::vector<uint32_t> frames = spread_frames(task.frames.size(), gauged_frames);
    task.frames.subset(frames).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            const Vec3f* positions = group.positions[i];
            const auto scale =
                float(scale_in(paired_pose(task.problem, task.model, task.pairing, frames[group.first + i])));
            for (size_t triangle = 0; triangle < triangles_.size(); ++triangle) {
                for (size_t corner = 0; corner < 3; ++corner) {
                    const Vec3f edge =
                        positions[triangles_[triangle][(corner + 1) % 3]] - positions[triangles_[triangle][corner]];
                    longest_[triangle][corner] = larger(longest_[triangle][corner], ratio(length(edge), scale));
                }
            }
        }
    });
}

double StretchGauge::scale_in(const ModelPose& pose) const {
    return std::cbrt(std::abs(determinant(pose.world[anchor_].linear) / volume_at_rest_));
}

void StretchGauge::add_stretches(const PosedMesh& mesh, const ModelPose& pose, std::vector<float>& stretches) const {
    const double scale = scale_in(pose);
    for (size_t triangle = 0; triangle < triangles_.size(); ++triangle) {
        std::array<Vec3d, 3> corners{};
        std::ranges::transform(triangles_[triangle], corners.begin(), [&](uint32_t v) { return mesh[v].position; });
        for (size_t corner = 0; corner < 3; ++corner) {
            const double edge = length(corners[(corner + 1) % 3] - corners[corner]);
            const auto stretch = float(edge / (scale * longest_[triangle][corner]));
            if (std::isfinite(stretch)) stretches.push_back(stretch); // a clip may scale the character to nothing
        }
    }
}

double clip_stretch(std::span<float> stretches) { return stretches.empty() ? 0 : percentile(stretches, 99.9); }

void note_stretch(std::span<const OtherClipReport> clips, Notes& notes) {
    const auto torn = std::ranges::count_if(clips, [](const OtherClipReport& c) { return c.stretch > torn_stretch; });
    if (torn == 0) return;
    const OtherClipReport& worst = *std::ranges::max_element(clips, {}, &OtherClipReport::stretch);
    notes.push_back(message("garment_stretches",
                            "The garment may look torn in {clips} of the other clips. In \"{clip}\" some edges are "
                            "{stretch} times as long as they were ever simulated. Simulate that clip, or allow [more "
                            "bones](bones) or [influences](influences).",
                            size_t(torn), worst.name,
                            MessageValue{worst.stretch, text(std::fixed, std::setprecision(1), worst.stretch)}));
}

} // namespace bw
