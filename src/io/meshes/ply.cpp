#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "io/files/bytes.hpp"
#include "io/files/tokenizer.hpp"
#include "io/meshes/mesh_file.hpp"

namespace bw::io {
namespace {

struct PlyType {
    std::string_view name, other_name;
    size_t bytes;
    double white; ///< the value of a colour's channel at its brightest
    double (*read)(const char*, std::endian);
};

template <class Number> constexpr PlyType ply_type(std::string_view name, std::string_view other_name) {
    return {name, other_name, sizeof(Number),
            std::is_floating_point_v<Number> ? 1.0
            : sizeof(Number) == 2            ? 65535.0
                                             : 255.0,
            [](const char* bytes, std::endian order) { return double(number_at<Number>(bytes, order)); }};
}

constexpr std::array ply_types{ply_type<int8_t>("char", "int8"),    ply_type<uint8_t>("uchar", "uint8"),
                               ply_type<int16_t>("short", "int16"), ply_type<uint16_t>("ushort", "uint16"),
                               ply_type<int32_t>("int", "int32"),   ply_type<uint32_t>("uint", "uint32"),
                               ply_type<float>("float", "float32"), ply_type<double>("double", "float64")};

struct PlyProperty {
    std::string_view name;
    const PlyType* type;
    const PlyType* length_type; ///< of a list; else null
};

struct PlyElement {
    std::string_view name;
    uint64_t count;
    std::vector<PlyProperty> properties;

    /// The place of the first with one of these names, or else the count of properties.
    [[nodiscard]] size_t find(std::initializer_list<std::string_view> names, bool list = false) const {
        const auto fits = [&](const PlyProperty& property) {
            return std::ranges::count(names, property.name) > 0 && (property.length_type != nullptr) == list;
        };
        return size_t(std::ranges::find_if(properties, fits) - properties.begin());
    }

    /// The place of a property for each list of names, or nothing if any is missing.
    [[nodiscard]] std::vector<size_t>
    find_all(std::initializer_list<std::initializer_list<std::string_view>> all) const {
        std::vector<size_t> places;
        for (const auto& names : all) places.push_back(find(names));
        return std::ranges::max(places) < properties.size() ? places : std::vector<size_t>();
    }
};

/// The places of the properties that a result keeps. Each list is empty if the element lacks it.
struct PlyColumns {
    std::vector<size_t> uv, normal, colour;
};

PlyColumns columns_of(const PlyElement& element) {
    PlyColumns columns{
        element.find_all({{"s", "u", "texture_u"}, {"t", "v", "texture_v"}}),
        element.find_all({{"nx"}, {"ny"}, {"nz"}}),
        element.find_all(
            {{"red", "diffuse_red", "r"}, {"green", "diffuse_green", "g"}, {"blue", "diffuse_blue", "b"}})};
    const size_t alpha = element.find({"alpha", "diffuse_alpha", "a"});
    if (!columns.colour.empty() && alpha < element.properties.size()) columns.colour.push_back(alpha);
    return columns;
}

struct PlyValues {
    std::vector<float> uvs, colours;
    std::vector<Vec3f> normals;
};

class PlyParser {
public:
    explicit PlyParser(std::string_view bytes) : tokens_(bytes) {}

    MeshFile parse(Detail detail) {
        read_header();
        for (const PlyElement& element : elements_)
            if (element.name == "face") mesh_.face_count = element.count;
        for (const PlyElement& element : elements_) {
            if (element.name == "vertex" && mesh_.positions.empty()) read_vertices(element, detail);
            else if (element.name == "face" && mesh_.faces.size() == 0) read_faces(element);
            else skip(element);
            if (detail == Detail::positions && !mesh_.positions.empty()) return std::move(mesh_);
        }
        require(!mesh_.positions.empty(), "it has no vertices");
        add_part();
        return std::move(mesh_);
    }

private:
    void read_header() {
        require(tokens_.next_line() && tokens_.word() == "ply", "it is empty, or not a PLY file");
        for (std::string_view keyword; keyword != "end_header";) {
            require(tokens_.next_line(), "the file is cut off in its header");
            keyword = tokens_.word();
            if (keyword == "format") read_format(tokens_.word());
            else if (keyword == "element") read_element();
            else if (keyword == "property") read_property();
            else if (keyword == "comment" && tokens_.word() == "TextureFile")
                lost_.push_back("the texture " + in_quotes(tokens_.remainder()));
        }
        data_ = Tokenizer(tokens_).after_line();
        // Each value takes a byte at least, so the counts are known to be honest before memory is taken for them.
        for (const PlyElement& element : elements_)
            require(element.count <= data_.size() / std::max<size_t>(1, element.properties.size()),
                    "the file is cut off: its header claims ", element.count, " of ", in_quotes(element.name));
    }

    void read_format(std::string_view format) {
        if (format == "binary_little_endian") order_ = std::endian::little;
        else if (format == "binary_big_endian") order_ = std::endian::big;
        else tokens_.require(format == "ascii", "the format ", in_quotes(format), " is not one of PLY's");
    }

    void read_element() {
        const std::string_view name = tokens_.word();
        const int64_t count = tokens_.integer(tokens_.word());
        tokens_.require(count >= 0, "a count is below zero");
        elements_.push_back({name, uint64_t(count), {}});
    }

    [[nodiscard]] const PlyType* type_named(std::string_view name) const {
        for (const PlyType& type : ply_types)
            if (type.name == name || type.other_name == name) return &type;
        tokens_.require(false, "the type ", in_quotes(name), " is not one of PLY's");
        return nullptr;
    }

    void read_property() {
        tokens_.require(!elements_.empty(), "a property comes before any element");
        const std::string_view first = tokens_.word();
        const PlyType* length_type = first == "list" ? type_named(tokens_.word()) : nullptr;
        const PlyType* type = type_named(length_type != nullptr ? tokens_.word() : first);
        elements_.back().properties.push_back({tokens_.word(), type, length_type});
    }

    double value(const PlyType& type) {
        if (!order_) return tokens_.number(tokens_.word());
        require(data_.size() >= type.bytes, "the file is cut off");
        const double read = type.read(data_.data(), *order_);
        data_.remove_prefix(type.bytes);
        return read;
    }

    /// Fills `row_` with each property's values.
    void read_row(const PlyElement& element, uint64_t index) {
        require(order_ || tokens_.next_line(), "the file is cut off at ", element.name, " ", index);
        row_.resize(element.properties.size());
        for (size_t i = 0; i < row_.size(); ++i) {
            const PlyProperty& property = element.properties[i];
            const double length = property.length_type == nullptr ? 1 : value(*property.length_type);
            require(length >= 0 && length <= most_corners, element.name, " ", index, " has a list of length ", length);
            row_[i].clear();
            while (double(row_[i].size()) < length) row_[i].push_back(value(*property.type));
        }
        tokens_.require(order_ || tokens_.line_ended(), "it has more values than the header gives its element");
    }

    void skip(const PlyElement& element) {
        if (element.count > 0) lost_.push_back("the element " + in_quotes(element.name));
        for (uint64_t index = 0; index < element.count && !element.properties.empty(); ++index)
            read_row(element, index);
    }

    void read_vertices(const PlyElement& element, Detail detail) {
        const std::vector<size_t> xyz = element.find_all({{"x"}, {"y"}, {"z"}});
        require(!xyz.empty(), "its vertices have no x, y and z");
        require(element.count <= most_vertices, "it has more than ", most_vertices, " vertices");
        const PlyColumns columns = detail == Detail::all ? columns_of(element) : PlyColumns();
        note_unused(element, columns, xyz);
        for (uint64_t index = 0; index < element.count; ++index) {
            read_row(element, index);
            mesh_.positions.push_back(vector_at(xyz));
            add_values(element, columns, of_vertices_);
        }
    }

    void read_faces(const PlyElement& element) {
        const size_t none = element.properties.size();
        const size_t corners = element.find({"vertex_indices", "vertex_index"}, true),
                     uvs = element.find({"texcoord"}, true);
        require(corners < none || element.count == 0, "its faces have no list of vertex_indices");
        PlyColumns columns = columns_of(element);
        columns.uv.clear();
        note_unused(element, columns, {corners, uvs});
        for (uint64_t face = 0; face < element.count; ++face) {
            read_row(element, face);
            require(row_[corners].size() >= 3, "face ", face, " has fewer than three corners");
            for (const double vertex : row_[corners]) {
                require(vertex >= 0 && vertex < most_vertices && vertex == std::floor(vertex), "face ", face,
                        " uses vertex ", vertex);
                mesh_.faces.items.push_back(uint32_t(vertex));
                add_values(element, columns, of_corners_);
            }
            require(mesh_.faces.items.size() <= most_corners, "there are more than ", most_corners, " corners");
            mesh_.faces.close_list();
            if (uvs == none) continue;
            row_[uvs].resize(2 * row_[corners].size());
            for (size_t i = 0; i < row_[uvs].size(); i += 2)
                of_corners_.uvs.insert(of_corners_.uvs.end(), {float(row_[uvs][i]), float(1 - row_[uvs][i + 1])});
        }
    }

    [[nodiscard]] Vec3f vector_at(std::span<const size_t> columns) const {
        return {float(row_[columns[0]][0]), float(row_[columns[1]][0]), float(row_[columns[2]][0])};
    }

    void add_values(const PlyElement& element, const PlyColumns& columns, PlyValues& to) const {
        if (!columns.uv.empty())
            to.uvs.insert(to.uvs.end(), {float(row_[columns.uv[0]][0]), float(1 - row_[columns.uv[1]][0])});
        if (!columns.normal.empty()) to.normals.push_back(vector_at(columns.normal));
        for (const size_t column : columns.colour)
            to.colours.push_back(float(std::max(0.0, row_[column][0]) / element.properties[column].type->white));
        if (columns.colour.size() == 3) to.colours.push_back(channel_not_given);
    }

    void note_unused(const PlyElement& element, const PlyColumns& columns, std::vector<size_t> used) {
        for (const std::vector<size_t>* more : {&columns.uv, &columns.normal, &columns.colour})
            used.insert(used.end(), more->begin(), more->end());
        std::vector<std::string> unused;
        for (size_t i = 0; i < element.properties.size(); ++i)
            if (std::ranges::count(used, i) == 0) unused.push_back(in_quotes(element.properties[i].name));
        if (!unused.empty() && element.count > 0) lost_.push_back(text("each ", element.name, "'s ", listed(unused)));
    }

    /// That of the faces, or else that of the vertices.
    void add_attribute(Part& part, const char* name, size_t width, std::vector<float> PlyValues::*values) {
        const bool per_vertex = (of_corners_.*values).empty();
        std::vector<float>& chosen = (per_vertex ? of_vertices_ : of_corners_).*values;
        if (!chosen.empty()) part.attributes.push_back({name, width, std::move(chosen), per_vertex});
    }

    void add_part() {
        Part part{"", mesh_.positions.size(), mesh_.faces.size()};
        for (size_t face = 0; face < part.faces; ++face)
            for (const size_t vertex : mesh_.faces[face])
                require(vertex < part.vertices, "face ", face, " uses vertex ", vertex, ", but the vertices are 0 to ",
                        part.vertices - 1);
        if (!of_corners_.colours.empty() && !of_vertices_.colours.empty()) { // as MeshLab saves, and shows, them
            of_corners_.colours.clear();
            lost_.emplace_back("each face's colour, beside those of the vertices");
        }
        make_colours_linear(of_vertices_.colours);
        make_colours_linear(of_corners_.colours);
        add_attribute(part, "TEXCOORD_0", 2, &PlyValues::uvs);
        add_attribute(part, "COLOR_0", 4, &PlyValues::colours);
        if (!of_vertices_.normals.empty())
            part.normals = gather_rows<Vec3f>(of_vertices_.normals, mesh_.faces.items, 1);
        else if (!of_corners_.normals.empty()) part.smoothing_groups.assign(part.faces, flat_shaded);
        part.lost = std::move(lost_);
        mesh_.parts.push_back(std::move(part));
    }

    Tokenizer tokens_;
    std::string_view data_;            ///< what is left of a binary file
    std::optional<std::endian> order_; ///< none for text
    std::vector<PlyElement> elements_;
    std::vector<std::vector<double>> row_;
    PlyValues of_vertices_, of_corners_;
    std::vector<std::string> lost_;
    MeshFile mesh_;
};

} // namespace

MeshFile parse_ply(std::string_view bytes, Detail detail) { return PlyParser(bytes).parse(detail); }

} // namespace bw::io
