#include "solver/decomposition/cpu_check.hpp"

#include <cfloat>

#include "solver/decomposition/outliers.hpp"

namespace bw {
namespace {

constexpr size_t checked_points = 256, checked_frames = 16;

/// Of squared gaps. The card measured them before it moved the rest pose, and on all frames, so they do differ.
constexpr float far_off = 9;

/// The fraction by which two measures of the same squared gaps may differ.
constexpr float nearly_equal = 0.1F;

/// Times the squared rounding: a difference below this says nothing.
constexpr float only_rounding = 1000;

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

/// The solution on a sample of the points and frames.
class SampledSolution {
public:
    SampledSolution(const Solution& solution, std::span<const uint32_t> chosen, const SolverContext& context)
        : solution_(solution), chosen_(chosen),
          points_(points_of(chosen, context.samples.surface, context.motion, context.machine.threads)) {
        // Detail keys are solved from their amounts on all the frames.
        const size_t frames = context.motion.frames.size();
        const std::vector<uint32_t> some = spread_frames(frames, solution.amounts.keys > 0 ? frames : checked_frames);
        subset_.emplace(subset_of(context.motion, some));
        poses_ = poses_on(solution.poses, some);
    }

    /// Each point's error, as that backend measures it.
    std::vector<float> errors_on(Backend& backend) {
        const std::unique_ptr<Fit> fit = backend.load(points_, subset_->frames, subset_->space);
        set_solution(*fit, solution_.points, poses_, chosen_);
        if (solution_.amounts.keys > 0) fit->solve_shapes({solution_.amounts});
        return measure_points(*fit, solution_.step).error;
    }

    /// The same, with weights and offsets that the backend solves from the level's.
    std::vector<float> errors_if_solved_on(Backend& backend, const Level& level) {
        std::vector<uint32_t> regions;
        for (const uint32_t point : chosen_) regions.push_back(level.sample.region_of_point[point]);
        const std::unique_ptr<Fit> fit = backend.load(points_, subset_->frames, subset_->space);
        fit->set_poses(poses_);
        fit->upsample(level.values(poses_.bones()), regions);
        return solve_from_blend(*fit, solution_.step, solution_.amounts).error;
    }

    /// The squared rounding of a point's skinned position, which is coarse on a piece that lies far away.
    [[nodiscard]] float rounding_error(size_t point) const {
        float reach = squared(points_.rest[point]);
        for (const Influence& slot : solution_.points.skin[chosen_[point]])
            for (const Affine<float>& pose : poses_[slot.bone].first(slot.weight > 0 ? poses_.frames : 0))
                reach = std::max(reach, squared(pose.translation));
        return FLT_EPSILON * FLT_EPSILON * reach;
    }

private:
    const Solution& solution_;
    std::span<const uint32_t> chosen_;
    Points points_;
    std::optional<FrameSubset> subset_;
    Poses poses_;
};

} // namespace

void check_on_cpu(const Solution& solution, const Alternation& alternation, const SolverContext& context) {
    const Surface& surface = context.samples.surface;
    const std::vector<uint32_t> chosen = scattered(surface.size(), checked_points);
    require_agreement(are_weights(solution.points.skin, chosen, solution.poses.bones()), "its weights are not valid");

    SampledSolution sampled(solution, chosen, context);
    Backend& cpu = *context.machine.reference;
    const std::vector<float> on_cpu = sampled.errors_on(cpu), on_card = sampled.errors_on(context.machine.backend),
                             attainable = sampled.errors_if_solved_on(cpu, alternation.level());
    const float usual_gap = nearly_worst(solution.gaps.worst);
    size_t far_from_best = 0;
    for (size_t i = 0; i < chosen.size(); ++i) {
        const float noise = only_rounding * std::max(context.motion.exact_error, sampled.rounding_error(i));
        require_agreement(std::abs(on_card[i] - on_cpu[i]) <= nearly_equal * on_cpu[i] + noise,
                          "its gaps differ from the CPU's");
        require_agreement(on_cpu[i] <= far_off * std::max(solution.gaps.worst[chosen[i]], usual_gap) + noise,
                          "its gaps are larger than it said");
        // On a few frames, and with no neighbours to agree with, the CPU may well beat the level's usual error.
        far_from_best += size_t(on_cpu[i] > far_off * std::max(attainable[i], alternation.error()) + noise);
    }
    require_agreement(far_from_best <= chosen.size() / 2, "its weights are far from the best");
}

} // namespace bw
