// Two ways to turn a frame into a pose that the clips do not have. Each changes the angles of all joints.
#pragma once

#include "core/random.hpp"
#include "model/drivers.hpp"

namespace bw {

/// Of one joint. It includes zero.
struct AngleRange {
    SwingTwist low{}, high{};

    [[nodiscard]] double widest() const { return std::max(std::ranges::max(high), -std::ranges::min(low)); }
};

/// Half of the joints switch on one of their shape keys, while their other angles go anywhere. A shape key does harm
/// when the other angles differ from those that it was fitted with, and most if it is large.
void bend_in_new_directions(std::span<SwingTwist> angles, std::span<const AngleRange> of_clips,
                            std::span<const AngleRange> of_shape_keys, Random& random);

/// Each joint keeps its angles, takes those of the `other` frame, or goes to rest, with some noise. Joints that move
/// together in the clips may not in others.
void recombine(std::span<SwingTwist> angles, std::span<const SwingTwist> other, Random& random);

} // namespace bw
