#include "solver/correctives/fit.hpp"

#include <bit>

#include "solver/correctives/amount_table.hpp"

namespace bw {
namespace {

/// Skin that keeps less of its volume needs huge offsets to move at all, and those stick out in the next pose.
constexpr float least_volume = 0.05F;

// Reweighting lowers the gaps towards goals, which are fractions of plain skinning's worst gap on the clips, and on
// a frame also of that frame's own.
constexpr float frame_goal = 0.4F, mixed_goal = 0.5F, own_goal = 0.9F, lowest_goal = 0.01F;
constexpr int reweighting_rounds = 10;

/// For each joint, the bones that carry the points which it may move, rising.
Lists bones_near_joints(const FitTask& task) {
    Lists of_patches;
    for (const Patch& patch : task.patches) {
        for (const uint32_t point : patch.points)
            for (const Influence& slot : task.body.skin[point]) of_patches.items.push_back(slot.bone);
        of_patches.close_list();
    }
    of_patches.drop_repeats(task.body.bones.size());
    Lists bones = Lists::collect(task.training.joints.size(), [&](const auto& add) {
        for (size_t patch = 0; patch < task.patches.size(); ++patch)
            for (const uint32_t joint : task.patches[patch].joints)
                for (const uint32_t bone : of_patches[patch]) add(joint, bone);
    });
    bones.drop_repeats(task.body.bones.size());
    for (size_t joint = 0; joint < bones.size(); ++joint)
        std::sort(bones.items.begin() + bones.starts[joint], bones.items.begin() + bones.starts[joint + 1]);
    return bones;
}

class ShapeKeyFitter {
public:
    ShapeKeyFitter(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys)
        : task_(task), training_(task.training), lanes_(task.kernels.lanes), ramps_(ramps_of(shape_keys)),
          bound_(task.body, training_.bound, Skinning::linear), near_bones_(bones_near_joints(task)),
          shared_(training_.shared.size()), bent_(training_.shape_keys.size()), joint_angles_(shared_.size()) {
        task.threads.each(shared_.size(), 16, [&](size_t place) {
            const ModelPose pose = training_.pose(training_.shared[place]);
            shared_[place].emplace(task.body, pose, task.skinning);
            joint_angles_[place] = training_.angles_in(pose);
        });
        task.threads.each(bent_.size(), 16, [&](size_t shape_key) {
            const ShapeKeyAngle& bend = training_.shape_keys[shape_key];
            bent_[shape_key] =
                Skinner(task.body, training_.single_joint_pose(bend), task.skinning).only(near_bones_[bend.joint]);
        });
    }

    [[nodiscard]] PatchFit fit(const Patch& patch, cpu::Floats& memory) const {
        PatchFit fit;
        for (uint32_t shape_key = 0; shape_key < ramps_.size(); ++shape_key)
            if (std::ranges::binary_search(patch.joints, ramps_[shape_key].joint)) fit.shape_keys.push_back(shape_key);
        const size_t shape_keys = fit.shape_keys.size(), poses = patch.poses;
        if (shape_keys == 0) return fit;

        const AmountTable table = table_for(patch, fit.shape_keys);
        const std::vector<float> goals = goals_for(patch);
        fit.inverse = table.inverse();
        const std::vector<float> inverse(fit.inverse.begin(), fit.inverse.end());
        memory.reserve((9 * poses + 3 * shape_keys + cpu::shape_scratch(shape_keys, poses)) * lanes_);
        float *matrices = memory.data(), *offsets = matrices + 9 * poses * lanes_;
        for (size_t first = 0; first < patch.points.size(); first += lanes_) {
            const auto points = std::span(patch.points).subspan(first, std::min(lanes_, patch.points.size() - first));
            write_matrices(points, patch, matrices);
            task_.kernels.fit_shapes(
                {shape_keys, poses, table.starts.data(), table.amounts.data(), table.weights.data(), offset_ridge,
                 least_volume, inverse.data(), goals.data(), training_.fitted_frames, reweighting_rounds, matrices,
                 patch.gaps.data() + 3 * first * poses, offsets, offsets + 3 * shape_keys * lanes_});
            for (size_t lane = 0; lane < points.size(); ++lane)
                for (const float* x = offsets + lane; x < offsets + 3 * shape_keys * lanes_; x += 3 * lanes_)
                    fit.offsets.push_back({x[0], x[lanes_], x[2 * lanes_]});
        }
        return fit;
    }

private:
    [[nodiscard]] AmountTable table_for(const Patch& patch, std::span<const uint32_t> shape_keys) const {
        AmountTable table;
        for (const uint32_t shape_key : shape_keys) table.drivers.push_back(ramps_[shape_key]);
        const size_t frames = training_.fitted_frames;
        for (size_t place = 0; place < shared_.size(); ++place)
            table.add_pose(joint_angles_[place], place < frames ? weight_of_frames(frames) : mixed_pose_weight);
        for (const uint32_t shape_key : patch.shape_keys) table.add_single_joint_pose(training_.shape_keys[shape_key]);
        return table;
    }

    [[nodiscard]] std::vector<float> goals_for(const Patch& patch) const {
        std::vector<float> goals(patch.poses, mixed_goal * task_.worst_gap);
        for (size_t place = 0; place < training_.fitted_frames; ++place)
            goals[place] = std::clamp(own_goal * task_.worst_gaps[training_.shared[place]],
                                      lowest_goal * task_.worst_gap, frame_goal * task_.worst_gap);
        return goals;
    }

    /// Spare lanes get zeros.
    void write_matrices(std::span<const uint32_t> points, const Patch& patch, float* out) const {
        std::array<float, cpu::max_lanes> shrink{};
        for (size_t lane = 0; lane < points.size(); ++lane) shrink[lane] = ratio(1.0F, scale_of(bound_, points[lane]));
        const auto write_pose = [&](const auto& matrix_of) {
            for (size_t lane = 0; lane < lanes_; ++lane) {
                const Mat3<float> matrix = matrix_of(points[std::min(lane, points.size() - 1)]).linear;
                const auto numbers = std::bit_cast<std::array<float, 9>>(matrix * shrink[lane]);
                for (size_t i = 0; i < numbers.size(); ++i) out[i * lanes_ + lane] = numbers[i];
            }
            out += 9 * lanes_;
        };
        for (const std::optional<Skinner>& skinner : shared_)
            write_pose([&](uint32_t point) { return (*skinner)[point]; });

        std::vector<Influence> slots(task_.body.skin.width);
        for (const uint32_t shape_key : patch.shape_keys) {
            const std::span<const uint32_t> bones = near_bones_[training_.shape_keys[shape_key].joint];
            write_pose([&](uint32_t point) {
                std::ranges::transform(task_.body.skin[point], slots.begin(), [&](const Influence& slot) {
                    return Influence{uint32_t(std::ranges::lower_bound(bones, slot.bone) - bones.begin()), slot.weight};
                });
                return bent_[shape_key]->blend(slots);
            });
        }
    }

    const FitTask& task_;
    const TrainingSet& training_;
    size_t lanes_;
    std::vector<ShapeKeyDriver> ramps_;
    Skinner bound_;
    Lists near_bones_;
    std::vector<std::optional<Skinner>> shared_;
    std::vector<std::optional<Skinner>> bent_; ///< of the single-joint poses, with only the bones near that joint
    std::vector<std::vector<SwingTwist>> joint_angles_; ///< of the shared poses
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
