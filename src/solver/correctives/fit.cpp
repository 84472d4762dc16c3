#include "solver/correctives/fit.hpp"

#include <bit>

#include <Eigen/Cholesky>

namespace bw {
namespace {

// The weights of the poses. Each frame of the clips has a weight of one, up to `most_full_frames`. More frames divide
// that total among them, so that long clips do not outweigh the poses that cover what the clips leave out.
constexpr float most_full_frames = 400, mixed_weight = 0.15F, single_joint_weight = 0.3F;
constexpr float ridge = 0.01F;

/// Skin that keeps less of its volume needs huge offsets to move at all, and those stick out in the next pose.
constexpr float least_volume = 0.05F;

// Reweighting lowers the gaps towards goals, which are fractions of plain skinning's worst gap on the clips. Where
// those cannot be met, what comes first is that each frame stays below its own worst gap.
constexpr float frame_goal = 0.4F, mixed_goal = 0.5F, own_limit = 0.9F, lowest_limit = 0.01F;
constexpr int reweighting_rounds = 10;

class ShapeKeyFitter {
public:
    ShapeKeyFitter(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys)
        : task_(task), lanes_(task.kernels.lanes), ramps_(ramps_of(shape_keys)),
          bound_(task.body, task.training.bound, Skinning::linear), skinners_(task.training.poses.size()),
          joint_angles_(skinners_.size()) {
        const TrainingSet& training = task.training;
        frames_ = size_t(std::ranges::lower_bound(training.shared, training.frames) - training.shared.begin());
        frame_weight_ = std::min(1.0F, most_full_frames / float(frames_));
        task.threads.each(skinners_.size(), 16, [&](size_t pose) {
            if (pose < training.frames && !std::ranges::binary_search(training.shared, pose)) return;
            skinners_[pose].emplace(task.body, training.poses[pose], task.skinning);
            for (const DriverJoint& joint : training.joints)
                joint_angles_[pose].push_back(joint.swing_twist_of(training.poses[pose].local[joint.node].rotation));
        });
    }

    [[nodiscard]] PatchFit fit(const Patch& patch, cpu::Floats& memory) const {
        PatchFit fit;
        for (uint32_t shape_key = 0; shape_key < ramps_.size(); ++shape_key)
            if (std::ranges::binary_search(patch.joints, ramps_[shape_key].joint)) fit.shape_keys.push_back(shape_key);
        const size_t shape_keys = fit.shape_keys.size(), poses = patch.poses.size();
        if (shape_keys == 0) return fit;

        const PoseTable table = pose_table_for(patch, fit.shape_keys);
        fit.inverse = inverse_of(table, shape_keys);
        const std::vector<float> inverse(fit.inverse.begin(), fit.inverse.end());
        memory.reserve((9 * poses + 3 * shape_keys + cpu::shape_scratch(shape_keys, poses)) * lanes_);
        float *matrices = memory.data(), *offsets = matrices + 9 * poses * lanes_;
        for (size_t first = 0; first < patch.points.size(); first += lanes_) {
            const auto points = std::span(patch.points).subspan(first, std::min(lanes_, patch.points.size() - first));
            write_matrices(points, patch.poses, matrices);
            task_.kernels.fit_shapes(
                {shape_keys, poses, table.starts.data(), table.amounts.data(), table.weights.data(), ridge,
                 least_volume, inverse.data(), table.goals.data(), table.limits.data(), frames_, reweighting_rounds,
                 matrices, patch.gaps.data() + 3 * first * poses, offsets, offsets + 3 * shape_keys * lanes_});
            for (size_t lane = 0; lane < points.size(); ++lane)
                for (const float* x = offsets + lane; x < offsets + 3 * shape_keys * lanes_; x += 3 * lanes_)
                    fit.offsets.push_back({x[0], x[lanes_], x[2 * lanes_]});
        }
        return fit;
    }

private:
    /// For each pose, its weight, its bounds and the shape keys that are on.
    struct PoseTable {
        std::vector<float> weights, goals, limits;
        std::vector<uint32_t> starts{0};
        std::vector<cpu::ShapeKeyAmount> amounts;
    };

    [[nodiscard]] PoseTable pose_table_for(const Patch& patch, std::span<const uint32_t> shape_keys) const {
        PoseTable table;
        for (const uint32_t pose : patch.poses) {
            table.weights.push_back(pose < task_.training.frames       ? frame_weight_
                                    : pose < task_.training.pose_of(0) ? mixed_weight
                                                                       : single_joint_weight);
            const bool is_frame = pose < task_.training.frames;
            const float limit = std::max(own_limit * task_.worst_gaps[pose], lowest_limit * task_.worst_gap);
            table.goals.push_back(is_frame ? std::min(limit, frame_goal * task_.worst_gap)
                                           : mixed_goal * task_.worst_gap);
            table.limits.push_back(is_frame ? limit : INFINITY);
            for (uint32_t i = 0; i < shape_keys.size(); ++i) {
                const ShapeKeyDriver& shape_key = ramps_[shape_keys[i]];
                if (const float amount = shape_key.amount(joint_angles_[pose][shape_key.joint]); amount > 0)
                    table.amounts.push_back({i, amount});
            }
            table.starts.push_back(uint32_t(table.amounts.size()));
        }
        return table;
    }

    static std::vector<double> inverse_of(const PoseTable& table, size_t shape_keys) {
        const auto size = Eigen::Index(shape_keys);
        Eigen::MatrixXd gram = Eigen::MatrixXd::Identity(size, size) * ridge;
        for (size_t pose = 0; pose < table.weights.size(); ++pose)
            for (uint32_t i = table.starts[pose]; i < table.starts[pose + 1]; ++i)
                for (uint32_t j = i; j < table.starts[pose + 1]; ++j)
                    gram(table.amounts[j].shape_key, table.amounts[i].shape_key) +=
                        double(table.weights[pose]) * table.amounts[i].amount * table.amounts[j].amount;
        const Eigen::MatrixXd inverse = gram.llt().solve(Eigen::MatrixXd::Identity(size, size));
        return {inverse.data(), inverse.data() + inverse.size()};
    }

    /// Spare lanes get zeros.
    void write_matrices(std::span<const uint32_t> points, std::span<const uint32_t> poses, float* out) const {
        std::array<float, cpu::max_lanes> shrink{};
        for (size_t lane = 0; lane < points.size(); ++lane) shrink[lane] = ratio(1.0F, scale_of(bound_, points[lane]));
        for (const uint32_t pose : poses) {
            for (size_t lane = 0; lane < lanes_; ++lane) {
                const Mat3<float> matrix = (*skinners_[pose])[points[std::min(lane, points.size() - 1)]].linear;
                const auto numbers = std::bit_cast<std::array<float, 9>>(matrix * shrink[lane]);
                for (size_t i = 0; i < numbers.size(); ++i) out[i * lanes_ + lane] = numbers[i];
            }
            out += 9 * lanes_;
        }
    }

    const FitTask& task_;
    size_t lanes_;
    std::vector<ShapeKeyDriver> ramps_;
    Skinner bound_;
    std::vector<std::optional<Skinner>> skinners_; ///< of the poses that are fitted on
    std::vector<std::vector<SwingTwist>> joint_angles_;
    size_t frames_; ///< that are fitted on
    float frame_weight_;
};

} // namespace

std::vector<PatchFit> fit_shape_keys(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys, bool keep_inverse,
                                     const Progress& progress) {
    const ShapeKeyFitter fitter(task, shape_keys);
    std::vector<PatchFit> fits(task.patches.size());
    std::vector<cpu::Floats> memory(task.threads.count());
    const size_t round = 16 * memory.size(); // between two reports
    for (size_t first = 0; first < fits.size(); first += round) {
        progress.report(double(first) / double(fits.size()));
        task.threads.run(std::min(round, fits.size() - first), [&](size_t i, unsigned worker) {
            fits[first + i] = fitter.fit(task.patches[first + i], memory[worker]);
            if (!keep_inverse) fits[first + i].inverse = std::vector<double>();
        });
    }
    return fits;
}

} // namespace bw
