#include "solver/correctives/fit.hpp"

#include <bit>

#include <Eigen/Cholesky>

namespace bw {
namespace {

// The weights of the poses. The clips' frames are one each, until there are more than `frames_in_full`: then they
// share that weight, so that long clips do not drown the poses that teach what they leave out.
constexpr float frames_in_full = 400, mixed_weight = 0.15F, bend_weight = 0.3F;
constexpr float ridge = 0.01F;

/// Skin that keeps less of its volume takes huge offsets to move at all, and they fly out in the next pose.
constexpr float least_volume = 0.05F;

// Gaps are pressed down towards shares of plain skinning's worst on the clips. Where that cannot be had, what comes
// first is that each frame stays below its own worst.
constexpr float frame_aim = 0.4F, mixed_aim = 0.5F, own_limit = 0.9F, lowest_limit = 0.01F;
constexpr int pressing_rounds = 10;

class Fitter {
public:
    Fitter(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys)
        : task_(task), lanes_(task.kernels.lanes), ramps_(ramps_of(shape_keys)),
          bound_(task.body, task.training.bound, Skinning::linear), skinners_(task.training.poses.size()),
          bends_(skinners_.size()) {
        const TrainingSet& training = task.training;
        frames_ = size_t(std::ranges::lower_bound(training.shared, training.frames) - training.shared.begin());
        frame_weight_ = std::min(1.0F, frames_in_full / float(frames_));
        task.threads.each(skinners_.size(), 16, [&](size_t pose) {
            if (pose < training.frames && !std::ranges::binary_search(training.shared, pose)) return;
            skinners_[pose].emplace(task.body, training.poses[pose], task.skinning);
            for (const DriverJoint& joint : training.joints)
                bends_[pose].push_back(joint.swing_twist_of(training.poses[pose].local[joint.node].rotation));
        });
    }

    [[nodiscard]] PatchFit fit(const Patch& patch, cpu::Floats& memory) const {
        PatchFit fit;
        for (uint32_t shape_key = 0; shape_key < ramps_.size(); ++shape_key)
            if (std::ranges::binary_search(patch.joints, ramps_[shape_key].joint)) fit.shape_keys.push_back(shape_key);
        const size_t shape_keys = fit.shape_keys.size(), poses = patch.poses.size();
        if (shape_keys == 0) return fit;

        const Design design = design_for(patch, fit.shape_keys);
        fit.inverse = inverse_of(design, shape_keys);
        const std::vector<float> inverse(fit.inverse.begin(), fit.inverse.end());
        memory.reserve((9 * poses + 3 * shape_keys + cpu::shape_scratch(shape_keys, poses)) * lanes_);
        float *matrices = memory.data(), *offsets = matrices + 9 * poses * lanes_;
        for (size_t first = 0; first < patch.points.size(); first += lanes_) {
            const auto points = std::span(patch.points).subspan(first, std::min(lanes_, patch.points.size() - first));
            write_matrices(points, patch.poses, matrices);
            task_.kernels.fit_shapes(
                {shape_keys, poses, design.starts.data(), design.amounts.data(), design.weights.data(), ridge,
                 least_volume, inverse.data(), design.aims.data(), design.limits.data(), frames_, pressing_rounds,
                 matrices, patch.gaps.data() + 3 * first * poses, offsets, offsets + 3 * shape_keys * lanes_});
            for (size_t lane = 0; lane < points.size(); ++lane)
                for (const float* x = offsets + lane; x < offsets + 3 * shape_keys * lanes_; x += 3 * lanes_)
                    fit.offsets.push_back({x[0], x[lanes_], x[2 * lanes_]});
        }
        return fit;
    }

private:
    /// For each pose, its weight, its bounds and the keys that are on.
    struct Design {
        std::vector<float> weights, aims, limits;
        std::vector<uint32_t> starts{0};
        std::vector<cpu::ShapeKeyAmount> amounts;
    };

    [[nodiscard]] Design design_for(const Patch& patch, std::span<const uint32_t> shape_keys) const {
        Design design;
        for (const uint32_t pose : patch.poses) {
            design.weights.push_back(pose < task_.training.frames       ? frame_weight_
                                     : pose < task_.training.pose_of(0) ? mixed_weight
                                                                        : bend_weight);
            const bool is_frame = pose < task_.training.frames;
            const float limit = std::max(own_limit * task_.worst_gaps[pose], lowest_limit * task_.worst_gap);
            design.aims.push_back(is_frame ? std::min(limit, frame_aim * task_.worst_gap)
                                           : mixed_aim * task_.worst_gap);
            design.limits.push_back(is_frame ? limit : INFINITY);
            for (uint32_t i = 0; i < shape_keys.size(); ++i) {
                const ShapeKeyDriver& shape_key = ramps_[shape_keys[i]];
                if (const float amount = shape_key.amount(bends_[pose][shape_key.joint]); amount > 0)
                    design.amounts.push_back({i, amount});
            }
            design.starts.push_back(uint32_t(design.amounts.size()));
        }
        return design;
    }

    static std::vector<double> inverse_of(const Design& design, size_t shape_keys) {
        const auto size = Eigen::Index(shape_keys);
        Eigen::MatrixXd gram = Eigen::MatrixXd::Identity(size, size) * ridge;
        for (size_t pose = 0; pose < design.weights.size(); ++pose)
            for (uint32_t i = design.starts[pose]; i < design.starts[pose + 1]; ++i)
                for (uint32_t j = i; j < design.starts[pose + 1]; ++j)
                    gram(design.amounts[j].shape_key, design.amounts[i].shape_key) +=
                        double(design.weights[pose]) * design.amounts[i].amount * design.amounts[j].amount;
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
    std::vector<std::vector<SwingTwist>> bends_;
    size_t frames_; ///< that are fitted on
    float frame_weight_;
};

} // namespace

std::vector<PatchFit> fit_shape_keys(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys, bool keep_inverse,
                                     const Progress& progress) {
    const Fitter fitter(task, shape_keys);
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
