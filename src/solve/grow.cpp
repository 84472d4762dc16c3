#include "solve/grow.hpp"

#include <map>

#include "core/figures.hpp"
#include "solve/roster.hpp"

namespace bw {
namespace {

/// Clusters place this many well, in less time than growing to them would take.
constexpr uint32_t usual_first_bones = 12;

/// The search ends when the count is known to this share, or to the bone.
constexpr double fine_enough = 1.0 / 32;

/// A judged gap up to this many times the limit is worth another try with the same bones.
constexpr double near_miss = 1.25;
constexpr int most_tries = 3;

class Search {
public:
    Search(Draft draft, const Workbench& bench, const std::function<Decomposition(Solution)>& conclude,
           const Guidance& guidance)
        : draft_(std::move(draft)), bench_(bench), conclude_(conclude), guidance_(guidance),
          limit_mm_(bench.options.max_gap_mm), cap_(bench.options.bones), given_(bench.motion.fixed.bones()) {}

    Decomposition run(const Progress& progress) {
        // The most bones that have missed, and the fewest that have met it. A skin needs at least one.
        int64_t missed = given_ > 0 ? -1 : 0, met = int64_t(cap_) + 1;
        for (size_t wanted = bones(), tries = 0;; ++tries) {
            const Progress part = progress.part(1 - 1 / (1 + double(tries) / 6), 1 - 1 / (1 + double(tries + 1) / 6));
            const bool stuck = !resize(wanted, part);
            const double gap_mm = try_bones(stuck || wanted == cap_, part);
            (gap_mm <= limit_mm_ ? met : missed) = int64_t(wanted);
            const auto step = std::max<int64_t>(1, int64_t(fine_enough * double(wanted)));
            if (met <= missed + (met > int64_t(cap_) ? 1 : step) || (stuck && gap_mm > limit_mm_)) break;
            wanted = size_t(std::clamp(next_guess(wanted, gap_mm), std::min(missed + step, met - 1), met - 1));
        }
        for (const auto& [count, step] : curve_) best_.growth.push_back(step);
        return std::move(best_);
    }

private:
    [[nodiscard]] Refiner& refiner() { return draft_.refiner; }
    [[nodiscard]] size_t bones() const { return draft_.refiner.bones() - given_; }

    /// The gap falls about as the bones rise, or more slowly; so this errs towards too small a change.
    [[nodiscard]] int64_t next_guess(size_t count, double gap_mm) const {
        const auto all = double(count + std::min<size_t>(given_, usual_first_bones));
        return int64_t(count) + std::lround(all * (std::clamp(gap_mm / limit_mm_, 0.5, 2.0) - 1));
    }

    /// Returns false if the fit has no use for that many.
    bool resize(size_t wanted, const Progress& progress) {
        const size_t enough_points = points_for(wanted) * 2 / 3;
        if (draft_.level->size() < std::min(enough_points, bench_.samples.surface.size())) {
            move_to(resample(bench_.samples, points_for(wanted * 5 / 4), bench_.machine.threads), draft_, bench_);
            refiner().solve_weights();
        }
        const size_t before = bones();
        while (bones() > wanted) {
            prune_bones(refiner(), bones() - wanted);
            refiner().solve_weights();
        }
        const bool reached = add_bones(refiner(), given_ + wanted, progress);
        const int rounds = bench_.options.quality == Quality::best ? 12 : 3;
        polish(refiner(), given_ + wanted, rounds + (wanted > before + before / 8 ? 1 : 0), progress);
        return reached || bones() == wanted;
    }

    [[nodiscard]] size_t points_for(size_t count) const {
        SolveOptions options = bench_.options;
        options.bones = uint32_t(count + given_);
        return make_schedule(options, bench_.motion.rest.size(), bench_.motion.frames.size()).polish_points;
    }

    /// The worst gap with the bones that there are. It is judged on the whole mesh only if the sample's is within the
    /// limit, or if this is the `last` chance of a result.
    double try_bones(bool last, const Progress& progress) {
        double least_mm = INFINITY;
        for (int tries = 1;; ++tries) {
            refiner().solve_weights();
            const double sampled_mm =
                std::sqrt(std::ranges::max(refiner().gaps().worst)) / bench_.motion.space.scale * mm_per_unit;
            if (sampled_mm > limit_mm_ && !(last && tries == 1)) {
                curve_.emplace(bones(), GrowthStep{uint32_t(bones()), sampled_mm, false});
                return std::min(least_mm, sampled_mm);
            }
            const Gaps gaps = judge(progress);
            least_mm = std::min(least_mm, gaps.worst_mm);
            if (gaps.worst_mm <= limit_mm_ || gaps.worst_mm > near_miss * limit_mm_ || tries == most_tries)
                return least_mm;
            attend_to(gaps, progress);
        }
    }

    Gaps judge(const Progress& progress) {
        Decomposition solved = conclude_(finish(refiner(), bench_, progress));
        const auto count = uint32_t(solved.poses.bones() - given_);
        Gaps gaps = guidance_.judge(solved);

        GrowthStep& step = curve_[count];
        if (!step.measured || gaps.worst_mm < step.worst_mm) step = {count, gaps.worst_mm, true};
        const bool meets = gaps.worst_mm <= limit_mm_;
        if (best_mm_ > limit_mm_ ? gaps.worst_mm < best_mm_ : meets && solved.poses.bones() < best_.poses.bones()) {
            best_ = std::move(solved);
            best_mm_ = gaps.worst_mm;
        }
        return gaps;
    }

    /// A sample lies at its regions' centres, and the worst gaps at hems and tips. From now on those stand for theirs.
    void attend_to(const Gaps& gaps, const Progress& progress) {
        constexpr double close_to_limit = 0.8;
        const Surface& surface = bench_.samples.surface;
        if (!has_every_point(*draft_.level, surface)) {
            Sample sample = draft_.level->sample;
            const auto gap_at = [&](uint32_t point) { return gaps.vertex_worst_mm[surface.vertex_of_point[point]]; };
            for (uint32_t point = 0; point < surface.size(); ++point) {
                uint32_t& chosen = sample.points[sample.region_of_point[point]];
                if (gap_at(point) > close_to_limit * limit_mm_ && gap_at(point) > gap_at(chosen)) chosen = point;
            }
            move_to(std::move(sample), draft_, bench_);
        }
        polish(refiner(), refiner().bones(), 3, progress);
    }

    Draft draft_;
    const Workbench& bench_;
    const std::function<Decomposition(Solution)>& conclude_;
    const Guidance& guidance_;
    double limit_mm_;
    size_t cap_, given_;

    std::map<size_t, GrowthStep> curve_;
    Decomposition best_;
    double best_mm_ = INFINITY;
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
