#pragma once

#include "cases.hpp"

namespace bench {

/// Writes the cache uncompressed, as `numpy.savez` does. It must be under 4 GB.
void write_npz(const Cache& cache, const std::filesystem::path& file);

} // namespace bench
