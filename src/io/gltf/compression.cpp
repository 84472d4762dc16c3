#include "io/gltf/compression.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "io/error.hpp"
#include "io/gltf/draco.hpp"
#include "io/gltf/meshopt.hpp"

namespace bw::io {
namespace {

constexpr std::array compressions{"EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_draco_mesh_compression"};
constexpr const char* draco_extension = compressions[2];

// meshopt stores a run of zeros in a thousandth of its size, and Draco a regular grid in about as little.
constexpr double max_decoded_per_byte = 2000, decoded_always_allowed = 16e6;

size_t whole_number(const Json& object, const char* field) {
    const auto number = object.at(field).get<double>();
    require(number >= 0 && number <= UINT32_MAX && number == std::floor(number), "its ", field, " is ", number);
    return size_t(number);
}

size_t byte_offset_of(const Json& view) { return view.contains("byteOffset") ? whole_number(view, "byteOffset") : 0; }

/// Removes the extension from an item and returns it, or null.
Json take_extension(Json& item, const char* name) {
    if (!item.contains("extensions") || !item["extensions"].contains(name)) return {};
    Json taken = std::move(item["extensions"][name]);
    item["extensions"].erase(name);
    if (item["extensions"].empty()) item.erase("extensions");
    return taken;
}

void undeclare_compression(Json& tree) {
    for (const char* list : {"extensionsUsed", "extensionsRequired"}) {
        Json kept = Json::array();
        for (const Json& name : tree.value(list, Json::array()))
            if (std::ranges::count(compressions, name.get<std::string>()) == 0) kept.push_back(name);
        if (kept.empty()) tree.erase(list);
        else tree[list] = kept;
    }
}

/// Makes the accessor hold these numbers, `width` to a vertex. Each vertex is padded to four bytes, as glTF requires.
template <class Stored> void store(GlbBuilder& glb, Json& accessor, std::span<const double> numbers, size_t width) {
    const size_t stride = (width * sizeof(Stored) + 3) / 4 * 4, count = numbers.size() / width;
    std::vector<std::byte> bytes(count * stride);
    std::vector<Stored> low(width, std::numeric_limits<Stored>::max()),
        high(width, std::numeric_limits<Stored>::lowest());
    for (size_t i = 0; i < numbers.size(); ++i) {
        require(numbers[i] >= double(std::numeric_limits<Stored>::lowest()) &&
                    numbers[i] <= double(std::numeric_limits<Stored>::max()),
                "its Draco data has the number ", numbers[i], ", which its accessor cannot hold");
        const auto value = Stored(numbers[i]);
        std::memcpy(&bytes[i / width * stride + i % width * sizeof value], &value, sizeof value);
        low[i % width] = std::min(low[i % width], value);
        high[i % width] = std::max(high[i % width], value);
    }
    const size_t view = glb.add_view(bytes, GlbBuilder::Use::vertices);
    glb.json()["bufferViews"][view]["byteStride"] = stride;
    accessor.update({{"bufferView", view}, {"byteOffset", 0}, {"count", count}, {"min", low}, {"max", high}});
}

void store_as_declared(GlbBuilder& glb, Json& accessor, std::span<const double> numbers, size_t width) {
    switch (whole_number(accessor, "componentType")) {
    case component_type<int8_t>(): return store<int8_t>(glb, accessor, numbers, width);
    case component_type<uint8_t>(): return store<uint8_t>(glb, accessor, numbers, width);
    case component_type<int16_t>(): return store<int16_t>(glb, accessor, numbers, width);
    case component_type<uint16_t>(): return store<uint16_t>(glb, accessor, numbers, width);
    case component_type<uint32_t>(): return store<uint32_t>(glb, accessor, numbers, width);
    case component_type<float>(): return store<float>(glb, accessor, numbers, width);
    default: throw BadInput(text("the component type ", accessor["componentType"], " is not part of glTF"));
    }
}

struct DecodedAttribute {
    size_t width;
    std::vector<double> numbers;
    bool is_float_weights;
};

/// Draco rounds each weight by itself, and glTF wants their sum to be one.
void normalize_weights(std::map<std::string, DecodedAttribute>& attributes, size_t vertices) {
    std::vector<double> sums(vertices);
    for (const auto& [name, attribute] : attributes)
        for (size_t i = 0; attribute.is_float_weights && i < attribute.numbers.size(); ++i)
            sums[i / attribute.width] += attribute.numbers[i];
    for (auto& [name, attribute] : attributes)
        for (size_t i = 0; attribute.is_float_weights && i < attribute.numbers.size(); ++i)
            if (sums[i / attribute.width] > 0) attribute.numbers[i] /= sums[i / attribute.width];
}

class Decompressor {
public:
    Decompressor(std::string_view json, const BufferLoader& load_buffer)
        : file_(Json::parse(json)), load_buffer_(load_buffer), stored_bytes_(json.size()) {}

    Decompressed run() {
        glb_.json() = file_;
        glb_.json()["buffers"] = Json::array({Json::object()});
        for (size_t view = 0; view < file_.at("bufferViews").size(); ++view) decode_view(view);
        for (size_t mesh = 0; file_.contains("meshes") && mesh < file_["meshes"].size(); ++mesh) {
            Json primitives = file_["meshes"].at(mesh).at("primitives");
            for (Json& primitive : primitives) decode_primitive(primitive);
            glb_.json()["meshes"][mesh]["primitives"] = std::move(primitives);
        }
        undeclare_compression(glb_.json());
        std::ostringstream out;
        glb_.write(out);
        return {std::move(out).str(), stored_bytes_};
    }

private:
    /// Call before allocating.
    void reserve(double bytes) {
        decoded_bytes_ += bytes;
        require(decoded_bytes_ <=
                    std::min<double>(UINT32_MAX, decoded_always_allowed + max_decoded_per_byte * double(stored_bytes_)),
                "it is too short for the ", decoded_bytes_, " bytes that its compressed data claims; the most is ",
                max_decoded_per_byte, " for each byte, and 4 GB");
    }

    /// Of a view, or of a view's meshopt extension.
    std::span<const std::byte> bytes_of(const Json& view) {
        const size_t index = whole_number(view, "buffer"), offset = byte_offset_of(view),
                     length = whole_number(view, "byteLength");
        if (!buffers_.contains(index)) {
            std::vector<unsigned char> loaded = load_buffer_(index, file_.at("buffers").at(index));
            stored_bytes_ += loaded.size();
            buffers_[index] = std::move(loaded);
        }
        require(offset + length <= buffers_[index].size(),
                "a buffer view is too long for its buffer: the file is cut off or damaged");
        return std::as_bytes(std::span(buffers_[index]).subspan(offset, length));
    }

    /// Empty if it cannot be decoded but the file also has it uncompressed.
    std::vector<std::byte> decoded_view(const Json& view, const Json& meshopt) {
        const MeshoptView packed{bytes_of(meshopt), whole_number(meshopt, "count"), whole_number(meshopt, "byteStride"),
                                 meshopt.at("mode"), meshopt.value("filter", "NONE")};
        reserve(double(packed.count) * double(packed.stride));
        try {
            return decode_meshopt(packed);
        } catch (const BadInput&) {
            if (!file_["buffers"].at(whole_number(view, "buffer")).contains("uri")) throw;
            return {};
        }
    }

    void decode_view(size_t index) {
        Json& view = glb_.json()["bufferViews"].at(index);
        std::vector<std::byte> decoded;
        for (const char* name : std::span(compressions).first(2))
            if (const Json meshopt = take_extension(view, name); !meshopt.is_null())
                decoded = decoded_view(view, meshopt);
        const std::span<const std::byte> bytes = decoded.empty() ? bytes_of(view) : decoded;
        if (decoded.empty()) reserve(double(bytes.size()));
        view.update({{"buffer", 0}, {"byteOffset", glb_.append(bytes)}, {"byteLength", bytes.size()}});
    }

    [[nodiscard]] const Json& accessor_of(const Json& object, const std::string& field) const {
        return file_.at("accessors").at(whole_number(object, field.c_str()));
    }

    /// The first primitive to decode an accessor fills it in, and any other gets a copy.
    void set_accessor(Json& index, Json accessor) {
        if (filled_.insert(index.get<size_t>()).second)
            glb_.json()["accessors"][index.get<size_t>()] = std::move(accessor);
        else index = glb_.add("accessors", std::move(accessor));
    }

    void decode_primitive(Json& primitive) {
        const Json draco = take_extension(primitive, draco_extension);
        if (draco.is_null()) return;
        Json& attributes = primitive.at("attributes");
        const size_t vertices = whole_number(accessor_of(attributes, "POSITION"), "count"),
                     corners = primitive.contains("indices") ? whole_number(accessor_of(primitive, "indices"), "count")
                                                             : vertices;
        const std::span<const std::byte> bytes = bytes_of(file_["bufferViews"].at(whole_number(draco, "bufferView")));
        reserve(4 * double(corners) + 12 * double(vertices) * double(draco.at("attributes").size()));
        const DracoMesh mesh(bytes, vertices + corners); // some exporters count before Draco joins or splits vertices

        std::map<std::string, DecodedAttribute> decoded;
        for (const auto& item : draco["attributes"].items()) {
            const std::string& name = item.key();
            if (!attributes.contains(name)) continue;
            const Json& accessor = accessor_of(attributes, name);
            const std::map<std::string, size_t> widths{{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}};
            const auto width = widths.find(accessor.at("type"));
            require(width != widths.end(), "its attribute ", name, " is a matrix, which Draco cannot hold");
            const bool is_float = accessor.at("componentType") == component_type<float>();
            const bool is_weights = name.starts_with("WEIGHTS_");
            decoded[name] = {width->second,
                             mesh.attribute(uint32_t(whole_number(draco["attributes"], name.c_str())), width->second,
                                            is_float && (is_weights || name.starts_with("COLOR_"))),
                             is_float && is_weights};
        }
        normalize_weights(decoded, mesh.vertices());
        for (const auto& [name, attribute] : decoded) {
            Json accessor = accessor_of(attributes, name);
            store_as_declared(glb_, accessor, attribute.numbers, attribute.width);
            set_accessor(attributes[name], std::move(accessor));
        }
        set_triangles(primitive, mesh.triangles());
    }

    void set_triangles(Json& primitive, std::span<const uint32_t> corners) {
        Json accessor{{"bufferView", glb_.add_view(std::as_bytes(corners), GlbBuilder::Use::indices)},
                      {"componentType", component_type<uint32_t>()},
                      {"count", corners.size()},
                      {"type", "SCALAR"}};
        if (primitive.contains("indices")) set_accessor(primitive["indices"], std::move(accessor));
        else primitive["indices"] = glb_.add("accessors", std::move(accessor));
        primitive.erase("mode"); // a strip is decoded as a list
    }

    Json file_;
    const BufferLoader& load_buffer_;
    std::map<size_t, std::vector<unsigned char>> buffers_;
    size_t stored_bytes_;
    double decoded_bytes_ = 0;
    std::set<size_t> filled_;
    GlbBuilder glb_;
};

} // namespace

bool is_compressed(std::string_view json) {
    if (json.find("_compression") == std::string_view::npos) return false; // most files need not be parsed twice
    const Json tree = Json::parse(json, nullptr, false);
    for (const char* list : {"extensionsUsed", "extensionsRequired"})
        for (const char* name : compressions)
            if (tree.contains(list) && std::count(tree[list].begin(), tree[list].end(), name) > 0) return true;
    return false;
}

Decompressed decompress(std::string_view json, const BufferLoader& load_buffer) {
    try {
        return Decompressor(json, load_buffer).run();
    } catch (const Json::exception& error) {
        throw BadInput(text("its compressed data is not described as glTF requires: ", error.what()));
    }
}

} // namespace bw::io
