// Measures how well a source sits on a rig, as it is given or after a change of unit and up axis.
#pragma once

#include "skeleton/skeleton.hpp"
#include "skeleton/source_sample.hpp"

namespace bw {

/// None of these looks at the source as a whole, since most of a train or a flag is rightly far from the body.
struct PlacementEvidence {
    /// From the skin to the nearest fiftieth of the source's vertices, over the size of the source or of the body,
    /// whichever is smaller.
    double distance = 0;
    /// Of the vertices beside the skin, the fraction on the side that has fewer: near 0 for a garment that is worn, and
    /// up to a half for one that cuts through the body.
    double crossing = 0;
    /// How far the vertices that follow a bone best stray from it, over how far they travel: 0 where they are pinned,
    /// and 1 if nothing follows a bone that moves.
    double slip = 1;
};

/// For the source after each of these linear maps.
std::vector<PlacementEvidence> measure_placements(const Problem& problem, const Skeleton& skeleton,
                                                  const SourceSample& source, std::span<const Mat3<double>> maps);

/// For each of the source's sampled vertices, the squared distance by which it strays from the deforming bone that it
/// follows best. `poses` has one for each sampled frame.
std::vector<double> squared_slips(const Rig& rig, std::span<const ModelPose> poses, const SourceSample& source,
                                  const Mat3<double>& map);

} // namespace bw
