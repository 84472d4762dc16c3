#include "io/meshes/obj_textures.hpp"

#include <algorithm>

#include "io/files/bytes.hpp"

namespace bw::io {

namespace fs = std::filesystem;

fs::path ObjFolder::find(std::string name, const fs::path& from) const {
    if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) name = name.substr(1, name.size() - 2);
    std::ranges::replace(name, '\\', '/');
    bool is_outside = false;
    // A path that begins with two slashes is on another computer, which is not asked unless the user allows it.
    const std::string last = name.substr(name.rfind('/') + 1);
    for (const std::string& written : {name.starts_with("//") && !outside_allowed ? last : name, last}) {
        try {
            fs::path real = fs::canonical(from / written);
            if (!fs::is_regular_file(real)) continue;
            if (outside_allowed || std::ranges::mismatch(path, real).in1 == path.end()) return real;
            is_outside = true;
        } catch (const fs::filesystem_error&) { // it is not there, or its name is none that this system allows
        }
    }
    throw BadInput(is_outside ? "it is outside the mesh's folder; --outside-files allows that" : "it is missing");
}

Json TextureList::add_file(const fs::path& file, const MtlTexture& how) {
    const auto bytes = [&] {
        const std::string own = read_whole(file);
        return gltf_image_type(own).empty() ? encode_png(decode_image(own)) : own;
    };
    return add(file.string(), file.stem().string(), bytes, how);
}

Json TextureList::add_image(const std::array<fs::path, 2>& files, const char* purpose,
                            const std::function<Image()>& make, const MtlTexture& how) {
    const std::string name = text(files[files[0].empty() ? 1 : 0].stem().string(), '_', purpose);
    return add(
        text(files[0], files[1], purpose), name, [&] { return encode_png(make()); }, how);
}

Json TextureList::add(const std::string& key, const std::string& name, const std::function<std::string()>& bytes,
                      const MtlTexture& how) {
    if (!image_of_key_.contains(key)) {
        images_.push_back(bytes());
        image_of_key_[key] = images_.size() - 1;
        tree_["images"].push_back({{"name", name}, {"mimeType", gltf_image_type(images_.back())}, {"bufferView", 0}});
    }
    constexpr int clamp_to_edge = 33071;
    Json texture{{"source", image_of_key_[key]}};
    if (how.clamps) texture["sampler"] = index_in("samplers", {{"wrapS", clamp_to_edge}, {"wrapT", clamp_to_edge}});
    Json reference{{"index", index_in("textures", texture)}};
    if (how.scale == MtlTexture().scale && how.offset == MtlTexture().offset) return reference;

    constexpr const char* transform = "KHR_texture_transform";
    use_extension(tree_, transform);
    reference["extensions"][transform] = {{"offset", {how.offset[0], 1 - how.scale[1] - how.offset[1]}}, // V runs down
                                          {"scale", how.scale}};
    return reference;
}

size_t TextureList::index_in(const char* array, const Json& item) {
    Json& items = tree_[array];
    const auto index = size_t(std::distance(items.begin(), std::find(items.begin(), items.end(), item)));
    if (index == items.size()) items.push_back(item);
    return index;
}

void use_extension(Json& tree, const char* name) {
    if (Json& used = tree["extensionsUsed"]; std::find(used.begin(), used.end(), name) == used.end())
        used.push_back(name);
}

bool is_grey(const Image& image) {
    constexpr int jpeg_noise = 8;
    return std::ranges::all_of(image.pixels, [](const Image::Pixel& pixel) {
        return std::abs(pixel[0] - pixel[1]) <= jpeg_noise && std::abs(pixel[0] - pixel[2]) <= jpeg_noise;
    });
}

bool has_alpha(const Image& image) {
    return std::ranges::any_of(image.pixels, [](const Image::Pixel& pixel) { return pixel[3] < UINT8_MAX; });
}

void copy_channel(Image& to, size_t to_channel, const Image& from, size_t from_channel) {
    if (to.pixels.empty()) to = {1, 1, {{UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX}}};
    Image both{std::max(to.width, from.width), std::max(to.height, from.height), {}};
    const auto nearest = [&](const Image& image, size_t x, size_t y) {
        return image.pixels[y * image.height / both.height * image.width + x * image.width / both.width];
    };
    both.pixels.reserve(both.width * both.height);
    for (size_t y = 0; y < both.height; ++y)
        for (size_t x = 0; x < both.width; ++x)
            both.pixels.emplace_back(nearest(to, x, y))[to_channel] = nearest(from, x, y)[from_channel];
    to = std::move(both);
}

} // namespace bw::io
