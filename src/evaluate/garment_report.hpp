// What a bake on a rig says of its garment's driver.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/collider.hpp"

namespace bw {

struct SimulatedClipReport {
    std::string name;
    double driven_rms_mm;                  ///< of the driver, in place of the solved keyframes
    std::optional<double> left_out_rms_mm; ///< of a driver that was fitted without this clip
};

struct OtherClipReport {
    std::string name;
    double novelty;    ///< how unlike the simulated clips it is: 0 for one of them, and above 1 for far outside them
    double inside_pct; ///< of the garment's vertices, over all frames
    double stretch;    ///< of its edges over their longest in the simulations, at the 99.9th percentile
    bool loops;
};

struct ColliderReport {
    std::string bone;
    Collider capsule; ///< from `in_bind_space`, as a user gives one
};

struct GarmentReport {
    std::string other_clips;               ///< "follow" or "driven"
    std::string anchor;                    ///< the bone in whose space the driver works
    std::optional<double> expected_rms_mm; ///< in clips that were not simulated
    double inside_pct = 0;                 ///< over the clips that were not simulated, or over the others if all were
    std::vector<SimulatedClipReport> simulated;
    std::vector<OtherClipReport> others;    ///< the most novel first
    std::vector<std::string> simulate_next; ///< a few of those, each unlike the ones before it too
    std::vector<ColliderReport> colliders;
    bool colliders_given = false;
    double fit_seconds = 0;
    bool springs = false; ///< then the simulated clips' keyframes are the driver's too, and `simulated` is empty
};

} // namespace bw
