// A .glb file that is being built: a JSON tree, and a buffer that accessors are appended to.
#pragma once

#include <ostream>
#include <span>
#include <vector>

#include "io/gltf/json.hpp"

namespace bw::io {

/// glTF's code for a type of number.
template <class Number> constexpr int component_type() {
    if (std::is_same_v<Number, float>) return 5126;
    return (sizeof(Number) == 4 ? 5124 : sizeof(Number) == 2 ? 5122 : 5120) + int(std::is_unsigned_v<Number>);
}

class GlbBuilder {
public:
    enum class Use { other = 0, vertices = 34962, indices = 34963 };

    /// Adds to the buffer, and returns where.
    uint64_t append(std::span<const std::byte> bytes);

    /// Returns the view's index.
    size_t add_view(std::span<const std::byte> bytes, Use use = Use::other);

    [[nodiscard]] Json& json() { return json_; }

    /// Appends to one of the tree's top-level arrays, and returns the new item's index.
    size_t add(const char* array, Json item);

    /// Returns the accessor's index. Positions and keyframe times need `with_bounds`.
    template <class Number>
    size_t add_accessor(std::span<const Number> numbers, size_t width, Use use = Use::other, bool with_bounds = false);

    /// Which of `count` vectors are not zero. Accessors can share them.
    struct SparseIndices {
        size_t count, listed;
        size_t view; ///< unless none or all are listed
    };

    /// They must rise.
    SparseIndices add_sparse_indices(std::span<const uint32_t> indices, size_t count);

    /// With a vector for each of the indices. Returns the accessor's index.
    size_t add_sparse(const SparseIndices& indices, std::span<const float> vectors);

    /// glTF takes an accessor with no data to be all zeros, but UnityGLTF fails on it. Each gets one sparse zero.
    void fill_empty_accessors();

    void write(std::ostream& out);

private:
    Json json_ = Json::object();
    std::vector<std::vector<char>> pieces_; ///< of the buffer, each a multiple of four bytes
    uint64_t buffer_bytes_ = 0;
};

} // namespace bw::io
