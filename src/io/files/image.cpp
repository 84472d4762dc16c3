#include "io/files/image.hpp"

#include <climits>
#include <cmath>
#include <cstring>
#include <memory>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_ONLY_TGA
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_FAILURE_STRINGS
#define STBI_NO_SIMD
#define STBI_MAX_DIMENSIONS 16384 // as in the engines
#include <stb_image.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>

#include "io/error.hpp"

namespace bw::io {

bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }

std::string_view gltf_image_type(std::string_view bytes) {
    return bytes.starts_with("\x89PNG") ? "image/png" : is_jpeg(bytes) ? "image/jpeg" : "";
}

void check_image(std::string_view bytes) {
    require(bytes.size() <= INT_MAX, "it is too large");
    if (is_jpeg(bytes)) return require(bytes.rfind("\xFF\xD9") != std::string_view::npos, "it is cut off");
    int width = 0, height = 0, channels = 0;
    require(stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), int(bytes.size()), &width, &height,
                                  &channels) != 0,
            "it is damaged, or is not PNG, JPEG, TGA or BMP");
    require(gltf_image_type(bytes).empty() || bytes.rfind("IEND") != std::string_view::npos, "it is cut off");
    constexpr double most_pixels_per_byte =
        10000; // deflate packs up to 1032 bytes into one, and a byte has up to 8 pixels
    require(double(width) * std::abs(double(height)) <= most_pixels_per_byte * double(bytes.size()), "it is cut off");
}

Image decode_image(std::string_view bytes) {
    require(!is_jpeg(bytes), "glTF needs it packed anew, which takes PNG, TGA or BMP files, and not JPEG");
    check_image(bytes);
    int width = 0, height = 0, channels = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> decoded(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), int(bytes.size()), &width, &height,
                              &channels, STBI_rgb_alpha),
        stbi_image_free);
    require(decoded && width > 0 && height > 0, "it is damaged");
    Image image{size_t(width), size_t(height), std::vector<Image::Pixel>(size_t(width) * size_t(height))};
    std::memcpy(image.pixels.data(), decoded.get(), image.pixels.size() * sizeof(Image::Pixel));
    return image;
}

std::string encode_png(const Image& image) {
    std::string png;
    const auto append = [](void* to, void* bytes, int count) {
        static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size_t(count));
    };
    if (stbi_write_png_to_func(append, &png, int(image.width), int(image.height), STBI_rgb_alpha, image.pixels.data(),
                               0) == 0)
        throw std::bad_alloc();
    return png;
}

} // namespace bw::io
