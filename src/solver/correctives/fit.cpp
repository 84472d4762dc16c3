#include "solver/correctives/fit.hpp"

#include <bit>

#include "solver/correctives/amount_table.hpp"

namespace bw {
namespace {

/// Skin that keeps less of its volume needs huge offsets to move at all, and those stick out in the next pose.
constexpr float least_volume = 0.05F;

// Reweighting lowers the gaps towards goals, which are fractions of plain skinning's worst gap on the clips, and on
// a frame also of that frame's own.
constexpr float mixed_goal = 0.5F, own_goal = 0.9F, lowest_goal = 0.01F;
constexpr int reweighting_rounds = 10;

/// Cross-validation leaves out runs of frames, since a single frame is too like its neighbours.
constexpr size_t folds = 4;
constexpr std::array tried_ridges{0.001F, 0.01F, 0.1F, 1.0F, 10.0F};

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
    bones.sort_each(task.body.bones.size());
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
        PatchFit fit{patch.points, shape_keys_of(patch), {}, {}};
        if (fit.shape_keys.empty()) return fit;
        const AmountTable table = table_for(patch, fit.shape_keys);
        fit.inverse = table.inverse(task_.regularization.ridge);
        const Equations equations{table,
                                  task_.regularization.ridge,
                                  {fit.inverse.begin(), fit.inverse.end()},
                                  goals_for(patch),
                                  reweighting_rounds};
        for (size_t first = 0; first < patch.points.size(); first += lanes_) {
            const Block block = load(patch, first, fit.shape_keys.size(), memory);
            solve(equations, block);
            for (size_t lane = 0; lane < block.points; ++lane)
                for (size_t shape_key = 0; shape_key < fit.shape_keys.size(); ++shape_key)
                    fit.offsets.push_back(vector_at(block.offsets, shape_key, lane));
        }
        return fit;
    }

    /// For each of the tried ridges, the sum of the squared gaps on frames that were left out.
    [[nodiscard]] std::array<double, tried_ridges.size()> left_out_errors(const Patch& patch,
                                                                          cpu::Floats& memory) const {
        std::array<double, tried_ridges.size()> errors{};
        const std::vector<uint32_t> shape_keys = shape_keys_of(patch);
        if (shape_keys.empty()) return errors;
        const AmountTable table = table_for(patch, shape_keys);
        const auto start_of = [&](size_t fold) { return fold * training_.fitted_frames / folds; };
        std::vector<Equations> trials;
        for (size_t fold = 0; fold < folds; ++fold) {
            AmountTable without = table;
            std::fill(without.weights.begin() + ptrdiff_t(start_of(fold)),
                      without.weights.begin() + ptrdiff_t(start_of(fold + 1)), 0.0F);
            for (const float ridge : tried_ridges) {
                const std::vector<double> inverse = without.inverse(ridge);
                trials.push_back({without, ridge, {inverse.begin(), inverse.end()}, {}, 0});
            }
        }

        constexpr size_t sample_every = 4; // runs of points, as long for any instruction set
        for (size_t first = 0; first < patch.points.size(); first += lanes_) {
            if (first / cpu::max_lanes % sample_every != 0) continue;
            const Block block = load(patch, first, shape_keys.size(), memory);
            for (size_t trial = 0; trial < trials.size(); ++trial) {
                solve(trials[trial], block);
                const size_t fold = trial / errors.size();
                for (size_t pose = start_of(fold); pose < start_of(fold + 1); ++pose)
                    errors[trial % errors.size()] += squared_gaps(block, pose, table[pose]);
            }
        }
        return errors;
    }

private:
    /// What the points of a patch share.
    struct Equations {
        AmountTable table;
        float ridge;
        std::vector<float> inverse, goals;
        int rounds;
    };

    /// As many points as there are lanes, laid out as in `ShapeTask`.
    struct Block {
        size_t points;
        const float *matrices, *gaps;
        float *offsets, *scratch;
    };

    [[nodiscard]] Block load(const Patch& patch, size_t first, size_t shape_keys, cpu::Floats& memory) const {
        const auto points = std::span(patch.points).subspan(first, std::min(lanes_, patch.points.size() - first));
        memory.reserve((9 * patch.poses + 3 * shape_keys + cpu::shape_scratch(shape_keys, patch.poses)) * lanes_);
        float *matrices = memory.data(), *offsets = matrices + 9 * patch.poses * lanes_;
        write_matrices(points, patch, matrices);
        return {points.size(), matrices, patch.gaps.data() + 3 * first * patch.poses, offsets,
                offsets + 3 * shape_keys * lanes_};
    }

    void solve(const Equations& equations, const Block& block) const {
        const auto& [table, ridge, inverse, goals, rounds] = equations;
        task_.kernels.fit_shapes({table.drivers.size(), table.weights.size(), table.starts.data(), table.amounts.data(),
                                  table.weights.data(), ridge, least_volume, inverse.data(), goals.data(),
                                  training_.fitted_frames, rounds, block.matrices, block.gaps, block.offsets,
                                  block.scratch});
    }

    [[nodiscard]] Vec3f vector_at(const float* vectors, size_t index, size_t lane) const {
        const float* x = vectors + 3 * index * lanes_ + lane;
        return {x[0], x[lanes_], x[2 * lanes_]};
    }

    [[nodiscard]] double squared_gaps(const Block& block, size_t pose,
                                      std::span<const cpu::ShapeKeyAmount> amounts) const {
        double sum = 0;
        for (size_t lane = 0; lane < block.points; ++lane) {
            Vec3f offset = Vec3f::zero();
            for (const auto [shape_key, amount] : amounts) offset += vector_at(block.offsets, shape_key, lane) * amount;
            const auto axis = [&](size_t i) { return vector_at(block.matrices, 3 * pose + i, lane); };
            sum += squared(vector_at(block.gaps, pose, lane) - Mat3<float>{axis(0), axis(1), axis(2)} * offset);
        }
        return sum;
    }

    [[nodiscard]] std::vector<uint32_t> shape_keys_of(const Patch& patch) const {
        std::vector<uint32_t> shape_keys;
        for (uint32_t shape_key = 0; shape_key < ramps_.size(); ++shape_key)
            if (std::ranges::binary_search(patch.joints, ramps_[shape_key].joint)) shape_keys.push_back(shape_key);
        return shape_keys;
    }

    [[nodiscard]] AmountTable table_for(const Patch& patch, std::span<const uint32_t> shape_keys) const {
        AmountTable table;
        for (const uint32_t shape_key : shape_keys) table.drivers.push_back(ramps_[shape_key]);
        const size_t frames = training_.fitted_frames;
        for (size_t place = 0; place < shared_.size(); ++place)
            table.add_pose(joint_angles_[place], place < frames ? weight_of_frames(frames) : mixed_pose_weight);
        for (const uint32_t shape_key : training_.with_single_joint_poses(patch.shape_keys))
            table.add_single_joint_pose(training_.shape_keys[shape_key]);
        return table;
    }

    [[nodiscard]] std::vector<float> goals_for(const Patch& patch) const {
        std::vector<float> goals(patch.poses, mixed_goal * task_.worst_gap);
        for (size_t place = 0; place < training_.fitted_frames; ++place)
            goals[place] =
                std::min(std::max(own_goal * task_.worst_gaps[training_.shared[place]], lowest_goal * task_.worst_gap),
                         task_.regularization.frame_goal * task_.worst_gap);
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
        for (const uint32_t shape_key : training_.with_single_joint_poses(patch.shape_keys)) {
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

/// Calls `visit(patch, memory)` for each patch's number, in parallel.
template <class Visit> void for_each_patch(const FitTask& task, const Progress& progress, const Visit& visit) {
    std::vector<cpu::Floats> memory(task.threads.count());
    const size_t count = task.patches.size(), round = 16 * memory.size(); // between two reports
    for (size_t first = 0; first < count; first += round) {
        progress.report(double(first) / double(count));
        task.threads.run(std::min(round, count - first),
                         [&](size_t i, unsigned worker) { visit(first + i, memory[worker]); });
    }
}

} // namespace

std::vector<PatchFit> fit_shape_keys(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys, bool keep_inverse,
                                     const Progress& progress) {
    const ShapeKeyFitter fitter(task, shape_keys);
    std::vector<PatchFit> fits(task.patches.size());
    for_each_patch(task, progress, [&](size_t patch, cpu::Floats& memory) {
        fits[patch] = fitter.fit(task.patches[patch], memory);
        if (!keep_inverse) fits[patch].inverse = std::vector<double>();
    });
    return fits;
}

float cross_validated_ridge(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys, const Progress& progress) {
    const ShapeKeyFitter fitter(task, shape_keys);
    std::vector<std::array<double, tried_ridges.size()>> errors(task.patches.size());
    for_each_patch(task, progress, [&](size_t patch, cpu::Floats& memory) {
        errors[patch] = fitter.left_out_errors(task.patches[patch], memory);
    });
    std::array<double, tried_ridges.size()> sums{};
    for (const auto& own : errors) std::ranges::transform(sums, own, sums.begin(), std::plus());
    return tried_ridges[size_t(std::ranges::min_element(sums) - sums.begin())];
}

} // namespace bw
