#include "solve/decompose/grow.hpp"

#include <map>

#include "core/figures.hpp"
#include "solve/decompose/roster.hpp"
#include "solve/statistics.hpp"

namespace bw {
namespace {

/// Clusters place this many well, in less time than growing to them would take.
constexpr uint32_t usual_first_bones = 12;

/// Of the bones, beyond one: a smaller step would be lost in how the worst gap scatters.
constexpr double least_step = 0.1;

/// A judged gap up to this many times the limit is worth another try with the same bones.
constexpr double near_miss = 1.2;
constexpr int most_tries = 2;

/// The bones needed go with about this power of the worst gap: from 1 for a few bones, to 2 for many.
constexpr double bones_per_gap = 1.4;

/// A fit's worst gap, against its nearly worst: as a rule, and at most but for a stray point.
constexpr double usual_tail = 1.55, most_tail = 1.7;

/// A change of bones up to this share is made on the polished fit. A larger one needs the draft's many cheap rounds.
constexpr double small_change = 0.15;

class Search {
public:
    Search(Draft draft, const Workbench& bench, const std::function<Decomposition(Solution)>& conclude,
           const Guidance& guidance)
        : draft_(std::move(draft)), bench_(bench), conclude_(conclude), guidance_(guidance),
          limit_mm_(bench.options.max_gap_mm), cap_(bench.options.bones), given_(bench.motion.given.bones()),
          missed_(given_ > 0 ? -1 : 0), met_(cap_ + 1) {}

    Decomposition run(const Progress& progress) {
        double per_draft_mm = usual_tail; // the polished fit's worst gap, against the draft's
        for (int pass = 1; met_ > missed_ + 1; ++pass) {
            const Progress part = progress.part(1 - std::pow(0.3, pass - 1), 1 - std::pow(0.3, pass));
            const int64_t drafted = aim_draft(per_draft_mm, part.part(0, 0.4));
            per_draft_mm = ratio(walk_from(drafted, part.part(0.4, 1)), nearly_worst_mm(draft_));
        }
        for (const auto& [count, step] : curve_) best_.growth.push_back(step);
        return std::move(best_);
    }

private:
    [[nodiscard]] int64_t bones_of(const Draft& fit) const { return int64_t(fit.refiner.bones() - given_); }

    [[nodiscard]] double in_mm(double squared_gap) const {
        return std::sqrt(squared_gap) / bench_.motion.space.scale * mm_per_unit;
    }

    [[nodiscard]] Schedule schedule_for(int64_t count) const {
        SolveOptions options = bench_.options;
        options.bones = uint32_t(count + (guidance_.start != nullptr ? int64_t(given_) : 0));
        return make_schedule(options, bench_.motion.rest.size(), bench_.motion.frames.size());
    }

    /// The worst gap but for a few points. Those scatter widely from round to round, and say little about the bones.
    [[nodiscard]] double nearly_worst_mm(const Draft& fit) const {
        std::vector<float> worst = fit.refiner.gaps().worst;
        return in_mm(percentile(worst, 98));
    }

    /// The bones that would just meet the limit.
    [[nodiscard]] int64_t guess(int64_t count, double gap_mm) const {
        const double all = double(count) + double(std::min<size_t>(given_, usual_first_bones));
        const double factor = std::clamp(std::pow(gap_mm / limit_mm_, bones_per_gap), 0.4, 2.5);
        return int64_t(std::ceil(double(count) + all * (factor - 1)));
    }

    [[nodiscard]] int64_t still_open(int64_t count) const { return std::clamp(count, missed_ + 1, met_ - 1); }

    /// Returns false if the fit has no use for that many.
    bool resize(Refiner& refiner, int64_t count, const Progress& progress) const {
        const size_t wanted = given_ + size_t(count);
        while (refiner.bones() > wanted) {
            prune_bones(refiner, refiner.bones() - wanted);
            refiner.solve_weights();
        }
        return add_bones(refiner, wanted, progress);
    }

    /// Gives the draft about as many bones as the limit needs, and returns how many.
    int64_t aim_draft(double per_draft_mm, const Progress& progress) {
        int64_t count = bones_of(draft_);
        for (int64_t last_change = 0;;) {
            const double gap_mm = per_draft_mm * nearly_worst_mm(draft_);
            const int64_t next = still_open(guess(count, gap_mm)), change = next - count;
            const bool near = double(std::abs(change)) <= small_change * double(count) || change * last_change < 0;
            const bool worth_keeping = draft_.refiner.exact() && met_ > cap_; // splits may not find it again
            if ((near || worth_keeping) && count == still_open(count)) return count;
            if (gap_mm > limit_mm_) curve_.emplace(count, GrowthStep{uint32_t(count), gap_mm, false});

            if (const size_t points = schedule_for(next).draft_points; draft_.level->size() < points * 3 / 4) {
                draft_ = moved(draft_, resample(bench_.samples, points, bench_.machine.threads),
                               draft_.level->on_frames, bench_);
                draft_.refiner.solve_weights();
            }
            resize(draft_.refiner, next, progress);
            converge(draft_.refiner, given_ + size_t(next), bench_.schedule, progress);
            count = next;
            last_change = change;
        }
    }

    /// Polishes the draft, and goes on a few bones at a time while the limit is near. Returns the first gap.
    double walk_from(int64_t count, const Progress& progress) {
        const Samples& samples = bench_.samples;
        const size_t points = schedule_for(count).polish_points;
        const bool fine_enough = samples.polish.size() >= points * 3 / 5;
        pose_every_frame(draft_, samples.surface, bench_.motion, bench_.machine);
        Draft fit = on_every_frame(
            draft_, with_hardest(fine_enough ? samples.polish : resample(samples, points, bench_.machine.threads)),
            bench_);

        std::optional<double> first_mm;
        bool useless = bones_of(draft_) < count; // more bones would be
        for (const int64_t drafted = count;;) {
            const bool last = count == cap_ || useless;
            const double gap_mm = try_bones(fit, count, last, progress);
            const double settled_mm = std::min(gap_mm, std::max(most_tail * nearly_worst_mm(fit), gap_mm / most_tail));
            first_mm = first_mm.value_or(settled_mm);

            const int64_t next = guess(count, settled_mm), step = 1 + int64_t(least_step * double(count));
            if (gap_mm > limit_mm_) missed_ = last ? met_ - 1 : count;
            else met_ = count;
            const bool none_to_spare = gap_mm <= limit_mm_ && next > count - step;
            if (none_to_spare || (met_ <= cap_ && met_ <= missed_ + step)) missed_ = met_ - 1;
            if (met_ == missed_ + 1) return *first_mm;

            count = still_open(gap_mm > limit_mm_ ? std::max(next, count + step) : next);
            if (double(std::abs(count - drafted)) > 1 + small_change * double(drafted)) return *first_mm;
            fit.refiner.solve_weights();
            useless = !resize(fit.refiner, count, progress);
        }
    }

    /// The worst gap with the bones that there are. It is judged on the whole mesh only if the sample's is within the
    /// limit, or if this is the `last` chance of a result.
    double try_bones(Draft& fit, int64_t count, bool last, const Progress& progress) {
        double least_mm = INFINITY;
        for (int tries = 1;; ++tries) {
            polish(fit.refiner, given_ + size_t(count), std::max(3, bench_.schedule.polish_rounds), progress);
            fit.refiner.solve_weights();
            if (const double gap_mm = in_mm(std::ranges::max(fit.refiner.gaps().worst));
                gap_mm > limit_mm_ && !(last && tries == 1)) {
                if (GrowthStep& step = curve_[bones_of(fit)]; !step.measured)
                    step = {uint32_t(bones_of(fit)), gap_mm, false};
                return std::min(least_mm, gap_mm);
            }
            const double gap_mm = judge(fit, progress);
            least_mm = std::min(least_mm, gap_mm);
            if (gap_mm <= limit_mm_) return least_mm;
            if (!has_every_point(*fit.level, bench_.samples.surface))
                fit = on_every_frame(fit, with_hardest(fit.level->sample), bench_);
            if (gap_mm > near_miss * limit_mm_ || tries == most_tries) return least_mm;
        }
    }

    double judge(Draft& fit, const Progress& progress) {
        Decomposition solved = conclude_(finish(fit.refiner, bench_, progress));
        const auto count = uint32_t(solved.poses.bones() - given_);
        Gaps gaps = guidance_.judge(solved);

        GrowthStep& step = curve_[count];
        if (!step.measured || gaps.worst_mm < step.worst_mm) step = {count, gaps.worst_mm, true};
        const bool meets = gaps.worst_mm <= limit_mm_;
        if (best_mm_ > limit_mm_ ? gaps.worst_mm < best_mm_ : meets && solved.poses.bones() < best_.poses.bones()) {
            best_ = std::move(solved);
            best_mm_ = gaps.worst_mm;
        }
        judged_mm_ = std::move(gaps.vertex_worst_mm);
        return gaps.worst_mm;
    }

    /// A sample lies at its regions' centres, and the worst gaps at hems and tips. Once known, those stand for theirs.
    [[nodiscard]] Sample with_hardest(Sample sample) const {
        constexpr double close_to_limit = 0.8;
        const Surface& surface = bench_.samples.surface;
        const auto gap_at = [&](uint32_t point) { return judged_mm_[surface.vertex_of_point[point]]; };
        for (uint32_t point = 0; point < surface.size() && !judged_mm_.empty(); ++point) {
            uint32_t& chosen = sample.points[sample.region_of_point[point]];
            if (gap_at(point) > close_to_limit * limit_mm_ && gap_at(point) > gap_at(chosen)) chosen = point;
        }
        return sample;
    }

    Draft draft_;
    const Workbench& bench_;
    const std::function<Decomposition(Solution)>& conclude_;
    const Guidance& guidance_;
    double limit_mm_;
    int64_t cap_;
    size_t given_;

    int64_t missed_, met_; ///< the most bones that are known to miss the limit, and the fewest to meet it
    std::map<int64_t, GrowthStep> curve_;
    Decomposition best_;
    double best_mm_ = INFINITY;
    std::vector<float> judged_mm_; ///< each vertex's worst gap, the last time
};

} // namespace

uint32_t first_bones(const SolveOptions& options, const Shells& shells) {
    return std::min(options.bones, std::max(usual_first_bones, shells.count)); // rigid pieces need one each
}

Decomposition grow(Draft draft, const Workbench& bench, const std::function<Decomposition(Solution)>& conclude,
                   const Guidance& guidance, const Progress& progress) {
    return Search(std::move(draft), bench, conclude, guidance).run(progress);
}

} // namespace bw
