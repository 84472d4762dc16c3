#include "io/gltf/materials.hpp"

namespace bw::io {

/// Copies from one library into the file.
class MaterialWriter::Copier {
public:
    Copier(GlbBuilder& glb, std::shared_ptr<const MaterialLibrary> library)
        : glb_(glb), library_(std::move(library)), tree_(Json::parse(library_->json)) {}

    /// Copies an item of a top-level array, and all that it refers to. Returns its new index.
    size_t copy(const std::string& array, size_t index) {
        if (const auto done = copies_.find({array, index}); done != copies_.end()) return done->second;
        require(tree_[array].is_array() && index < tree_[array].size(), "it refers to item ", index, " of its ", array,
                ", which it lacks");
        Json item = tree_[array][index];
        if (array == "materials") copy_textures_in(item);
        if (array == "textures") copy_parts_of_texture(item);
        if (array == "images") copy_pixels(item, library_->images.at(index));
        declare_extensions(item);
        return copies_[{array, index}] = glb_.add(array.c_str(), std::move(item));
    }

private:
    /// Extensions name their textures as glTF itself does.
    void copy_textures_in(Json& object) {
        if (!object.is_object()) return;
        for (const auto& [key, field] : object.items()) {
            if (key.ends_with("Texture") && field.contains("index")) {
                field["index"] = copy("textures", field["index"]);
                declare_extensions(field);
            } else if (key != "extras") {
                copy_textures_in(field);
            }
        }
    }

    void copy_parts_of_texture(Json& texture) {
        if (texture.contains("sampler")) texture["sampler"] = copy("samplers", texture["sampler"]);
        if (texture.contains("source")) texture["source"] = copy("images", texture["source"]);
        if (!texture.contains("extensions")) return;
        for (Json& extension : texture["extensions"])
            if (extension.contains("source")) extension["source"] = copy("images", extension["source"]);
    }

    void copy_pixels(Json& image, const std::string& pixels) {
        const std::span bytes = std::as_bytes(std::span(pixels));
        if (image.contains("bufferView")) image["bufferView"] = glb_.add_view(bytes);
        else if (!bytes.empty()) embed_image(glb_, image, bytes);
    }

    void declare_extensions(const Json& item) {
        if (!item.contains("extensions")) return;
        for (const auto& extension : item["extensions"].items()) {
            const auto lists = [&](const Json& list) {
                return std::count(list.begin(), list.end(), extension.key()) > 0;
            };
            for (const char* list : {"extensionsUsed", "extensionsRequired"})
                if (lists(tree_[list]) && !lists(glb_.json()[list])) glb_.json()[list].push_back(extension.key());
        }
    }

    GlbBuilder& glb_;
    std::shared_ptr<const MaterialLibrary> library_;
    Json tree_;
    std::map<std::pair<std::string, size_t>, size_t> copies_;
};

MaterialWriter::MaterialWriter(GlbBuilder& glb) : glb_(glb) {}
MaterialWriter::~MaterialWriter() = default;

std::optional<size_t> MaterialWriter::add(const Material& material) {
    if (!material.library) {
        if (material.name.empty()) return {};
        if (!named_.contains(material.name)) // glTF's default is all metal
            named_[material.name] =
                glb_.add("materials", {{"name", material.name}, {"pbrMetallicRoughness", {{"metallicFactor", 0}}}});
        return named_[material.name];
    }
    return in_file(material.library->file, [&] {
        try {
            std::unique_ptr<Copier>& copier = copiers_[material.library];
            if (!copier) copier = std::make_unique<Copier>(glb_, material.library);
            return copier->copy("materials", material.index);
        } catch (const Json::exception& error) {
            throw BadInput(text("material ", material.index, " is damaged: ", error.what()));
        }
    });
}

void embed_image(GlbBuilder& glb, Json& image, std::span<const std::byte> bytes) {
    const std::string extension = extension_of(image.value("uri", ""));
    image.erase("uri");
    image["bufferView"] = glb.add_view(bytes);
    image["mimeType"] = extension == ".jpg" ? "image/jpeg" : "image/" + extension.substr(extension.empty() ? 0 : 1);
}

} // namespace bw::io
