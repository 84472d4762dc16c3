#include "solver/correctives/gap_limits.hpp"

#include <tuple>

#include "solver/correctives/projection.hpp"

namespace bw {
namespace {

// A point's limit in a validation pose is the larger of two fractions of plain skinning's worst gap: of that near the
// point in this pose, and of that on the clips. The projection also allows for the point's own gap.
constexpr float near_fraction = 0.8F, least_limit = 0.2F;

/// Where the reference is not known, a point may move this many times its largest gap in the fitted poses.
constexpr float most_unchecked_move = 2;

/// Holding back may raise the worst gap on the clips by this factor, but not past this fraction of plain skinning's.
constexpr float most_growth = 1.2F, most_grown_gap = 0.53F;

/// The poses are played once for each batch of points. A batch takes no more memory than the fit's gaps did.
size_t points_at_once(const TrainingSet& training, std::span<const Patch> patches) {
    constexpr size_t least = 64;
    size_t bytes = 0;
    for (const Patch& patch : patches) bytes += sizeof(Vec3f) * patch.points.size() * patch.poses;
    return std::max(least, bytes / (sizeof(PointPose) * (training.frames() + training.validation_poses().size())));
}

/// A point that is over a limit, and its offsets in the correctives.
struct PointOverLimit {
    uint32_t point;
    float scale; ///< of its skin in the bind pose. It is taken out, so that a mesh's own unit does not count
    std::vector<uint32_t> correctives;
    std::vector<Vec3f*> offsets;
};

class GapLimiter {
public:
    GapLimiter(const FitTask& task, const Reference& reference, std::span<Corrective> correctives, float rounding)
        : task_(task), training_(task.training), reference_(reference), correctives_(correctives), rounding_(rounding),
          poses_(training_.ordered_frames), place_of_frame_(training_.frames()) {
        for (uint32_t place = 0; place < place_of_frame_.size(); ++place) place_of_frame_[poses_[place]] = place;
        std::ranges::copy(training_.validation_poses(), std::back_inserter(poses_));
        worst_gaps_.resize(poses_.size());
    }

    LimitedError run(const Progress& progress) {
        const std::vector<PointOverLimit> over = with_offsets(find_points_over(progress.part(0, 0.4)));
        LimitedError error{error_, error_};
        if (over.empty()) return error;

        std::vector<uint32_t> poses = poses_;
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
    [[nodiscard]] size_t place_of(size_t pose) const {
        return pose < training_.frames() ? place_of_frame_[pose] : pose - training_.size() + training_.frames();
    }

    [[nodiscard]] uint32_t node_of(size_t point) const { return task_.body.bones[task_.body.skin[point][0].bone].node; }

    /// Plain skinning's: on a frame just one, and in a validation pose one for each node, over the skin of that node,
    /// of its parent and of its children.
    [[nodiscard]] std::vector<float> worst_gaps_in(const ReferencePose& posed, std::span<const uint8_t> moved) const {
        const std::vector<Node>& nodes = task_.body.model.nodes;
        const bool is_frame = posed.pose < training_.frames();
        std::vector<float> own(is_frame ? 1 : nodes.size());
        for (size_t point = 0; point < moved.size(); ++point) {
            float& worst = own[is_frame ? 0 : node_of(point)];
            if (moved[point] != 0) worst = larger(worst, squared(posed.gaps[point]));
        }
        for (float& worst : own) worst = std::sqrt(worst);
        if (is_frame) require_finite_pose(own[0]);
        std::vector<float> near = own;
        for (size_t node = 0; node < own.size() && !is_frame; ++node) {
            if (nodes[node].parent < 0) continue;
            const auto parent = size_t(nodes[node].parent);
            near[parent] = larger(near[parent], own[node]);
            near[node] = larger(near[node], own[parent]);
        }
        return near;
    }

    [[nodiscard]] float limit_of(const ReferencePose& posed, size_t point) const {
        const std::vector<float>& worst = worst_gaps_[place_of(posed.pose)];
        if (posed.pose < training_.frames()) return worst[0];
        const float least = least_limit * task_.worst_gap;
        if (!reference_.knows(posed.pose)) return larger(least, most_unchecked_move * task_.point_gaps[point]);
        return larger(least, near_fraction * worst[node_of(point)]);
    }

    /// Flags them. Also finds the worst gaps, the error and the allowed gap.
    std::vector<uint8_t> find_points_over(const Progress& progress) {
        const size_t points = task_.body.size();
        const std::vector<uint8_t> moved = moved_points(correctives_, points);
        std::vector<std::vector<uint8_t>> over(Reference::workers(points, task_.threads.count()),
                                               std::vector<uint8_t>(points));
        std::vector<double> errors(training_.frames());
        std::vector<float> worst_squares(errors.size());
        reference_.for_each(poses_, progress, [&](const ReferencePose& posed, size_t worker) {
            const size_t place = place_of(posed.pose);
            worst_gaps_[place] = worst_gaps_in(posed, moved);
            const std::vector<Vec3f> moves = corrective_moves(training_, correctives_, posed);
            double error = 0;
            float most = 0;
            for (size_t point = 0; point < points; ++point) {
                const float square = squared(posed.gaps[point] - moves[point]);
                error += square;
                most = larger(most, square);
                if (moves[point] == Vec3f::zero()) continue;
                const float own = place < errors.size() ? 0 : length(posed.gaps[point]);
                const float limit = std::max({preferred_fraction * limit_of(posed, point), own, rounding_});
                if (!(square <= limit * limit)) over[worker][point] = 1;
            }
            if (place >= errors.size()) return;
            errors[place] = error;
            worst_squares[place] = most;
        });
        const float worst = std::sqrt(std::ranges::max(worst_squares));
        allowed_gap_ = std::max(worst, std::min(most_growth * worst, most_grown_gap * task_.worst_gap));
        error_ = std::accumulate(errors.begin(), errors.end(), 0.0);
        for (const std::vector<uint8_t>& flags : std::span(over).subspan(1))
            std::ranges::transform(over[0], flags, over[0].begin(), std::ranges::max);
        return std::move(over[0]);
    }

    /// Those with the same correctives stand together.
    [[nodiscard]] std::vector<PointOverLimit> with_offsets(std::span<const uint8_t> flags) const {
        std::vector<PointOverLimit> over;
        std::vector<uint32_t> place(flags.size());
        const Skinner bound(task_.body, training_.bound, Skinning::linear);
        for (uint32_t point = 0; point < flags.size(); ++point) {
            place[point] = uint32_t(over.size());
            if (flags[point] != 0) over.push_back({point, scale_of(bound, point), {}, {}});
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
            table.add_pose(joint_angles_[pose], pose < frames          ? weight_of_frames(frames)
                                                : pose < poses_.size() ? 0
                                                                       : mixed_pose_weight);
        for (const uint32_t index : training_.with_single_joint_poses(correctives))
            table.add_single_joint_pose(correctives_[index].shape_key);
        return table;
    }

    /// Returns how much each point's error rose.
    [[nodiscard]] std::vector<double> project(std::span<const PointOverLimit> points, const Progress& progress) const {
        const size_t poses = poses_.size();
        std::vector<PointPose> played(points.size() * poses);
        reference_.for_each(poses_, progress.part(0, 0.5), [&](const ReferencePose& posed, size_t) {
            for (size_t i = 0; i < points.size(); ++i) {
                const uint32_t point = points[i].point;
                played[i * poses + place_of(posed.pose)] = {posed.skinner[point].linear * ratio(1.0F, points[i].scale),
                                                            posed.gaps[point], limit_of(posed, point)};
            }
        });

        std::vector<double> rises(points.size());
        const auto project_tile = [&](size_t begin, size_t end) {
            AmountTable table;
            std::vector<double> inverse;
            for (size_t i = begin; i < end; ++i) {
                if (i == begin || points[i].correctives != points[i - 1].correctives) {
                    table = table_of(points[i].correctives);
                    inverse = table.inverse(task_.regularization.ridge);
                }
                std::vector<Vec3d> offsets;
                for (const Vec3f* offset : points[i].offsets) offsets.push_back(as<double>(*offset * points[i].scale));
                rises[i] =
                    project_offsets({table, inverse, training_.frames(), task_.worst_gap, allowed_gap_, rounding_},
                                    std::span(played).subspan(i * poses, poses), offsets);
                for (size_t j = 0; j < offsets.size(); ++j)
                    *points[i].offsets[j] = as<float>(offsets[j]) * ratio(1.0F, points[i].scale);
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
    float allowed_gap_ = 0;
    std::vector<uint32_t> poses_;                       ///< the ordered frames, and then the validation poses
    std::vector<uint32_t> place_of_frame_;              ///< among those
    std::vector<std::vector<float>> worst_gaps_;        ///< in each of them
    std::vector<std::vector<SwingTwist>> joint_angles_; ///< the same, and then in the mixed poses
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
    return double(std::min(points, points_at_once(training, patches)) * sizeof(PointPose)) *
           double(training.frames() + training.validation_poses().size());
}

} // namespace bw
