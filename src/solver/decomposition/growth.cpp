#include "solver/decomposition/growth.hpp"

#include <map>

#include "core/statistics.hpp"
#include "core/units.hpp"
#include "solver/decomposition/add_remove_bones.hpp"

namespace bw {
namespace {

/// Clusters place this many well, in less time than growing to them would take.
constexpr uint32_t usual_first_bones = 12;

/// A step adds one bone and this fraction of them: a smaller one would be lost in the scatter of the worst gap.
constexpr double least_step = 0.1;

/// A measured gap up to this many times the limit is worth another try with the same bones.
constexpr double near_miss = 1.2;
constexpr int most_tries = 2;

/// The bones needed go with about this power of the worst gap: from 1 for a few bones, to 2 for many.
constexpr double bones_per_gap = 1.4;

/// The ratio of a fit's worst gap to its 98th percentile: as a rule, and at most but for an outlier.
constexpr double usual_worst_ratio = 1.55, most_worst_ratio = 1.7;

/// A change of bones up to this fraction is made on the fine fit. A larger one needs the coarse fit's many cheap
/// rounds.
constexpr double small_change = 0.15;

class BoneCountSearch {
public:
    BoneCountSearch(LevelFit coarse, const SolverContext& context,
                    const std::function<Decomposition(Solution)>& to_vertices, const Constraints& constraints)
        : coarse_(std::move(coarse)), context_(context), to_vertices_(to_vertices), constraints_(constraints),
          limit_mm_(context.options.max_gap_mm), cap_(context.options.bones), given_(context.motion.given.bones()),
          missed_(given_ > 0 ? -1 : 0), met_(cap_ + 1) {}

    Decomposition run(const Progress& progress) {
        double fine_over_coarse = usual_worst_ratio; // the fine fit's worst gap, against the coarse fit's
        for (int pass = 1; met_ > missed_ + 1; ++pass) {
            const Progress part = progress.part(1 - std::pow(0.3, pass - 1), 1 - std::pow(0.3, pass));
            const int64_t coarse_count = resize_coarse(fine_over_coarse, part.part(0, 0.4));
            fine_over_coarse = ratio(refine_from(coarse_count, part.part(0.4, 1)), nearly_worst_mm(coarse_));
        }
        for (const auto& [count, step] : curve_) best_.growth.push_back(step);
        return std::move(best_);
    }

private:
    [[nodiscard]] int64_t bones_of(const LevelFit& fit) const { return int64_t(fit.alternation.bones() - given_); }

    [[nodiscard]] double in_mm(double squared_gap) const {
        return std::sqrt(squared_gap) / context_.motion.space.scale * mm_per_unit;
    }

    [[nodiscard]] Schedule schedule_for(int64_t count) const {
        SolveOptions options = context_.options;
        options.bones = uint32_t(count + (constraints_.warm_start != nullptr ? int64_t(given_) : 0));
        return make_schedule(options, context_.motion.rest.size(), context_.motion.frames.size());
    }

    /// The worst gap but for a few points. Those scatter widely from round to round, and say little about the bones.
    [[nodiscard]] double nearly_worst_mm(const LevelFit& fit) const {
        std::vector<float> worst = fit.alternation.gaps().worst;
        return in_mm(percentile(worst, 98));
    }

    /// The bones that would just meet the limit.
    [[nodiscard]] int64_t estimate_bones(int64_t count, double gap_mm) const {
        const double all = double(count) + double(std::min<size_t>(given_, usual_first_bones));
        const double factor = std::clamp(std::pow(gap_mm / limit_mm_, bones_per_gap), 0.4, 2.5);
        return int64_t(std::ceil(double(count) + all * (factor - 1)));
    }

    [[nodiscard]] int64_t clamp_to_undecided(int64_t count) const { return std::clamp(count, missed_ + 1, met_ - 1); }

    /// Returns false if the fit has no use for that many.
    bool resize(Alternation& alternation, int64_t count, const Progress& progress) const {
        const size_t wanted = given_ + size_t(count);
        while (alternation.bones() > wanted) {
            prune_bones(alternation, alternation.bones() - wanted);
            alternation.solve_weights();
        }
        return add_bones(alternation, wanted, progress);
    }

    /// Gives the coarse fit about as many bones as the limit needs, and returns how many.
    int64_t resize_coarse(double fine_over_coarse, const Progress& progress) {
        int64_t count = bones_of(coarse_);
        for (int64_t last_change = 0;;) {
            const double gap_mm = fine_over_coarse * nearly_worst_mm(coarse_);
            const int64_t next = clamp_to_undecided(estimate_bones(count, gap_mm)), change = next - count;
            const bool near = double(std::abs(change)) <= small_change * double(count) || change * last_change < 0;
            const bool worth_keeping = coarse_.alternation.exact() && met_ > cap_; // splits may not find it again
            if ((near || worth_keeping) && count == clamp_to_undecided(count)) return count;
            if (gap_mm > limit_mm_) curve_.emplace(count, GrowthStep{uint32_t(count), gap_mm, false});

            if (const size_t points = schedule_for(next).coarse_points; coarse_.level->size() < points * 3 / 4) {
                coarse_ = transfer_fit(coarse_, resample(context_.samples, points, context_.machine.threads),
                                       coarse_.level->on_frames, context_);
                coarse_.alternation.solve_weights();
            }
            resize(coarse_.alternation, next, progress);
            converge(coarse_.alternation, given_ + size_t(next), context_.schedule, progress);
            count = next;
            last_change = change;
        }
    }

    /// Runs the fine solve from the coarse fit, and goes on a few bones at a time while the limit is near. Returns the
    /// first gap.
    double refine_from(int64_t count, const Progress& progress) {
        const Samples& samples = context_.samples;
        const size_t points = schedule_for(count).fine_points;
        const bool fine_enough = samples.fine.size() >= points * 3 / 5;
        pose_every_frame(coarse_, samples.surface, context_.motion, context_.machine);
        LevelFit fit = on_every_frame(
            coarse_,
            with_worst_points(fine_enough ? samples.fine : resample(samples, points, context_.machine.threads)),
            context_);

        std::optional<double> first_mm;
        bool useless = bones_of(coarse_) < count; // whether more bones would be of no use
        for (const int64_t coarse_count = count;;) {
            const bool last = count == cap_ || useless;
            const double gap_mm = try_bones(fit, count, last, progress);
            const double settled_mm =
                std::min(gap_mm, std::max(most_worst_ratio * nearly_worst_mm(fit), gap_mm / most_worst_ratio));
            first_mm = first_mm.value_or(settled_mm);

            const int64_t next = estimate_bones(count, settled_mm), step = 1 + int64_t(least_step * double(count));
            if (gap_mm > limit_mm_) missed_ = last ? met_ - 1 : count;
            else met_ = count;
            const bool none_to_spare = gap_mm <= limit_mm_ && next > count - step;
            if (none_to_spare || (met_ <= cap_ && met_ <= missed_ + step)) missed_ = met_ - 1;
            if (met_ == missed_ + 1) return *first_mm;

            count = clamp_to_undecided(gap_mm > limit_mm_ ? std::max(next, count + step) : next);
            if (double(std::abs(count - coarse_count)) > 1 + small_change * double(coarse_count)) return *first_mm;
            fit.alternation.solve_weights();
            useless = !resize(fit.alternation, count, progress);
        }
    }

    /// The worst gap with the bones that there are. It is measured on the whole mesh only if the sample's is within the
    /// limit, or if this is the `last` chance of a result.
    double try_bones(LevelFit& fit, int64_t count, bool last, const Progress& progress) {
        double least_mm = INFINITY;
        for (int tries = 1;; ++tries) {
            solve_fine(fit.alternation, given_ + size_t(count), std::max(3, context_.schedule.fine_rounds), progress);
            fit.alternation.solve_weights();
            if (const double gap_mm = in_mm(std::ranges::max(fit.alternation.gaps().worst));
                gap_mm > limit_mm_ && !(last && tries == 1)) {
                if (GrowthStep& step = curve_[bones_of(fit)]; !step.measured)
                    step = {uint32_t(bones_of(fit)), gap_mm, false};
                return std::min(least_mm, gap_mm);
            }
            const double gap_mm = measure_gaps(fit, progress);
            least_mm = std::min(least_mm, gap_mm);
            if (gap_mm <= limit_mm_) return least_mm;
            if (!has_every_point(*fit.level, context_.samples.surface))
                fit = on_every_frame(fit, with_worst_points(fit.level->sample), context_);
            if (gap_mm > near_miss * limit_mm_ || tries == most_tries) return least_mm;
        }
    }

    double measure_gaps(LevelFit& fit, const Progress& progress) {
        Decomposition solved = to_vertices_(final_weights(fit.alternation, context_, progress));
        const auto count = uint32_t(solved.poses.bones() - given_);
        WorstGaps gaps = constraints_.measure_gaps(solved);

        GrowthStep& step = curve_[count];
        if (!step.measured || gaps.worst_mm < step.worst_mm) step = {count, gaps.worst_mm, true};
        const bool meets = gaps.worst_mm <= limit_mm_;
        if (best_mm_ > limit_mm_ ? gaps.worst_mm < best_mm_ : meets && solved.poses.bones() < best_.poses.bones()) {
            best_ = std::move(solved);
            best_mm_ = gaps.worst_mm;
        }
        vertex_worst_mm_ = std::move(gaps.vertex_worst_mm);
        return gaps.worst_mm;
    }

    /// A sample's points lie at its regions' centres, but the worst gaps are at hems and tips. Once those points are
    /// known, they represent their regions.
    [[nodiscard]] Sample with_worst_points(Sample sample) const {
        constexpr double close_to_limit = 0.8;
        const Surface& surface = context_.samples.surface;
        const auto gap_at = [&](uint32_t point) { return vertex_worst_mm_[surface.vertex_of_point[point]]; };
        for (uint32_t point = 0; point < surface.size() && !vertex_worst_mm_.empty(); ++point) {
            uint32_t& chosen = sample.points[sample.region_of_point[point]];
            if (gap_at(point) > close_to_limit * limit_mm_ && gap_at(point) > gap_at(chosen)) chosen = point;
        }
        return sample;
    }

    LevelFit coarse_;
    const SolverContext& context_;
    const std::function<Decomposition(Solution)>& to_vertices_;
    const Constraints& constraints_;
    double limit_mm_;
    int64_t cap_;
    size_t given_;

    int64_t missed_, met_; ///< the most bones that are known to miss the limit, and the fewest to meet it
    std::map<int64_t, GrowthStep> curve_;
    Decomposition best_;
    double best_mm_ = INFINITY;
    std::vector<float> vertex_worst_mm_; ///< each vertex's worst gap, the last time
};

} // namespace

uint32_t first_bones(const SolveOptions& options, const Shells& shells) {
    return std::min(options.bones, std::max(usual_first_bones, shells.count)); // rigid pieces need one each
}

Decomposition grow(LevelFit coarse, const SolverContext& context,
                   const std::function<Decomposition(Solution)>& to_vertices, const Constraints& constraints,
                   const Progress& progress) {
    return BoneCountSearch(std::move(coarse), context, to_vertices, constraints).run(progress);
}

} // namespace bw
