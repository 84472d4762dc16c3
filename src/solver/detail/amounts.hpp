// The amounts of detail keys, as the solve holds them: orthonormal over the frames.
#pragma once

#include "backend/backend.hpp"

namespace bw {

/// Where subspace iteration begins. There are no more keys than frames.
DetailAmounts random_amounts(size_t keys, size_t frames);

/// By Gram-Schmidt. A key that adds nothing to those before it gets zeros.
DetailAmounts orthonormal(DetailAmounts amounts);

} // namespace bw
