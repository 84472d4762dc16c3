// The backend's steps, cut into tasks for the kernels. The cuts depend on the data alone, never on the
// number of threads, and partial sums are added in a fixed order.
#include "cpu/cpu_backend.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "backend/weight_step.hpp"
#include "cpu/candidates.hpp"
#include "cpu/couplings.hpp"
#include "cpu/cpu_passes.hpp"
#include "cpu/packed.hpp"
#include "cpu/upsampling.hpp"

namespace bw::cpu {
namespace {

constexpr size_t points_per_tile = 32;
constexpr size_t wanted_moment_lanes = 256; // in total over the tasks, each of which has its own sums
constexpr size_t least_points_per_moment_task = 256;
constexpr size_t most_detail_tasks = 32;

class CpuFit final : public Fit {
public:
    CpuFit(const Points& points, Frames& frames, const UnitSpace& space, const Kernels& kernels, Threads& threads)
        : points_(points), kernels_(kernels), threads_(threads), packing_{frames.size(), kernels.lanes},
          paths_(pack_paths(points, frames, space, kernels, threads)), rest_(points.rest), offsets_(points.size()),
          importance_(points.size(), 1), weight_cap_(points.size(), 1), workers_(threads.count()) {}

    void set_skin(Skin skin) override { skin_ = std::move(skin); }
    void set_importance(std::vector<float> importance) override { importance_ = std::move(importance); }
    void set_weight_caps(std::vector<float> weight_cap) override { weight_cap_ = std::move(weight_cap); }
    void set_locked(std::vector<uint8_t> locked) override { locked_ = std::move(locked); }

    void set_offsets(std::vector<Vec3f> offsets) override {
        offsets_ = std::move(offsets);
        for (size_t point = 0; point < points_.size(); ++point) rest_[point] = points_.rest[point] + offsets_[point];
    }

    void set_poses(const Poses& poses) override {
        bones_ = poses.at_rest(0);
        any_scales_ = poses.any_scales();
        poses_.reserve(poses.bones() * packing_.floats(12));
        pack_poses(poses, packing_, poses_.data());
        has_previous_ = false;
    }

    void upsample(const SampleValues& from, std::span<const uint32_t> regions) override {
        PointSkin blend = cpu::upsample(from, regions, points_.rest, threads_);
        set_skin(std::move(blend.skin));
        set_offsets(std::move(blend.offsets));
    }

    const Skin& skin() override { return skin_; }
    const std::vector<Vec3f>& offsets() override { return offsets_; }

    Poses poses() override {
        Poses poses = bones_.at_rest(packing_.frames);
        unpack_poses(poses_.data(), packing_, poses);
        return poses;
    }

    void fit_rigid(float error) override {
        const FitView fit = view();
        const std::vector<BoneMass> bone_masses = rigid_bone_masses(fit, points_.size(), bones_.fixed);
        with_moments({.normal_weight = any_scales_ ? 0 : usable(error), .bone_masses = bone_masses.data()},
                     [&](size_t block, const float* moments, unsigned) {
                         kernels_.fit_rigid(fit, block, bone_masses.data(), moments, error);
                     });
        has_previous_ = false;
    }

    std::vector<float> single_errors(std::span<const uint32_t> points, const Lists& bones) override {
        const FitView fit = view();
        std::vector<float> errors(bones.items.size());
        threads_.tiles(points.size(), points_per_tile, [&](size_t begin, size_t end, unsigned) {
            kernels_.single_errors(fit, &points[begin], end - begin, &bones.starts[begin], bones.items.data(),
                                   errors.data());
        });
        return errors;
    }

    std::vector<float> solve_poses(const PoseStep& step) override {
        const FitView fit = view();
        const float normal_weight = usable(step.normal_weight);
        const BoneInfluences influences(skin_, fit.bones);
        const CpuCouplingMatrix system = build_coupling_matrix(fit, influences, bones_.fixed, normal_weight, threads_);
        previous_poses_.reserve(fit.bones * packing_.floats(12));

        const BallJoint* joints = bones_.any_joints() ? bones_.joints.data() : nullptr;
        std::vector<float> frame_errors(packing_.floats(1));
        const MomentTask sums{.influences = influences.items.data(),
                              .influence_starts = influences.starts.data(),
                              .normal_weight = normal_weight,
                              .tail_weight = step.tail_weight,
                              .bone_masses = system.bone_masses.data()};
        with_moments(sums, [&](size_t block, float* moments, unsigned worker) {
            const size_t lanes = packing_.lanes;
            std::copy_n(moments + fit.bones * 12 * lanes, lanes, &frame_errors[block * lanes]);
            workers_[worker].scratch.reserve(pose_scratch(any_scales_ || joints != nullptr) * fit.bones * lanes);
            kernels_.refine_poses(fit, {block, system.bone_masses.data(), moments, system.coupling_starts.data(),
                                        system.couplings.data(), joints, step.stiffness, step.damping, step.effort,
                                        has_previous_ ? step.momentum : 0, previous_poses_.data(),
                                        workers_[worker].scratch.data()});
        });
        has_previous_ = true;
        frame_errors.resize(packing_.frames);
        return frame_errors;
    }

    const PointGaps& solve_weights(const WeightStep& step) override {
        // Neighbours are read as they were before the step, so that the order of the tiles does not matter.
        Skin& skin = next_skin_;
        skin.width = size_t(step.influences);
        skin.slots.resize(points_.size() * skin.width);
        next_offsets_.resize(points_.size());
        gaps_.error.resize(points_.size());
        gaps_.worst.resize(points_.size());
        FitView solved = view();
        solved.skin = skin.slots.data();
        solved.skin_width = skin.width;

        const auto set_slots = [&](size_t point, std::span<const Influence> from) {
            for (size_t k = 0; k < skin.width; ++k) skin[point][k] = k < from.size() ? from[k] : Influence{};
        };
        threads_.tiles(points_.size(), points_per_tile, [&](size_t begin, size_t end, unsigned worker) {
            choose_weights(step, false, begin, end, worker,
                           [&](size_t point, const Candidates& candidates, const Influence* slots) {
                               set_slots(point, {slots, size_t(candidates.count)});
                               if (step.rounding != 0) round_weights(skin[point], step.rounding);
                           });
            Residual residuals[points_per_tile];
            for (size_t point = begin; point < end; ++point) {
                if (is_locked(point)) set_slots(point, skin_[point]);
                residuals[point - begin] = kernels_.residual(solved, point, step.solve_rest && !is_locked(point));
            }
            for (size_t point = begin; point < end; ++point) {
                const Residual& residual = residuals[point - begin];
                gaps_.error[point] = residual.error;
                gaps_.worst[point] = residual.worst;
                const bool moves = step.solve_rest && !is_locked(point);
                next_offsets_[point] = moves ? offset_for(point, residual, step.rest_stiffness) : offsets_[point];
                rest_[point] = points_.rest[point] + next_offsets_[point];
            }
        });
        std::swap(skin_, next_skin_);
        offsets_.swap(next_offsets_);
        return gaps_;
    }

    DetailAmounts solve_shapes(const ShapeStep& step) override {
        const size_t keys = step.amounts.keys, floats = packing_.floats(keys), points = points_.size();
        if (!source_) source_ = std::exchange(paths_, room_for_paths(points_, packing_));
        FitView fit = view();
        fit.paths = source_->positions.data();
        fit.normal_paths = source_->normals.data();

        const size_t parts = std::clamp<size_t>(points / least_points_per_moment_task, 1, most_detail_tasks);
        moments_.reserve((1 + parts) * floats); // the amounts, and then each task's sums
        float *amounts = moments_.data(), *sums = amounts + floats;
        std::fill_n(amounts, (1 + parts) * floats, 0.0F);
        pack_amounts(step.amounts, packing_, amounts);
        threads_.run(parts, [&](size_t part, unsigned worker) {
            workers_[worker].scratch.reserve(packing_.floats(detail_scratch));
            kernels_.solve_detail(fit,
                                  {points * part / parts, points * (part + 1) / parts, keys, step.normal_weight,
                                   step.moves_normals, step.least_gain, amounts, sums + part * floats,
                                   paths_.positions.data(), paths_.normals.data(), workers_[worker].scratch.data()});
        });
        for (size_t part = 1; part < parts; ++part)
            std::transform(sums, sums + floats, sums + part * floats, sums, std::plus());
        return unpack_amounts(sums, packing_, keys);
    }

    std::vector<float> losses(const WeightStep& step) override {
        std::vector<float> losses(skin_.slots.size());
        threads_.tiles(points_.size(), points_per_tile, [&](size_t begin, size_t end, unsigned worker) {
            choose_weights(step, true, begin, end, worker,
                           [&](size_t point, const Candidates& candidates, const Influence* rises) {
                               for (size_t k = 0; k < size_t(candidates.own); ++k)
                                   losses[point * skin_.width + k] = rises[k].weight;
                           });
        });
        return losses;
    }

private:
    struct alignas(64) Worker {
        Floats scratch;
        AlignedArray<uint32_t> places;
        CandidateChooser chooser;
    };

    [[nodiscard]] FitView view() const {
        return {packing_.frames,
                packing_.blocks(),
                bones_.bones(),
                paths_.positions.data(),
                paths_.normals.data(),
                poses_.data(),
                rest_.data(),
                points_.rest_normals.data(),
                importance_.data(),
                weight_cap_.data(),
                skin_.slots.data(),
                skin_.width,
                any_scales_ ? bones_.scalings.data() : nullptr};
    }

    [[nodiscard]] float usable(float normal_weight) const { return points_.stencils.empty() ? 0 : normal_weight; }

    /// Calls `use(block, moments, worker)` for each block of frames, with the `wanted` sums over all points.
    template <class Use> void with_moments(const MomentTask& wanted, const Use& use) {
        const FitView fit = view();
        const size_t points = points_.size();
        const size_t parts = std::max<size_t>(
            1, std::min(wanted_moment_lanes / packing_.floats(1), points / least_points_per_moment_task));
        const size_t floats = (fit.bones * 12 + 1) * packing_.lanes;
        moments_.reserve(fit.blocks * parts * floats);
        const auto sums = [&](size_t block, size_t part) { return moments_.data() + (block * parts + part) * floats; };

        threads_.run(fit.blocks * parts, [&](size_t index, unsigned worker) {
            const size_t part = index / fit.blocks;
            MomentTask task = wanted;
            task.block = index % fit.blocks;
            task.first_point = points * part / parts;
            task.end_point = points * (part + 1) / parts;
            task.sums = sums(task.block, part);
            workers_[worker].places.reserve(fit.bones);
            task.scratch = workers_[worker].places.data();
            kernels_.sum_moments(fit, task);
        });
        threads_.run(fit.blocks, [&](size_t block, unsigned worker) {
            float* total = sums(block, 0);
            for (size_t part = 1; part < parts; ++part)
                std::transform(total, total + floats, sums(block, part), total, std::plus());
            use(block, total, worker);
        });
    }

    [[nodiscard]] bool is_locked(size_t point) const { return !locked_.empty() && locked_[point] != 0; }

    /// Calls `use(point, candidates, its row of WeightTask::out)` for each point of a tile that is not locked.
    template <class Use>
    void choose_weights(const WeightStep& step, bool losses, size_t begin, size_t end, unsigned worker,
                        const Use& use) {
        const FitView fit = view();
        CandidateChooser& chooser = workers_[worker].chooser;
        chooser.make_room(fit.bones);
        uint32_t points[max_lanes];
        Candidates candidates[max_lanes];
        Influence out[max_lanes][max_candidates];
        WeightTask task{points,
                        0,
                        candidates,
                        0,
                        {step.influences, step.least_weight, step.least_gain},
                        step.smoothness,
                        step.tail_weight,
                        std::sqrt(usable(step.normal_weight)),
                        losses,
                        out};
        for (auto point = uint32_t(begin); point < end;) {
            for (task.count = 0, task.width = 0; task.count < packing_.lanes && point < end; ++point) {
                if (is_locked(point)) continue;
                points[task.count] = point;
                chooser.choose(skin_, point, points_.neighbours[point], step, candidates[task.count]);
                task.width = std::max(task.width, candidates[task.count++].count);
            }
            if (task.count > 0) kernels_.solve_weights(fit, task);
            for (size_t i = 0; i < task.count; ++i) use(points[i], candidates[i], out[i]);
        }
    }

    [[nodiscard]] Vec3f offset_for(size_t point, const Residual& residual, float rest_stiffness) const {
        const std::span<const uint32_t> neighbours = points_.neighbours[point];
        return best_offset(offsets_.data(), point, neighbours.data(), neighbours.size(), residual,
                           points_.spacing[point], rest_stiffness);
    }

    const Points& points_;
    const Kernels& kernels_;
    Threads& threads_;
    Packing packing_;
    Paths paths_;
    std::optional<Paths> source_; ///< once `paths_` are less what detail keys add

    Skin skin_, next_skin_;
    std::vector<Vec3f> rest_;
    std::vector<Vec3f> offsets_, next_offsets_;
    std::vector<float> importance_;
    std::vector<float> weight_cap_;
    std::vector<uint8_t> locked_;
    Poses bones_; ///< on no frames
    bool any_scales_ = false;
    Floats poses_;
    Floats previous_poses_;
    bool has_previous_ = false;

    PointGaps gaps_;
    Floats moments_;
    std::vector<Worker> workers_;
};

class CpuBackend final : public Backend {
public:
    CpuBackend(const Kernels& kernels, Threads& threads) : kernels_(kernels), threads_(threads) {}

    [[nodiscard]] bool fits_side_by_side() const override { return true; }

    std::unique_ptr<Fit> load(const Points& points, Frames& frames, const UnitSpace& space) override {
        return std::make_unique<CpuFit>(points, frames, space, kernels_, threads_);
    }

    Passes& passes() override { return passes_; }

private:
    const Kernels& kernels_;
    Threads& threads_;
    CpuPasses passes_{kernels_, threads_};
};

} // namespace

std::unique_ptr<Backend> make_backend(const Kernels& kernels, Threads& threads) {
    return std::make_unique<CpuBackend>(kernels, threads);
}

} // namespace bw::cpu
