// A glTF file's tree and buffers, with every index and range checked before use: tinygltf checks few.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <tiny_gltf.h>

#include "io/error.hpp"

namespace bw::io {

/// A compressed file is given as the plain one that it stands for.
struct GltfFile {
    std::filesystem::path path;
    tinygltf::Model model; ///< images are not decoded; one that is a file of its own has that file's bytes as `image`
    std::string json;
    bool was_compressed = false;
};

GltfFile load_gltf(const std::filesystem::path& file, bool outside_files);

/// Whether it has the data of VRM 0.x or 1.0.
bool is_vrm(const tinygltf::Model& gltf);

/// Below zero if there is none. Some VRM exporters write that number for an attribute that they lack.
int accessor_named(const std::map<std::string, int>& attributes, const std::string& name);

template <class Item> const Item& gltf_item(const std::vector<Item>& items, int index, const char* kind) {
    require(index >= 0 && size_t(index) < items.size(), "it refers to ", kind, " ", index, ", but has ", items.size());
    return items[size_t(index)];
}

std::span<const unsigned char> view_bytes(const tinygltf::Model& gltf, int index);

/// An accessor's numbers, `width` for each element, whether sparse, interleaved or quantised.
template <class Number> std::vector<Number> read_accessor(const tinygltf::Model& gltf, int index, size_t width);

} // namespace bw::io
