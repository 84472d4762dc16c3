#pragma once

#include "skeleton/skeleton.hpp"
#include "solver/options.hpp"

namespace bw {

/// A bake's problem and options, once they have been checked against each other and what they imply is filled in.
struct BakeInputs {
    Problem problem; ///< with its clips named and cut to those of its rig or start
    SolveOptions solve;
    KeyframeOptions keyframes;
    Skeleton skeleton; ///< of the rig or the start; without one, it has no model yet
    Notes notes;
};

/// Reads no frame.
BakeInputs check_inputs(Problem given, const BakeOptions& options);

} // namespace bw
