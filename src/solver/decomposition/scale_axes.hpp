// A bone scales along its own axes, so those must lie the way that its skin is squashed and stretched.
#pragma once

#include "backend/backend.hpp"

namespace bw {

/// Call after `Fit::fit_rigid` has given the bones from `first` on their first poses, which are affine.
void choose_scale_axes(Fit& fit, size_t first);

} // namespace bw
