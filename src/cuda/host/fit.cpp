// A fit on the device. The host's copy of the skin and the offsets is fetched only when it is asked for.
#include "cuda/host/fit.hpp"

#include <cmath>

#include "cuda/host/pose_steps.hpp"

namespace bw::cuda {
namespace {

class DeviceFit final : public Fit {
public:
    DeviceFit(Device& device, Out<Factorisations> factorisations, const Points& points, size_t frames)
        : device_(device), factorisations_(factorisations), points_(points.size()), frames_(frames),
          channels_(points.stencils.empty() ? 1 : 2), paths_(device, points_ * channels_ * 3 * frames),
          given_rest_(device, points.rest), rest_normals_(device, points.rest_normals),
          offsets_(Buffer<Vec3f>::zeros(device, points_)), spacing_(device, points.spacing),
          neighbours_(device, points.neighbours) {}

    void gather(FrameStore& store, const Points& points, Frames& frames, const UnitSpace& space) {
        const Buffer<uint32_t> vertices(device_, points.vertices);
        const Buffer<Triangle> stencils(device_, viewed_as<Triangle>(points.stencils));
        const Buffer<Vec3f> origins(device_, space.origins);
        store.for_each_run(frames, SIZE_MAX, [&](const FrameRun& run) {
            device_.launch(
                GatherPaths{view(), run, vertices.address(), stencils.address(), origins.address(), space.scale},
                run.count * points_);
        });
    }

    void set_skin(Skin skin) override {
        skin_ = {device_, skin.slots};
        host_skin_ = std::move(skin);
        skin_known_ = true;
    }

    void set_offsets(std::vector<Vec3f> offsets) override {
        offsets_.upload(offsets);
        host_offsets_ = std::move(offsets);
        offsets_known_ = true;
    }

    void set_poses(const Poses& poses) override {
        if (poses.bones() > most_bones) throw Unavailable(text("a GPU takes at most ", most_bones, " bones"));
        host_bones_ = poses.at_rest(0);
        fixed_ = {device_, poses.fixed};
        joints_ = poses.any_joints() ? Buffer<BallJoint>(device_, poses.joints) : Buffer<BallJoint>();
        scalings_ = poses.any_scales() ? Buffer<BoneScaling>(device_, poses.scalings) : Buffer<BoneScaling>();
        poses_ = {device_, viewed_as<StoredPose>(poses.transforms)};
        previous_poses_ = {};
    }

    void upsample(const SampleValues& from, std::span<const uint32_t> regions) override {
        const Buffer<uint32_t> of_points(device_, regions);
        const ListsBuffer neighbours(device_, from.neighbours);
        const Buffer<Vec3f> rest(device_, from.rest), offsets(device_, from.offsets);
        const SkinBuffer skin(device_, from.skin);
        host_skin_.width = size_t(candidate_count(int(skin.width)));
        skin_ = {device_, points_ * host_skin_.width};
        device_.launch(Upsample{given_rest_.address(), of_points.address(), neighbours.view(), rest.address(),
                                offsets.address(), skin.view(), skin_.address(), host_skin_.width, offsets_.address()},
                       points_);
        skin_known_ = offsets_known_ = false;
    }

    void set_importance(std::vector<float> importance) override { importance_ = {device_, importance}; }
    void set_weight_caps(std::vector<float> weight_cap) override { weight_cap_ = {device_, weight_cap}; }
    void set_locked(std::vector<uint8_t> locked) override { locked_ = {device_, locked}; }

    const Skin& skin() override {
        if (!skin_known_) host_skin_.slots = skin_.download();
        skin_known_ = true;
        return host_skin_;
    }

    const std::vector<Vec3f>& offsets() override {
        if (!offsets_known_) host_offsets_ = offsets_.download();
        offsets_known_ = true;
        return host_offsets_;
    }

    Poses poses() override {
        Poses poses = host_bones_;
        poses.frames = frames_;
        poses.transforms = poses_.download<Affine<float>>();
        return poses;
    }

    void fit_rigid(float error) override {
        cuda::fit_rigid(device_, view(), fixed_.address(), error);
        previous_poses_ = {};
    }

    std::vector<float> single_errors(std::span<const uint32_t> points, const Lists& bones) override {
        std::vector<Trial> trials;
        trials.reserve(bones.items.size());
        for (size_t i = 0; i < points.size(); ++i)
            for (const uint32_t bone : bones[i]) trials.push_back({points[i], bone});
        const Buffer<Trial> on_device(device_, trials);
        const Buffer<float> errors(device_, trials.size());
        device_.launch(SingleErrors{view(), on_device.address(), errors.address()}, trials.size());
        return errors.download();
    }

    std::vector<float> solve_poses(const PoseStep& given) override {
        PoseStep step = given;
        step.normal_weight = usable(step.normal_weight);
        if (!previous_poses_.address()) {
            previous_poses_ = {device_, poses_.size()};
            step.momentum = 0;
        }
        return cuda::solve_poses(device_, view(), fixed_.address(), step, previous_poses_.address(), factorisations_);
    }

    const PointGaps& solve_weights(const WeightStep& step) override {
        // Both kernels write new arrays, since neighbours are read as they were before the step.
        Buffer<Influence> skin(device_, points_ * size_t(step.influences));
        choose_weights(step, skin.address(), {});
        skin_ = std::move(skin);
        host_skin_.width = size_t(step.influences);
        skin_known_ = false;

        const Buffer<float> gaps(device_, 2 * points_);
        Buffer<Vec3f> offsets(device_, step.solve_rest ? points_ : 0);
        device_.launch(SolveRest{view(), spacing_.address(), step.rest_stiffness, gaps.address(), offsets.address()},
                       points_);
        if (step.solve_rest) {
            offsets_ = std::move(offsets);
            offsets_known_ = false;
        }
        gaps_.error = gaps.download();
        gaps_.worst.assign(gaps_.error.begin() + ptrdiff_t(points_), gaps_.error.end());
        gaps_.error.resize(points_);
        return gaps_;
    }

    DetailAmounts solve_shapes(const ShapeStep& step) override {
        if (!source_paths_.address()) source_paths_ = std::exchange(paths_, Buffer<float>(device_, paths_.size()));
        const size_t keys = step.amounts.keys;
        const Buffer<float> amounts(device_, step.amounts.values), better_amounts(device_, keys * frames_);
        const Buffer<Detail<float>> offsets(device_, (keys + 1) * points_);
        DetailView detail{view(), keys, amounts.address(), offsets.address()};
        detail.fit.paths = source_paths_.address();
        device_.launch(SolveDetailOffsets{detail, step.moves_normals}, points_);
        device_.launch(SubtractDetail{detail, step.normal_weight, step.least_gain, paths_.address()},
                       frames_ * points_);
        device_.launch(SumDetailAmounts{detail, step.normal_weight, better_amounts.address()}, keys * frames_);
        return {keys, frames_, better_amounts.download()};
    }

    std::vector<float> losses(const WeightStep& step) override {
        const auto losses = Buffer<float>::zeros(device_, skin_.size());
        choose_weights(step, {}, losses.address());
        return losses.download();
    }

private:
    [[nodiscard]] FitView view() const {
        return {points_,
                frames_,
                host_bones_.bones(),
                channels_,
                paths_.address(),
                poses_.address(),
                given_rest_.address(),
                offsets_.address(),
                rest_normals_.address(),
                importance_.address(),
                weight_cap_.address(),
                locked_.address(),
                skin_.address(),
                host_skin_.width,
                neighbours_.view(),
                scalings_.address(),
                joints_.address()};
    }

    [[nodiscard]] float usable(float normal_weight) const { return channels_ == 2 ? normal_weight : 0; }

    void choose_weights(const WeightStep& step, Out<Influence> skin, Out<float> losses) {
        const ListsBuffer trials =
            step.trial_bones != nullptr ? ListsBuffer(device_, *step.trial_bones) : ListsBuffer();
        const WeightTask task{view(),
                              trials.view(),
                              step.first_trial,
                              candidate_count(step.influences),
                              {step.influences, step.least_weight, step.least_gain},
                              step.rounding,
                              step.smoothness,
                              step.tail_weight,
                              std::sqrt(usable(step.normal_weight)),
                              skin,
                              losses};
        if (task.candidates <= 8) device_.launch(SolveWeights<8>{task}, points_);
        else if (task.candidates <= 12) device_.launch(SolveWeights<12>{task}, points_);
        else device_.launch(SolveWeights<max_candidates>{task}, points_);
    }

    Device& device_;
    Out<Factorisations> factorisations_;
    size_t points_, frames_, channels_;
    Buffer<float> paths_;
    Buffer<float> source_paths_; ///< once `paths_` are less what detail keys add
    Buffer<Vec3f> given_rest_, rest_normals_, offsets_;
    Buffer<float> spacing_, importance_, weight_cap_;
    ListsBuffer neighbours_;
    Buffer<uint8_t> locked_, fixed_;
    Buffer<BoneScaling> scalings_;
    Buffer<BallJoint> joints_;
    Buffer<Influence> skin_;
    Buffer<StoredPose> poses_, previous_poses_;

    Skin host_skin_; ///< its width is up to date even when its slots are not
    std::vector<Vec3f> host_offsets_;
    bool skin_known_ = true, offsets_known_ = false;
    Poses host_bones_; ///< on no frames
    PointGaps gaps_;
};

} // namespace

std::unique_ptr<Fit> load_fit(Device& device, FrameStore& store, Out<Factorisations> factorisations,
                              const Points& points, Frames& frames, const UnitSpace& space) {
    auto fit = std::make_unique<DeviceFit>(device, factorisations, points, frames.size());
    fit->gather(store, points, frames, space);
    return fit;
}

} // namespace bw::cuda
