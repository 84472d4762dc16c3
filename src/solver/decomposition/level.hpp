#pragma once

#include <memory>

#include "solver/decomposition/sampling.hpp"
#include "solver/options.hpp"

namespace bw {

/// One level of the coarse-to-fine solve: a sample of the points on some of the frames, loaded on the device.
struct Level {
    Level(Sample sampled, const Surface& surface, const Motion& motion, std::span<const uint32_t> some_frames,
          const Machine& machine)
        : Level(std::move(sampled), surface, motion, subset_of(motion, some_frames), machine) {
        on_frames.assign(some_frames.begin(), some_frames.end());
    }
    Level(const Level&) = delete; // the fit refers to `points`
    Level& operator=(const Level&) = delete;
    ~Level() = default;

    [[nodiscard]] size_t size() const { return sample.size(); }

    /// The mean of a value for each point, weighted by the points' importance.
    [[nodiscard]] float mean(std::span<const float> values) const {
        double sum = 0, importance = 0;
        for (size_t i = 0; i < size(); ++i) {
            sum += sample.importance[i] * values[i];
            importance += sample.importance[i];
        }
        return float(sum / importance);
    }

    /// The same mean, from what `Fit::solve_poses` returns.
    [[nodiscard]] float mean_of_frames(std::span<const float> errors) const {
        return float(std::accumulate(errors.begin(), errors.end(), 0.0) / double(errors.size()) /
                     std::accumulate(sample.importance.begin(), sample.importance.end(), 0.0));
    }

    [[nodiscard]] bool is_locked(size_t point) const { return !locked.empty() && locked[point] != 0; }

    /// The fit's skin and offsets, for a finer level to begin with. They last until its next step.
    [[nodiscard]] SampleValues values(size_t bones) const {
        return {sample.neighbours, points.rest, fit->skin(), fit->offsets(), bones};
    }

    /// Call after giving the fit its first skin.
    void apply_locks() const;

    const Sample sample;
    const Points points;
    const std::unique_ptr<Fit> fit;
    const size_t frames;
    const float exact_error;
    const Poses given;                  ///< the motion's, on these frames
    const std::vector<uint8_t> untried; ///< the motion's
    const BoneScale bone_scale;         ///< the motion's
    std::vector<uint32_t> on_frames;    ///< which of the motion's those are
    std::vector<uint8_t> locked;        ///< flags of the points whose weights must stay; may be empty

private:
    Level(Sample sampled, const Surface& surface, const Motion& motion, FrameSubset subset, const Machine& machine)
        : sample(std::move(sampled)), points(points_of(sample, surface, motion, machine.threads)),
          fit(machine.backend.load(points, subset.frames, subset.space)), frames(subset.frames.size()),
          exact_error(motion.exact_error), given(std::move(subset.given)), untried(motion.untried),
          bone_scale(motion.bone_scale) {
        fit->set_importance(sample.importance);
        if (surface.locked.size() > 0) take_locks(surface.locked);
    }

    void take_locks(const Skin& of_surface);

    Skin locked_skin_;
};

/// That many lists, each of all the bones.
Lists every_bone(size_t lists, size_t bones);

/// For each bone, the others that would best carry the middle of its skin, the best first. Those that `untried` flags
/// are in no list.
Lists similar_bones(const Level& level, size_t bones, size_t most, std::span<const uint8_t> untried = {});

} // namespace bw
