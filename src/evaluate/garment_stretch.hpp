// How far a driven garment's edges are stretched, which shows where it looks torn.
#pragma once

#include "core/message.hpp"
#include "evaluate/garment_report.hpp"
#include "solver/garment/garment_examples.hpp"

namespace bw {

/// A sample of a garment's edges, with the longest that each was in the simulations.
class StretchGauge {
public:
    /// Reads some of the source's frames. `anchor` is the node whose scale is the character's.
    StretchGauge(const GarmentTask& task, uint32_t anchor);

    /// Appends each edge's length in this pose over its longest.
    void add_stretches(const PosedMesh& mesh, const ModelPose& pose, std::vector<float>& stretches) const;

private:
    [[nodiscard]] double scale_in(const ModelPose& pose) const;

    uint32_t anchor_;
    double volume_at_rest_;
    std::vector<std::array<uint32_t, 3>> triangles_;
    std::vector<std::array<float, 3>> longest_; ///< of the edge after each corner
};

/// The figure that the report gives for a clip's stretches. Reorders them.
double clip_stretch(std::span<float> stretches);

/// Names the clips in which the garment would look torn, if there are any.
void note_stretch(std::span<const OtherClipReport> clips, Notes& notes);

} // namespace bw
