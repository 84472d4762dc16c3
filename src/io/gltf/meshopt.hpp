// A buffer view that meshoptimizer compressed, decoded by that library.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace bw::io {

/// The fields of EXT_meshopt_compression and KHR_meshopt_compression.
struct MeshoptView {
    std::span<const std::byte> bytes;
    size_t count;
    size_t stride;
    std::string mode;
    std::string filter;
};

/// The caller has checked that there is room for `count * stride` bytes.
std::vector<std::byte> decode_meshopt(const MeshoptView& view);

} // namespace bw::io
