// A mesh that Draco compressed, decoded by Draco's library.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace draco {
class Mesh;
} // namespace draco

namespace bw::io {

class DracoMesh {
public:
    /// Data that declares more than `most_elements` vertices or faces is refused before it is decoded.
    DracoMesh(std::span<const std::byte> bytes, size_t most_elements);

    [[nodiscard]] size_t vertices() const;

    /// Three vertices for each.
    [[nodiscard]] std::vector<uint32_t> triangles() const;

    /// `width` numbers for each vertex. Integers that stand for fractions are given as those only if `as_fractions`.
    [[nodiscard]] std::vector<double> attribute(uint32_t id, size_t width, bool as_fractions) const;

private:
    std::shared_ptr<draco::Mesh> mesh_;
};

} // namespace bw::io
