#include "solver/decomposition/scale_trial.hpp"

#include "geometry/edge_ranges.hpp"
#include "solver/decomposition/coarse_solve.hpp"

namespace bw {

bool gaps_change_size(const Frames& frames, const Lists& faces, std::span<const float> vertex_gaps) {
    constexpr size_t frames_seen = 8;
    constexpr double least_growth = 1.2, least_share = 0.3;
    std::vector<EdgeRange> edges = sample_edges(faces);
    frames.subset(spread_frames(frames.size(), frames_seen)).for_each_group([&](const FrameGroup& group) {
        for (const Vec3f* positions : group.positions) widen(edges, positions);
    });
    double changing = 0, all = 0;
    for (const EdgeRange& edge : edges) {
        const double squared_gap = double(vertex_gaps[edge.from]) * vertex_gaps[edge.from];
        all += squared_gap;
        if (edge.longest > least_growth * edge.shortest) changing += squared_gap;
    }
    return changing > least_share * all;
}

ScaleTrial try_bone_scale(const Samples& samples, Motion& motion, uint32_t bones, uint32_t influences,
                          const Machine& machine, const Progress& progress) {
    const SolveOptions options{.bones = bones, .influences = influences, .quality = Quality::fast};
    const Schedule schedule = make_schedule(options, motion.rest.size(), motion.frames.size());
    const auto rms_with = [&](BoneScale scale) {
        motion.bone_scale = scale;
        const float error = solve_coarse(samples, motion, options, schedule, machine, progress).alternation.error();
        return std::sqrt(double(error) + motion.exact_error);
    };
    const double rigid = rms_with(BoneScale::none);
    return {rms_with(BoneScale::uniform) / rigid, rms_with(BoneScale::axes) / rigid};
}

} // namespace bw
