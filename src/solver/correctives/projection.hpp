// Changes one point's offsets as little as possible, so that its gap on every frame is within a limit.
#pragma once

#include "solver/correctives/amount_table.hpp"

namespace bw {

/// A point on one frame, with plain skinning.
struct PointFrame {
    Mat3<float> matrix; ///< takes an offset into the pose
    Vec3f gap;
};

/// A point's gap is brought under this fraction of a frame's worst, where that costs little.
constexpr float preferred_limit = 0.999F;

struct Projection {
    const AmountTable& table;          ///< its first poses are the frames
    std::span<const double> inverse;   ///< the table's
    std::span<const float> worst_gaps; ///< on each frame, at least the point's own gap with no offsets
    float rounding;                    ///< a gap's limit is the frame's worst gap plus this; above zero
};

/// `offsets` has one for each of the table's shape keys. Returns how much the sum of the squared gaps rose.
double project_offsets(const Projection& projection, std::span<const PointFrame> frames, std::span<Vec3d> offsets);

} // namespace bw
