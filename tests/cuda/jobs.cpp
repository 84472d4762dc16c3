#include "jobs.hpp"

#include "card.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/dispatch.hpp"
#include "tools/measure_model.hpp"

using namespace bw;

namespace {

/// Keeps a fit on the CPU beside the card's, which takes the steps while the skin is of rigid clusters.
class TwinFit final : public Fit {
public:
    TwinFit(std::unique_ptr<Fit> cpu, std::unique_ptr<Fit> card) : cpu_(std::move(cpu)), card_(std::move(card)) {}

    void set_skin(Skin skin) override {
        clustering_ = skin.width == 1;
        both(&Fit::set_skin, skin);
    }
    void set_offsets(std::vector<Vec3f> offsets) override { both(&Fit::set_offsets, offsets); }
    void set_poses(const Poses& poses) override { both(&Fit::set_poses, poses); }
    void upsample(const SampleValues& from, std::span<const uint32_t> regions) override {
        clustering_ = false;
        cpu_->upsample(from, regions);
        card_->upsample(from, regions);
    }
    void set_importance(std::vector<float> importance) override { both(&Fit::set_importance, importance); }
    void set_weight_caps(std::vector<float> weight_cap) override { card_->set_weight_caps(weight_cap); }
    void set_locked(std::vector<uint8_t> locked) override { card_->set_locked(locked); }

    const Skin& skin() override { return card_->skin(); }
    const std::vector<Vec3f>& offsets() override { return card_->offsets(); }
    Poses poses() override { return card_->poses(); }

    void fit_rigid(float normal_weight) override {
        (clustering_ ? cpu_ : card_)->fit_rigid(normal_weight);
        if (clustering_) card_->set_poses(cpu_->poses());
    }
    std::vector<float> single_errors(std::span<const uint32_t> points, const Lists& bones) override {
        return (clustering_ ? cpu_ : card_)->single_errors(points, bones);
    }
    std::vector<float> solve_poses(const PoseStep& step) override {
        clustering_ = false;
        return card_->solve_poses(step);
    }
    const PointGaps& solve_weights(const WeightStep& step) override { return card_->solve_weights(step); }
    DetailAmounts solve_shapes(const ShapeStep& step) override { return card_->solve_shapes(step); }
    std::vector<float> losses(const WeightStep& step) override { return card_->losses(step); }

private:
    template <class Setter, class Value> void both(Setter set, const Value& value) {
        (*cpu_.*set)(value);
        (*card_.*set)(value);
    }

    std::unique_ptr<Fit> cpu_, card_;
    bool clustering_ = false;
};

struct TwinBackend final : Backend {
    Backend& cpu;
    std::unique_ptr<Backend> card = open_card();

    explicit TwinBackend(Backend& beside) : cpu(beside) {}

    [[nodiscard]] bool fits_side_by_side() const override { return false; }
    std::unique_ptr<Fit> load(const Points& points, Frames& frames, const UnitSpace& space) override {
        return std::make_unique<TwinFit>(cpu.load(points, frames, space), card->load(points, frames, space));
    }
    Passes& passes() override { return cpu.passes(); }
};

struct Host {
    explicit Host(unsigned count) : threads(count) {}

    Threads threads;
    std::unique_ptr<Backend> cpu = cpu::make_backend(cpu::choose_kernels(""), threads);

    Machine machine(const Job& job, DeviceKind device) {
        return {threads, *cpu, "cpu", "", job.memory_limit, {device, test_module(), job.least_cpu_seconds}};
    }
};

} // namespace

Job::Job(const std::vector<std::vector<Vec3f>>& frames, const std::vector<uint32_t>& triangles, uint32_t bones) {
    Lists faces{{0}, triangles};
    for (uint32_t end = 3; end <= triangles.size(); end += 3) faces.starts.push_back(end);
    problem.vertices = frames.front().size();
    problem.faces = std::make_shared<Lists>(faces);
    problem.clips.push_back({"Clip", 30, {}});
    for (const std::vector<Vec3f>& frame : frames) problem.clips[0].frames.push_back({frame.data(), {}});
    options.bones = bones;
}

Solved Job::bake(DeviceKind device) const {
    return bw::bake(problem, {options, keyframes}, true, Host(threads).machine(*this, device), Progress(listener));
}

Report Job::measure(const Model& model, DeviceKind device) const {
    return measure_model(problem, model, Host(threads).machine(*this, device), Progress(listener));
}

Solved Job::bake_from_same_clusters() const {
    Host host(threads);
    TwinBackend twins(*host.cpu);
    return bw::bake(problem, {options, keyframes}, true, {host.threads, twins, "cuda", "", memory_limit}, {});
}

bool same_bits(const Solved& a, const Solved& b) {
    const Mesh &one = a.model.meshes.back(), &other = b.model.meshes.back();
    return one.skin.slots == other.skin.slots && one.positions == other.positions && one.normals == other.normals &&
           std::ranges::equal(one.shapes, other.shapes, {}, &Shape::offsets, &Shape::offsets) &&
           std::ranges::equal(a.model.clips[0].channels, b.model.clips[0].channels, {}, &Channel::values,
                              &Channel::values);
}
