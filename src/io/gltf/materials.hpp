#pragma once

#include <map>

#include "io/gltf/builder.hpp"
#include "io/source.hpp"

namespace bw::io {

/// Adds materials to a file, each once, with the textures and images that they use.
class MaterialWriter {
public:
    explicit MaterialWriter(GlbBuilder& glb);
    ~MaterialWriter();
    MaterialWriter(const MaterialWriter&) = delete;
    MaterialWriter& operator=(const MaterialWriter&) = delete;

    /// Returns its index, or nothing for the material that stands for none.
    std::optional<size_t> add(const Material& material);

private:
    class Copier;

    GlbBuilder& glb_;
    std::map<std::string, size_t> named_;
    std::map<std::shared_ptr<const MaterialLibrary>, std::unique_ptr<Copier>> copiers_;
};

/// Moves an image that was a file of its own, with these bytes, into the buffer.
void embed_image(GlbBuilder& glb, Json& image, std::span<const std::byte> bytes);

} // namespace bw::io
