#include "io/gltf/file.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <set>

#include "core/limits.hpp"
#include "io/files/bytes.hpp"
#include "io/files/tokenizer.hpp"
#include "io/gltf/compression.hpp"

namespace bw::io {
namespace {

constexpr size_t max_json_depth = 200; // of the JSON, which tinygltf walks by recursion

// Accessors may be sparse or shared, and meshes instanced, so a small file can stand for a vast one. A face with
// hundreds of sparse shapes comes to about 50 numbers for each byte.
constexpr double max_numbers_per_byte = 500, numbers_always_allowed = 4e6;

/// Whether vertices play the same without it.
bool can_be_ignored(const std::string& extension) {
    return extension == "KHR_mesh_quantization" || extension == "KHR_lights_punctual" || extension.starts_with("VRM") ||
           extension.find("_materials_") != std::string::npos || extension.find("_texture_") != std::string::npos;
}

/// Which files a glTF file's URIs may name. A file from someone else could otherwise have any of the user's copied into
/// it.
struct UriPolicy {
    std::filesystem::path folder;
    bool outside_allowed;
    std::string refused;

    bool allows(const std::filesystem::path& file) {
        if (file.is_relative()) return false; // tinygltf tries the working directory next
        std::error_code error;
        const std::filesystem::path real = std::filesystem::weakly_canonical(file, error);
        if (outside_allowed || std::ranges::mismatch(folder, real).in1 == folder.end())
            return std::filesystem::is_regular_file(real, error);
        refused = real.string();
        return false;
    }
};

/// Where a run of elements lies in the buffers.
struct Elements {
    int view;
    size_t offset;
    size_t count;
    size_t width;
    int component;
    bool normalized;
};

template <class Stored, class Number>
void read_stored(const tinygltf::Model& gltf, const Elements& elements, std::vector<Number>& out) {
    const std::span<const unsigned char> bytes = view_bytes(gltf, elements.view);
    const size_t element_bytes = elements.width * sizeof(Stored),
                 given_stride = gltf.bufferViews[size_t(elements.view)].byteStride,
                 stride = given_stride == 0 ? element_bytes : given_stride;
    require(elements.offset <= bytes.size() &&
                (elements.count - 1) * stride + element_bytes <= bytes.size() - elements.offset,
            "buffer view ", elements.view, " is too short for its data: the file is cut off or damaged");

    out.resize(elements.count * elements.width);
    const unsigned char* first = &bytes[elements.offset];
    for (size_t i = 0; i < out.size(); ++i) {
        Stored value;
        std::memcpy(&value, first + i / elements.width * stride + i % elements.width * sizeof value, sizeof value);
        const bool scaled = std::is_integral_v<Stored> && elements.normalized;
        out[i] = scaled ? Number(std::max(-1.0, double(value) / std::numeric_limits<Stored>::max())) : Number(value);
    }
}

template <class Number> std::vector<Number> read_elements(const tinygltf::Model& gltf, const Elements& elements) {
    std::vector<Number> out;
    if (elements.count == 0) return out;
    require(std::is_floating_point_v<Number> ||
                (elements.component != TINYGLTF_COMPONENT_TYPE_FLOAT && !elements.normalized),
            "buffer view ", elements.view, " holds indices that are not whole numbers");
    switch (elements.component) {
    case TINYGLTF_COMPONENT_TYPE_BYTE: read_stored<int8_t>(gltf, elements, out); break;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE: read_stored<uint8_t>(gltf, elements, out); break;
    case TINYGLTF_COMPONENT_TYPE_SHORT: read_stored<int16_t>(gltf, elements, out); break;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT: read_stored<uint16_t>(gltf, elements, out); break;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT: read_stored<uint32_t>(gltf, elements, out); break;
    case TINYGLTF_COMPONENT_TYPE_FLOAT: read_stored<float>(gltf, elements, out); break;
    default: throw BadInput(text("the component type ", elements.component, " is not part of glTF"));
    }
    return out;
}

/// Calls `visit(at)` for each character of the JSON that is no part of a string.
template <class Visit> void outside_strings(std::string_view tree, const Visit& visit) {
    bool in_string = false;
    for (size_t at = 0; at < tree.size(); ++at) {
        if (tree[at] == '"') in_string = !in_string;
        else if (in_string) at += size_t(tree[at] == '\\');
        else visit(at);
    }
}

void check_nesting(std::string_view tree) {
    size_t depth = 0;
    outside_strings(tree, [&](size_t at) {
        if (tree[at] == '[' || tree[at] == '{') ++depth;
        else if ((tree[at] == ']' || tree[at] == '}') && depth > 0) --depth;
        require(depth <= max_json_depth, "its JSON is nested more than ", max_json_depth, " deep");
    });
}

/// glTF allows 12.0 for an integer, but tinygltf takes such a field as missing. `tree` is a part of `bytes`.
void blank_zero_fractions(std::string& bytes, std::string_view tree) {
    outside_strings(tree, [&](size_t at) {
        if (tree[at] != '.') return;
        const size_t end = tree.find_first_not_of('0', at + 1);
        if (end != std::string_view::npos && std::string_view(",]} \t\r\n").find(tree[end]) != std::string_view::npos)
            std::fill_n(bytes.begin() + (&tree[at] - bytes.data()), end - at, ' ');
    });
}

/// How many numbers reading every node's mesh and every clip would give.
double unpacked_numbers(const tinygltf::Model& gltf) {
    const auto count = [&](int index) {
        return index < 0 || size_t(index) >= gltf.accessors.size() ? 0.0 : double(gltf.accessors[size_t(index)].count);
    };
    std::vector<double> of_mesh;
    for (const tinygltf::Mesh& mesh : gltf.meshes) {
        double vertices = 0, corners = 0, morphs = 0; // a mesh's arrays are as long as all its primitives together
        std::set<std::string> names;
        for (const tinygltf::Primitive& primitive : mesh.primitives) {
            double longest = 1;
            for (const auto& attribute : primitive.attributes) longest = std::max(longest, count(attribute.second));
            for (const auto& morph : primitive.targets)
                for (const auto& attribute : morph) longest = std::max(longest, count(attribute.second));
            vertices += longest;
            corners += count(primitive.indices);
            morphs = std::max(morphs, double(primitive.targets.size()));
            for (const auto& attribute : primitive.attributes) names.insert(attribute.first);
        }
        of_mesh.push_back(4 * vertices * (double(names.size()) + 2 * morphs) + corners);
    }
    double numbers = 0;
    for (const tinygltf::Node& node : gltf.nodes) {
        if (node.mesh >= 0) numbers += gltf_item(of_mesh, node.mesh, "mesh");
        if (node.mesh < 0 || node.skin < 0) continue;
        const tinygltf::Skin& skin = gltf_item(gltf.skins, node.skin, "skin");
        numbers += 16 * std::max(double(skin.joints.size()), count(skin.inverseBindMatrices));
    }
    for (const tinygltf::Animation& animation : gltf.animations) {
        for (const tinygltf::AnimationChannel& channel : animation.channels) {
            const tinygltf::AnimationSampler& sampler = gltf_item(animation.samplers, channel.sampler, "sampler");
            numbers += count(sampler.input) + 4 * count(sampler.output);
        }
    }
    return numbers;
}

void check_unpacked_size(const tinygltf::Model& gltf, size_t bytes) {
    const double numbers = unpacked_numbers(gltf);
    require(numbers <= numbers_always_allowed + max_numbers_per_byte * double(bytes), "it is too short for the ",
            numbers, " numbers that its meshes and clips claim; the most is ", max_numbers_per_byte, " for each byte");
}

constexpr size_t glb_header = 20; // the magic, version and length, then the JSON's length and type

/// The JSON of a .glb or .gltf file with these bytes.
std::string_view json_text_of(std::string_view bytes) {
    if (!bytes.starts_with("glTF")) return as_utf8(bytes);
    require(bytes.size() >= glb_header, "the file is cut off");
    const auto version = number_at<uint32_t>(&bytes[4], std::endian::little);
    require(version == 2, "it is glTF ", version, ", and only glTF 2 can be read");
    require(number_at<uint32_t>(&bytes[8], std::endian::little) <= bytes.size(), "the file is cut off");
    return bytes.substr(glb_header, number_at<uint32_t>(&bytes[12], std::endian::little));
}

/// Empty if the file is no .glb, or has no buffer after its JSON.
std::string_view binary_chunk_of(std::string_view bytes) {
    if (!bytes.starts_with("glTF")) return {};
    const std::string_view chunk = bytes.substr(glb_header + json_text_of(bytes).size());
    if (chunk.size() < 8) return {};
    const auto length = number_at<uint32_t>(chunk.data(), std::endian::little);
    require(length <= chunk.size() - 8, "the file is cut off");
    return chunk.substr(8, length);
}

/// tinygltf indexes a buffer at each image's offset without checking it. What else is wrong is left for it to find.
void check_image_offsets(std::string_view json) {
    if (json.find("images") == std::string_view::npos) return; // such a file need not be parsed twice
    const Json tree = Json::parse(json, nullptr, false), none;
    const auto member = [&](const Json& object, const char* name) -> const Json& {
        return object.contains(name) ? object[name] : none;
    };
    const auto item = [&](const char* list, const Json& index) -> const Json& {
        const Json& items = member(tree, list);
        const bool exists = items.is_array() && index.is_number_integer() && index.get<uint32_t>() < items.size();
        return exists ? items[index.get<uint32_t>()] : none;
    };
    const auto bytes = [](const Json& count) { return count.is_number_unsigned() ? count.get<uint64_t>() : 0; };
    for (const Json& image : member(tree, "images")) {
        const Json &view = item("bufferViews", member(image, "bufferView")),
                   &buffer = item("buffers", member(view, "buffer"));
        require(buffer.is_null() || bytes(member(view, "byteOffset")) < bytes(member(buffer, "byteLength")),
                "an image lies past the end of its buffer: the file is cut off or damaged");
    }
}

/// tinygltf leaves out a primitive or a channel that it cannot parse, and says so only in its text of errors. A channel
/// with no node is valid, and moves nothing.
void check_nothing_left_out(const std::string& errors) {
    require(errors.find("'attributes'") == std::string::npos,
            "the file is damaged: a primitive's attributes are missing, or are not numbers of accessors");
    for (const char* field : {"`sampler`", "`path`"})
        require(errors.find(field) == std::string::npos, "the file is damaged: a clip has a channel with no ", field);
}

/// `bytes` are those of a .glb or a .gltf file in the policy's folder.
tinygltf::Model parse_gltf(std::string bytes, UriPolicy policy) {
    tinygltf::TinyGLTF loader;
    loader.SetImageLoader(
        [](tinygltf::Image* image, int, std::string*, std::string*, int, int, const unsigned char* data, int size,
           void*) {
            if (!image->uri.empty()) image->image.assign(data, data + size);
            return true;
        },
        nullptr);
    loader.SetFsCallbacks(
        {[](const std::string& path, void* user) { return static_cast<UriPolicy*>(user)->allows(path); },
         [](const std::string& path, void*) { return path; }, tinygltf::ReadWholeFile, nullptr, &policy});
    tinygltf::Model gltf;
    std::string error, warning;
    const std::string folder = policy.folder.string();
    const std::string_view tree = json_text_of(bytes);
    blank_zero_fractions(bytes, tree);
    check_image_offsets(tree);
    bool loaded = false;
    try {
        loaded = bytes.starts_with("glTF")
                     ? loader.LoadBinaryFromMemory(&gltf, &error, &warning,
                                                   reinterpret_cast<const unsigned char*>(bytes.data()),
                                                   unsigned(bytes.size()), folder)
                     : loader.LoadASCIIFromString(&gltf, &error, &warning, tree.data(), unsigned(tree.size()), folder);
    } catch (const std::out_of_range&) {
        error = "a buffer is empty";
    }
    require(policy.refused.empty(), "it refers to ", policy.refused,
            ", which is outside its folder; --outside-files allows that");
    for (const std::string& extension : gltf.extensionsRequired)
        require(can_be_ignored(extension), "it needs the extension ", extension,
                ", which cannot be read; export it without");
    require(loaded, "the file is cut off, damaged or not glTF: ", error.substr(0, error.find('\n')));
    check_nothing_left_out(error);
    return gltf;
}

} // namespace

GltfFile load_gltf(const std::filesystem::path& file, bool outside_files) {
    require(BinaryFile(file).size() <= UINT32_MAX, "it is larger than 4 GB, the most for a glTF file");
    std::string bytes = read_whole(file);
    const std::string_view tree = json_text_of(bytes), chunk = binary_chunk_of(bytes);
    require(!tree.empty(), "the file is empty");
    check_nesting(tree);
    const UriPolicy policy{
        std::filesystem::canonical(std::filesystem::absolute(file).parent_path()), outside_files, {}};
    if (!is_compressed(tree)) {
        GltfFile plain{file, {}, std::string(tree)};
        plain.model = parse_gltf(std::move(bytes), policy);
        size_t stored_bytes = plain.json.size();
        for (const tinygltf::Buffer& buffer : plain.model.buffers) stored_bytes += buffer.data.size();
        check_unpacked_size(plain.model, stored_bytes);
        return plain;
    }

    // tinygltf refuses the whole of such a file, so it is given each buffer alone, and then the plain file.
    Decompressed plain = decompress(tree, [&](size_t index, const Json& buffer) {
        if (!buffer.contains("uri"))
            return index == 0 ? std::vector<unsigned char>(chunk.begin(), chunk.end()) : std::vector<unsigned char>();
        const Json alone{{"asset", {{"version", "2.0"}}}, {"buffers", Json::array({buffer})}};
        return std::move(parse_gltf(alone.dump(), policy).buffers.at(0).data);
    });
    GltfFile decoded{file, {}, std::string(json_text_of(plain.glb)), true};
    decoded.model = parse_gltf(std::move(plain.glb), policy);
    check_unpacked_size(decoded.model, plain.stored_bytes);
    return decoded;
}

bool is_vrm(const tinygltf::Model& gltf) {
    return gltf.extensions.contains("VRM") || gltf.extensions.contains("VRMC_vrm");
}

int accessor_named(const std::map<std::string, int>& attributes, const std::string& name) {
    const auto found = attributes.find(name);
    return found == attributes.end() ? -1 : found->second;
}

std::span<const unsigned char> view_bytes(const tinygltf::Model& gltf, int index) {
    const tinygltf::BufferView& view = gltf_item(gltf.bufferViews, index, "buffer view");
    const std::vector<unsigned char>& buffer = gltf_item(gltf.buffers, view.buffer, "buffer").data;
    require(view.byteOffset <= buffer.size() && view.byteLength <= buffer.size() - view.byteOffset, "buffer view ",
            index, " is too long for its buffer: the file is cut off or damaged");
    return std::span(buffer).subspan(view.byteOffset, view.byteLength);
}

template <class Number> std::vector<Number> read_accessor(const tinygltf::Model& gltf, int index, size_t width) {
    const tinygltf::Accessor& accessor = gltf_item(gltf.accessors, index, "accessor");
    require(size_t(tinygltf::GetNumComponentsInType(uint32_t(accessor.type))) == width &&
                accessor.count <= most_corners,
            "accessor ", index, " has the wrong type or count for its use");
    const auto values_at = [&](int view, size_t offset, size_t count) {
        return read_elements<Number>(gltf, {view, offset, count, width, accessor.componentType, accessor.normalized});
    };
    std::vector<Number> values = accessor.bufferView < 0
                                     ? std::vector<Number>(accessor.count * width)
                                     : values_at(accessor.bufferView, accessor.byteOffset, accessor.count);
    const auto& sparse = accessor.sparse;
    if (!sparse.isSparse) return values;

    const auto count = size_t(sparse.count);
    require(count <= accessor.count, "accessor ", index, " has more sparse elements than elements");
    const std::vector<uint32_t> indices =
        read_elements<uint32_t>(gltf, {sparse.indices.bufferView, size_t(sparse.indices.byteOffset), count, 1,
                                       sparse.indices.componentType, false});
    const std::vector<Number> changed = values_at(sparse.values.bufferView, size_t(sparse.values.byteOffset), count);
    for (size_t i = 0; i < count; ++i) {
        require(indices[i] < accessor.count, "accessor ", index, " has the sparse index ", indices[i],
                ", past its end");
        std::copy_n(&changed[i * width], width, &values[indices[i] * width]);
    }
    return values;
}

template std::vector<float> read_accessor(const tinygltf::Model&, int, size_t);
template std::vector<uint32_t> read_accessor(const tinygltf::Model&, int, size_t);

} // namespace bw::io
