// A clip as a driver with a memory meets it: step by step, after a run-up.
#pragma once

#include <functional>
#include <optional>

#include "model/play.hpp"
#include "skeleton/clip_loop.hpp"

namespace bw {

struct MotionStep {
    double seconds; ///< since the step before
    std::span<const Affine<double>> inputs;
    std::optional<size_t> moment; ///< the place among the times that were asked for, if it ends on one
};

/// The bones that a driver reads, on one model.
struct MotionBones {
    std::vector<uint32_t> inputs; ///< nodes, with the anchor first
    LoopBones loop;
};

class ClipMotion {
public:
    ClipMotion(const Model& model, const Clip& clip, const MotionBones& bones);

    [[nodiscard]] const std::optional<ClipLoop>& loop() const { return loop_; }

    /// The inputs' matrices into the world. Before time zero comes the run-up: a loop that is moving at its seam has
    /// been playing, and any other clip has held its first pose.
    [[nodiscard]] std::vector<Affine<double>> inputs_at(double seconds) const;

    /// Steps through a run-up and on to each of these rising times. A loop that plays in its run-up does so for
    /// `loop_seconds`.
    void for_each_step(std::span<const double> times, double loop_seconds,
                       const std::function<void(const MotionStep&)>& visit) const;

private:
    [[nodiscard]] std::vector<Affine<double>> played(double seconds) const;
    [[nodiscard]] bool moves_at_seam(double start) const;
    [[nodiscard]] Vec3d velocity_on_arrival(const Vec3d& up) const;

    Model skeleton_; ///< with only the channels that move the inputs
    std::vector<uint32_t> inputs_;
    double duration_;
    std::optional<ClipLoop> loop_;
    bool plays_in_run_up_ = false;
    Vec3d velocity_ = Vec3d::zero(); ///< while it holds its first pose
};

} // namespace bw
