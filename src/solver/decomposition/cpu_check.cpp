#include "solver/decomposition/cpu_check.hpp"

#include "solver/decomposition/outliers.hpp"

namespace bw {
namespace {

constexpr size_t checked_points = 256, checked_frames = 16;

/// Of squared gaps. The card measured them before it moved the rest pose, and on all frames, so they do differ.
constexpr float far_off = 9;

/// Times the squared rounding: gaps below this say nothing.
constexpr float only_rounding = 64;

bool are_weights(const Skin& skin, std::span<const uint32_t> points, size_t bones) {
    return std::ranges::all_of(points, [&](uint32_t point) {
        float sum = 0;
        for (const auto [bone, weight] : skin[point]) sum += bone < bones && weight >= 0 ? weight : NAN;
        return std::abs(sum - 1) < 1e-3F;
    });
}

void require_agreement(bool agrees, const char* fault) {
    if (!agrees) throw Unavailable(text("the card's result failed its check on the CPU: ", fault));
}

} // namespace

void check_on_cpu(const Solution& solution, const SolverContext& context) {
    const Motion& motion = context.motion;
    const Surface& surface = context.samples.surface;
    const std::vector<uint32_t> chosen = scattered(surface.size(), checked_points);
    require_agreement(are_weights(solution.points.skin, chosen, solution.poses.bones()), "its weights are not valid");

    // Detail keys are solved from their amounts on all the frames.
    const std::vector<uint32_t> frames =
        spread_frames(motion.frames.size(), solution.amounts.keys > 0 ? motion.frames.size() : checked_frames);
    FrameSubset subset = subset_of(motion, frames);
    const Points points = points_of(chosen, surface, motion, context.machine.threads);
    const std::unique_ptr<Fit> fit = context.machine.reference->load(points, subset.frames, subset.space);
    set_solution(*fit, solution, chosen);
    fit->set_poses(poses_on(solution.poses, frames));
    if (solution.amounts.keys > 0) fit->solve_shapes({solution.amounts});

    WeightStep step = solution.step;
    step.solve_rest = false;
    fit->set_locked(std::vector<uint8_t>(chosen.size(), 1)); // so that this step only measures
    const PointGaps found = fit->solve_weights(step);
    const float noise = only_rounding * motion.exact_error, usual = nearly_worst(solution.gaps.worst);
    for (size_t i = 0; i < chosen.size(); ++i)
        require_agreement(found.error[i] <= far_off * std::max(solution.gaps.worst[chosen[i]], usual) + noise,
                          "its gaps are larger than it said");

    fit->set_locked({});
    const PointGaps& better = fit->solve_weights(step);
    size_t improved = 0;
    for (size_t i = 0; i < chosen.size(); ++i) {
        const bool is_locked = surface.locked.size() > 0 && surface.locked[chosen[i]][0].weight > 0;
        improved += size_t(!is_locked && found.error[i] > far_off * better.error[i] + noise);
    }
    require_agreement(improved <= chosen.size() / 2, "its weights are far from the best");
}

} // namespace bw
