#pragma once

#include <cstddef>

namespace emulator {

/// What the card has been given to do since the process began. The module exports `bw_emulated_counts`, for a test.
struct Counts {
    static constexpr size_t most_kernels = 64;
    size_t uploaded_bytes = 0;
    size_t factorised_systems = 0;
    size_t launches[most_kernels] = {}; ///< in the order of `Tasks`
};

} // namespace emulator
