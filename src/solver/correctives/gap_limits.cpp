#include "solver/correctives/gap_limits.hpp"

#include <tuple>

#include "solver/correctives/projection.hpp"

namespace bw {
namespace {

/// The clips are played once for each batch of points. A batch takes no more memory than the fit's gaps did.
size_t points_at_once(const TrainingSet& training, std::span<const Patch> patches) {
    constexpr size_t least = 64;
    size_t bytes = 0;
    for (const Patch& patch : patches) bytes += sizeof(Vec3f) * patch.points.size() * patch.poses;
    return std::max(least, bytes / (sizeof(PointFrame) * training.frames()));
}

/// A point that is over a limit, and its offsets in the correctives.
struct PointOverLimit {
    uint32_t point;
    std::vector<uint32_t> correctives;
    std::vector<Vec3f*> offsets;
};

class GapLimiter {
public:
    GapLimiter(const FitTask& task, const Reference& reference, std::span<Corrective> correctives, float rounding)
        : task_(task), training_(task.training), reference_(reference), correctives_(correctives), rounding_(rounding),
          worst_gaps_(training_.frames()), place_of_frame_(training_.frames()) {
        for (uint32_t place = 0; place < place_of_frame_.size(); ++place)
            place_of_frame_[training_.ordered_frames[place]] = place;
    }

    LimitedError run(const Progress& progress) {
        const std::vector<PointOverLimit> over = with_offsets(find_points_over(progress.part(0, 0.4)));
        LimitedError error{error_, error_};
        if (over.empty()) return error;

        std::vector<uint32_t> poses = training_.ordered_frames;
        poses.insert(poses.end(), training_.shared.begin() + ptrdiff_t(training_.fitted_frames),
                     training_.shared.end());
        joint_angles_ = joint_angles_in(training_, poses, task_.threads);
        const size_t batch = points_at_once(training_, task_.patches);
        for (size_t first = 0; first < over.size(); first += batch) {
            const auto points = std::span(over).subspan(first, std::min(batch, over.size() - first));
            const auto at = [&](size_t done) { return 0.4 + 0.6 * double(done) / double(over.size()); };
            for (const double rise : project(points, progress.part(at(first), at(first + points.size()))))
                error.after += rise;
        }
        return error;
    }

private:
    /// Flags them. Also finds each frame's limit, and the error.
    std::vector<uint8_t> find_points_over(const Progress& progress) {
        const size_t points = task_.body.size();
        const std::vector<uint8_t> moved = moved_points(correctives_, points);
        std::vector<std::vector<uint8_t>> over(Reference::workers(points, task_.threads.count()),
                                               std::vector<uint8_t>(points));
        std::vector<double> errors(training_.frames());
        reference_.for_each(training_.ordered_frames, progress, [&](const ReferencePose& posed, size_t worker) {
            float worst = 0;
            for (size_t point = 0; point < points; ++point)
                if (moved[point] != 0) worst = larger(worst, squared(posed.gaps[point]));
            require_finite_pose(worst);
            const size_t place = place_of_frame_[posed.pose];
            worst_gaps_[place] = std::sqrt(worst);

            const float limit = std::max(preferred_limit * worst_gaps_[place], rounding_);
            const std::vector<Vec3f> moves = corrective_moves(training_, correctives_, posed);
            double error = 0;
            for (size_t point = 0; point < points; ++point) {
                const float square = squared(posed.gaps[point] - moves[point]);
                if (moves[point] != Vec3f::zero() && !(square <= limit * limit)) over[worker][point] = 1;
                error += square;
            }
            errors[place] = error;
        });
        error_ = std::accumulate(errors.begin(), errors.end(), 0.0);
        for (const std::vector<uint8_t>& flags : std::span(over).subspan(1))
            std::ranges::transform(over[0], flags, over[0].begin(), std::ranges::max);
        return std::move(over[0]);
    }

    /// Those with the same correctives stand together.
    [[nodiscard]] std::vector<PointOverLimit> with_offsets(std::span<const uint8_t> flags) const {
        std::vector<PointOverLimit> over;
        std::vector<uint32_t> place(flags.size());
        for (uint32_t point = 0; point < flags.size(); ++point) {
            place[point] = uint32_t(over.size());
            if (flags[point] != 0) over.push_back({point, {}, {}});
        }
        for (uint32_t index = 0; index < correctives_.size(); ++index) {
            Corrective& corrective = correctives_[index];
            for (size_t i = 0; i < corrective.points.size(); ++i) {
                if (flags[corrective.points[i]] == 0) continue;
                PointOverLimit& point = over[place[corrective.points[i]]];
                point.correctives.push_back(index);
                point.offsets.push_back(&corrective.offsets[i]);
            }
        }
        std::ranges::sort(over, {}, [](const PointOverLimit& one) { return std::tie(one.correctives, one.point); });
        return over;
    }

    [[nodiscard]] AmountTable table_of(std::span<const uint32_t> correctives) const {
        AmountTable table;
        for (const uint32_t index : correctives) table.drivers.push_back(correctives_[index].driver);
        const size_t frames = training_.frames();
        for (size_t pose = 0; pose < joint_angles_.size(); ++pose)
            table.add_pose(joint_angles_[pose], pose < frames ? weight_of_frames(frames) : mixed_pose_weight);
        for (const uint32_t index : correctives) table.add_single_joint_pose(correctives_[index].shape_key);
        return table;
    }

    /// Returns how much each point's error rose.
    [[nodiscard]] std::vector<double> project(std::span<const PointOverLimit> points, const Progress& progress) const {
        const size_t frames = training_.frames();
        std::vector<PointFrame> played(points.size() * frames);
        reference_.for_each(training_.ordered_frames, progress.part(0, 0.5), [&](const ReferencePose& posed, size_t) {
            for (size_t i = 0; i < points.size(); ++i)
                played[i * frames + place_of_frame_[posed.pose]] = {posed.skinner[points[i].point].linear,
                                                                    posed.gaps[points[i].point]};
        });

        std::vector<double> rises(points.size());
        const auto project_tile = [&](size_t begin, size_t end) {
            AmountTable table;
            std::vector<double> inverse;
            for (size_t i = begin; i < end; ++i) {
                if (i == begin || points[i].correctives != points[i - 1].correctives) {
                    table = table_of(points[i].correctives);
                    inverse = table.inverse();
                }
                std::vector<Vec3d> offsets;
                for (const Vec3f* offset : points[i].offsets) offsets.push_back(as<double>(*offset));
                rises[i] = project_offsets({table, inverse, worst_gaps_, rounding_},
                                           std::span(played).subspan(i * frames, frames), offsets);
                for (size_t j = 0; j < offsets.size(); ++j) *points[i].offsets[j] = as<float>(offsets[j]);
            }
        };
        constexpr size_t tile = 8;
        const size_t round = 8 * tile * task_.threads.count(); // between two reports
        for (size_t first = 0; first < points.size(); first += round) {
            progress.report(0.5 + 0.5 * double(first) / double(points.size()));
            task_.threads.tiles(std::min(round, points.size() - first), tile,
                                [&](size_t begin, size_t end, unsigned) { project_tile(first + begin, first + end); });
        }
        return rises;
    }

    const FitTask& task_;
    const TrainingSet& training_;
    const Reference& reference_;
    std::span<Corrective> correctives_;
    float rounding_;
    double error_ = 0;
    // In these three the frames stand as in `ordered_frames`.
    std::vector<float> worst_gaps_;
    std::vector<uint32_t> place_of_frame_;
    std::vector<std::vector<SwingTwist>> joint_angles_; ///< the mixed poses follow the frames
};

} // namespace

LimitedError limit_gaps(const FitTask& task, const Reference& reference, std::vector<Corrective>& correctives,
                        float rounding, const Progress& progress) {
    if (correctives.empty()) return {};
    const LimitedError error = GapLimiter(task, reference, correctives, rounding).run(progress);
    std::erase_if(correctives, [](const Corrective& one) {
        return std::ranges::all_of(one.offsets, [](const Vec3f& offset) { return offset == Vec3f::zero(); });
    });
    return error;
}

double gap_limit_bytes(const TrainingSet& training, std::span<const Patch> patches) {
    size_t points = 0;
    for (const Patch& patch : patches) points += patch.points.size();
    return double(std::min(points, points_at_once(training, patches)) * sizeof(PointFrame)) * double(training.frames());
}

} // namespace bw
