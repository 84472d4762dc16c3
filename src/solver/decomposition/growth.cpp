#include "solver/decomposition/growth.hpp"

#include <map>

#include "core/units.hpp"
#include "solver/decomposition/outliers.hpp"
#include "solver/decomposition/worst_points.hpp"

namespace bw {
namespace {

constexpr uint32_t usual_first_bones = 12;

/// The search ends when it could save no more than this fraction of the bones.
constexpr double least_saving = 0.1;

/// A solve is finished if at least this fraction of its bones seems to be needed. If it then meets the limit, though
/// its plain result was that many times above it, the search ends too: fewer bones would take many passes.
constexpr double finishing_fraction = 0.7, far_above_limit = 1.3;

/// The worst gap falls with a power of the number of bones: on cloth 0.3 to 0.8, and on smooth motion up to 2.5.
constexpr double usual_power = 0.7, least_power = 0.3, most_power = 2.5;

/// One step of the search changes the number of bones by at most this factor.
constexpr double largest_step = 3;

/// Passes of `solve_towards_limit`. Each aims at no less than the first of these fractions of the worst gap, and as a
/// rule reaches the second.
constexpr int most_limit_passes = 4;
constexpr double boldest_aim = 0.75, usual_reach = 0.86;

/// What is known of one number of bones.
struct Trial {
    uint32_t bones;
    double coarse_mm;                  ///< the coarse solve's nearly worst gap, less what detail keys would take
    std::optional<double> measured_mm; ///< the whole mesh's worst gap, if the solve was finished
    bool all_used;                     ///< else more bones would be of no use either
    double plain_mm = 0;               ///< that gap before any solving towards the limit

    /// A plain solve's worst gap is as a rule a fifth above `coarse_mm`, and solving towards the limit takes that off.
    /// With few bones, where each one matters, a trial gets the benefit of the doubt.
    [[nodiscard]] double estimated_mm() const { return coarse_mm * (bones <= 8 ? 0.7 : 1); }
    [[nodiscard]] double expected_mm() const { return measured_mm.value_or(estimated_mm()); }
};

class BoneCountSearch {
public:
    BoneCountSearch(uint32_t cap, const SolveStages& stages, const SolverContext& context,
                    const Constraints& constraints)
        : stages_(stages), context_(context), constraints_(constraints), limit_mm_(context.options.max_gap_mm),
          given_(context.motion.given.bones()), cap_(cap) {}

    Decomposition run(const Progress& progress) {
        std::optional<uint32_t> count = context_.options.bones;
        for (int pass = 0; count; ++pass) {
            try_bones(*count, progress.part(1 - std::pow(0.6, pass), 1 - std::pow(0.6, pass + 1)));
            count = next_count();
        }
        for (const Trial& trial : trials_)
            if (!trial.measured_mm && !meets(trial))
                curve_.emplace(trial.bones, GrowthStep{trial.bones, trial.expected_mm(), false});
        for (const auto& [bones, step] : curve_) best_.growth.push_back(step);
        return std::move(best_);
    }

private:
    [[nodiscard]] double mm_per_solver_unit() const { return mm_per_unit / context_.motion.space.scale; }
    [[nodiscard]] double in_mm(double squared_gap) const { return std::sqrt(squared_gap) * mm_per_solver_unit(); }
    [[nodiscard]] bool meets(const Trial& trial) const { return trial.expected_mm() <= limit_mm_; }

    /// Runs the coarse solve, and the later stages too if this is still the most promising number after it. Only one
    /// fit is held at a time, so coming back to a number runs its coarse solve again.
    void try_bones(uint32_t count, const Progress& progress) {
        LevelFit fit = stages_.place_bones(count, progress.part(0, 0.4));
        auto trial = std::ranges::lower_bound(trials_, count, {}, &Trial::bones);
        if (trial == trials_.end() || trial->bones != count)
            trial = trials_.insert(
                trial, {count, left_by_keys_.value_or(1) * in_mm(nearly_worst(fit.alternation.gaps().worst)),
                        std::nullopt, fit.alternation.bones() >= given_ + count});
        const bool shows_keys = context_.options.detail_keys > 0 && !left_by_keys_;
        if (!shows_keys && next_count() != count) return;

        Solution solution = stages_.finish(fit, progress.part(0.4, 0.7));
        if (shows_keys) {
            left_by_keys_ = std::min(1.0, ratio(in_mm(nearly_worst(solution.gaps.worst)), trial->coarse_mm));
            trial->coarse_mm *= *left_by_keys_;
        }
        trial->all_used = solution.poses.bones() >= given_ + count || !solution.exact;
        trial->plain_mm = in_mm(std::ranges::max(solution.gaps.worst));
        trial->measured_mm = close_worst_gaps(fit, std::move(solution), count, progress.part(0.7, 1));
    }

    /// Solves towards the limit for as long as it is within reach, or at the cap for as long as that may gain anything.
    /// Returns the least gap that was measured.
    double close_worst_gaps(LevelFit& fit, Solution solution, uint32_t count, const Progress& progress) {
        double least_mm = INFINITY, aim_mm = limit_mm_;
        for (int passes_left = most_limit_passes;; --passes_left) {
            const double gap_mm = in_mm(std::ranges::max(solution.gaps.worst));
            const bool within_reach = count == cap_ || gap_mm * std::pow(usual_reach, passes_left) <= aim_mm;
            const bool last = passes_left == 0 || !within_reach || solution.exact;
            if (gap_mm <= aim_mm || last || count == cap_) {
                const double measured_mm = measure(solution);
                least_mm = std::min(least_mm, measured_mm);
                if (measured_mm <= limit_mm_ || last) return least_mm;
                aim_mm = limit_mm_ * gap_mm / measured_mm; // the solver does not see the frames between keyframes
            }
            const double aim = std::max(aim_mm, boldest_aim * gap_mm) / mm_per_solver_unit();
            solution = solve_towards_limit(fit, solution, float(aim * aim), given_ + count, context_, progress);
        }
    }

    /// Returns the worst gap of the solution as it would be written, and keeps it if it is the best so far.
    double measure(const Solution& solution) {
        Decomposition solved = stages_.to_vertices(solution);
        const auto count = uint32_t(solved.poses.bones() - given_);
        const double gap_mm = constraints_.measure_worst_mm(solved);

        GrowthStep& step = curve_[count];
        if (!step.measured || gap_mm < step.worst_mm) step = {count, gap_mm, true};
        const bool fewer = solved.poses.bones() < best_.poses.bones();
        if (best_mm_ > limit_mm_ ? gap_mm < best_mm_ : gap_mm <= limit_mm_ && fewer) {
            best_ = std::move(solved);
            best_mm_ = gap_mm;
        }
        return gap_mm;
    }

    /// The trial with the fewest bones that meets the limit, or is expected to. A measured miss overrules what was
    /// only expected of fewer bones.
    [[nodiscard]] std::vector<Trial>::const_iterator first_that_meets() const {
        auto first = trials_.end();
        for (auto trial = trials_.begin(); trial != trials_.end(); ++trial) {
            if (first == trials_.end() && meets(*trial)) first = trial;
            if (trial->measured_mm && meets(*trial)) break;
            if (trial->measured_mm) first = trials_.end();
        }
        return first;
    }

    /// A new number of bones, or one whose solve is worth finishing. Empty when the search is over.
    [[nodiscard]] std::optional<uint32_t> next_count() const {
        const auto to_finish = [](const Trial& trial) {
            return trial.measured_mm ? std::nullopt : std::optional(trial.bones);
        };
        const auto meeting = first_that_meets();
        if (meeting == trials_.end()) {
            const Trial& most = trials_.back();
            if (most.bones == cap_ || !most.all_used) return to_finish(most);
            const double power = trials_.size() > 1 ? power_between(trials_[trials_.size() - 2], most) : usual_power;
            return std::min(cap_, std::max(most.bones + step_at(most), estimate(most, most.expected_mm(), power)));
        }

        const std::optional fewer = worth_trying_below(*meeting, meeting == trials_.begin() ? nullptr : &meeting[-1]);
        return fewer ? fewer : to_finish(*meeting);
    }

    /// A number of bones between a trial that meets the limit and the one before it, if any, which does not.
    [[nodiscard]] std::optional<uint32_t> worth_trying_below(const Trial& meeting, const Trial* missing) const {
        const uint32_t lowest = missing != nullptr ? missing->bones + 1 : given_ > 0 ? 0 : 1;
        if (missing != nullptr && missing->measured_mm && meeting.measured_mm) // the estimates have failed here
            return meeting.bones > missing->bones + step_at(meeting) ? std::optional((lowest + meeting.bones) / 2)
                                                                     : std::nullopt;

        const double power = missing != nullptr ? power_between(*missing, meeting) : usual_power;
        const double hoped_mm = std::min(meeting.expected_mm(), meeting.estimated_mm());
        const uint32_t wanted = std::max(lowest, estimate(meeting, hoped_mm, power));
        const bool little_to_save = wanted + step_at(meeting) > meeting.bones;
        const bool worth_finishing = !meeting.measured_mm && wanted >= finishing_fraction * meeting.bones;
        if (little_to_save || worth_finishing || meeting.plain_mm > far_above_limit * limit_mm_) return {};
        // A number at either end of a wide range would narrow it little.
        const uint32_t margin = missing != nullptr ? (meeting.bones - lowest) / 5 : 0;
        return std::clamp(wanted, lowest + margin, meeting.bones - 1 - margin);
    }

    [[nodiscard]] static uint32_t step_at(const Trial& trial) { return 1 + uint32_t(least_saving * trial.bones); }

    /// Given bones do some of the work, but only as much as a few new ones would.
    [[nodiscard]] double working_bones(const Trial& trial) const {
        return double(trial.bones + std::min<size_t>(given_, usual_first_bones));
    }

    [[nodiscard]] double power_between(const Trial& fewer, const Trial& more) const {
        constexpr double tiny = 1e-30; // either may be exact
        const double fall = std::log((fewer.coarse_mm + tiny) / (more.coarse_mm + tiny));
        return std::clamp(fall / std::log(working_bones(more) / working_bones(fewer)), least_power, most_power);
    }

    /// The bones that would just meet the limit, if this trial's leave that gap.
    [[nodiscard]] uint32_t estimate(const Trial& trial, double gap_mm, double power) const {
        const double factor = std::clamp(std::pow(gap_mm / limit_mm_, 1 / power), 1 / largest_step, largest_step);
        return uint32_t(std::max(0.0, std::round(trial.bones + working_bones(trial) * (factor - 1))));
    }

    const SolveStages& stages_;
    const SolverContext& context_;
    const Constraints& constraints_;
    double limit_mm_;
    size_t given_;
    uint32_t cap_;

    std::optional<double> left_by_keys_; ///< the fraction of a coarse solve's gap, as the first trial shows it
    std::vector<Trial> trials_;          ///< by rising bones
    std::map<uint32_t, GrowthStep> curve_;
    Decomposition best_;
    double best_mm_ = INFINITY;
};

} // namespace

uint32_t first_bones(const SolveOptions& options, const Shells& shells) {
    const uint32_t pieces = shells.count <= options.bones ? shells.count : 0; // rigid ones need a bone each
    return std::min(options.bones, std::max(usual_first_bones, pieces));
}

Decomposition search_bone_count(uint32_t cap, const SolveStages& stages, const SolverContext& context,
                                const Constraints& constraints, const Progress& progress) {
    return BoneCountSearch(cap, stages, context, constraints).run(progress);
}

} // namespace bw
