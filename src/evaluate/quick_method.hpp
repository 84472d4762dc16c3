#pragma once

#include "solver/motion.hpp"

namespace bw {

struct QuickBones {
    QuickSkin weights;
    Poses poses;
};

/// The baseline that a bake is set beside: bones glued to vertices that lie far apart, which move but do not rotate,
/// with weights by inverse squared distance.
QuickBones quick_method(Motion& motion, size_t bones, size_t influences, Passes& passes);

} // namespace bw
