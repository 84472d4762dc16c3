// Changes one point's offsets as little as possible, so that its gap is within a limit on every frame, and as far as
// that allows in the validation poses too.
#pragma once

#include "solver/correctives/amount_table.hpp"

namespace bw {

/// A point in one pose, with plain skinning.
struct PointPose {
    Mat3<float> matrix; ///< takes an offset into the pose
    Vec3f gap;
    float limit; ///< on a frame, at least the length of `gap`. In a validation pose, about that length is allowed too
};

/// On a frame, a point's gap is brought under this fraction of its limit, where that costs little.
constexpr float preferred_fraction = 0.999F;

struct Projection {
    const AmountTable& table;        ///< its first poses are the point's
    std::span<const double> inverse; ///< the table's
    size_t frames;                   ///< that many of those are frames, and the others are validation poses
    float worst_gap;                 ///< of plain skinning, on the frames
    float allowed_gap;               ///< to which a gap on a frame may grow, for the sake of the validation poses
    float rounding;                  ///< by which a gap may pass its limit; above zero
};

/// `offsets` has one for each of the table's shape keys. Returns how much the frames' limits raised the sum of
/// the squared gaps there.
double project_offsets(const Projection& projection, std::span<const PointPose> poses, std::span<Vec3d> offsets);

} // namespace bw
