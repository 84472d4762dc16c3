#include "backend/spot_check.hpp"

#include "core/error.hpp"
#include "core/subsampling.hpp"

namespace bw {
namespace {

constexpr size_t spot_vertices = 256, spot_frames = 4;

/// Whether a gap is at most another, apart from rounding.
bool within(double gap_mm, double limit_mm) { return gap_mm <= limit_mm * (1 + 1e-4) + 1e-4; }

/// The paired meshes in one pose, with their vertices numbered one mesh after another.
class PosedMeshes {
public:
    PosedMeshes(const Playback& playback, size_t frame) {
        const ModelPose pose = playback.pose(frame);
        for (const uint32_t mesh : playback.meshes) meshes_.emplace_back(playback.model, mesh, pose);
    }

    [[nodiscard]] Vec3d position(size_t vertex) const {
        auto mesh = meshes_.begin();
        for (; vertex >= mesh->size(); ++mesh) vertex -= mesh->size();
        return (*mesh)[vertex].position;
    }

private:
    std::vector<PosedMesh> meshes_;
};

/// The worst vertex has the worst gap, and no other has more than that, or than its own worst.
bool frame_agrees(const Measured& measured, size_t frame, const Vec3f* source, const Playback& playback) {
    const FrameFigures& figures = measured.frames[frame];
    const std::vector<float>& worst_mm = measured.vertex_worst_mm;
    const PosedMeshes posed(playback, frame);
    const auto gap_mm = [&](size_t v) { return length(posed.position(v) - as<double>(source[v])) * mm_per_unit; };
    if (!std::isfinite(figures.squares))
        return !std::ranges::all_of(first_indices(worst_mm.size()),
                                    [&](uint32_t v) { return std::isfinite(gap_mm(v)); });
    return figures.worst_vertex < worst_mm.size() && within(figures.worst_mm, gap_mm(figures.worst_vertex)) &&
           std::ranges::all_of(scattered(worst_mm.size(), spot_vertices), [&](uint32_t vertex) {
               return within(gap_mm(vertex), std::min(figures.worst_mm, worst_mm[vertex]));
           });
}

} // namespace

void spot_check(const Measured& measured, const Frames& frames, const Playback& playback) {
    const auto worst = std::ranges::max_element(measured.frames, {}, [](const FrameFigures& frame) {
        return std::isfinite(frame.squares) ? frame.worst_mm : INFINITY;
    });
    std::vector<uint32_t> chosen = spread_frames(frames.size(), std::isfinite(worst->squares) ? spot_frames : 0);
    chosen.push_back(uint32_t(worst - measured.frames.begin()));
    frames.subset(chosen).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i)
            if (!frame_agrees(measured, chosen[group.first + i], group.positions[i], playback))
                throw Unavailable("the gaps that the card measured differ from the CPU's");
    });
}

} // namespace bw
