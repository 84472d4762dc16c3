// A glTF file's tree and buffers, with every index and range checked before use: tinygltf checks few.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include <tiny_gltf.h>

#include "io/error.hpp"

namespace bw::io {

/// The JSON of a .glb or .gltf file with these bytes.
std::string_view json_text_of(std::string_view bytes);

/// Images are not decoded. One that is a file of its own has that file's bytes as its `image`.
tinygltf::Model load_gltf(const std::filesystem::path& file, bool outside_files);

template <class Item> const Item& gltf_item(const std::vector<Item>& items, int index, const char* kind) {
    require(index >= 0 && size_t(index) < items.size(), "it refers to ", kind, " ", index, ", but has ", items.size());
    return items[size_t(index)];
}

std::span<const unsigned char> view_bytes(const tinygltf::Model& gltf, int index);

/// An accessor's numbers, `width` for each element, whether sparse, interleaved or quantised.
template <class Number> std::vector<Number> read_accessor(const tinygltf::Model& gltf, int index, size_t width);

} // namespace bw::io
