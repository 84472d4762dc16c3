// Textures' files, for those that glTF cannot take as they are.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bw::io {

struct Image {
    using Pixel = std::array<uint8_t, 4>; ///< red, green, blue and alpha

    size_t width = 0, height = 0;
    std::vector<Pixel> pixels; ///< row after row, from the top
};

bool is_jpeg(std::string_view bytes);

/// "image/png" or "image/jpeg", by the file's first bytes. Empty for any other format, which glTF does not allow.
std::string_view gltf_image_type(std::string_view bytes);

/// Refuses a file that is not PNG, JPEG, TGA or BMP, or is cut off. It is quick, since it decodes no pixel.
void check_image(std::string_view bytes);

/// Bad input if it is damaged, or is a JPEG file: on a damaged one, stb_image 2.27 writes past its tables.
Image decode_image(std::string_view bytes);

std::string encode_png(const Image& image);

} // namespace bw::io
