// The character in the simulated clips, as spring bones meet it: step by step, at 60 steps a second.
#pragma once

#include "model/garment_driver.hpp"
#include "skeleton/body_axes.hpp"

namespace bw {

struct SpringClip {
    std::vector<Affine<double>> inputs; ///< [step][input], from the start of a run-up
    size_t first_frame;                 ///< among the motion's
    /// For each of its frames, the step that is nearest in time. That step has the frame's own pose.
    std::vector<uint32_t> steps;
};

struct SpringScene {
    /// With inputs and capsules, but no springs yet. The first inputs are the skeleton's bones, in their order.
    GarmentDriver driver;
    bool fits_radii; ///< of the capsules; not if the user gave those
    std::vector<SpringClip> clips;
    BodyAxes axes;

    /// Plays a driver's springs through the first `frames` of a clip, after at most `run_up` steps. `visit` gets each
    /// frame's place among the motion's, and every bone's motion from rest: the inputs', and then the springs'.
    void play(const GarmentDriver& springs, const SpringClip& clip, size_t frames, size_t run_up,
              const std::function<void(size_t frame, const bwr_matrix* motions)>& visit) const;
};

/// `keyframes` are the problem's frames that the motion has.
SpringScene spring_scene(const Problem& problem, const Skeleton& skeleton, std::span<const uint32_t> keyframes,
                         std::span<const Collider> colliders, const BodyAxes& axes);

} // namespace bw
