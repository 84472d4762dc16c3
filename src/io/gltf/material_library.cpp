#include "io/gltf/material_library.hpp"

namespace bw::io {

std::shared_ptr<const MaterialLibrary> materials_of(const GltfFile& file) {
    MaterialLibrary library{file.path.string(), file.json, {}};
    for (const tinygltf::Image& image : file.model.images) {
        const std::span bytes = image.bufferView >= 0 ? view_bytes(file.model, image.bufferView) : image.image;
        library.images.emplace_back(bytes.begin(), bytes.end());
    }
    return std::make_shared<const MaterialLibrary>(std::move(library));
}

} // namespace bw::io
