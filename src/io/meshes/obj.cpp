#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/limits.hpp"
#include "io/files/tokenizer.hpp"
#include "io/meshes/mesh_file.hpp"

namespace bw::io {
namespace {

/// A name that holds from one face on.
struct ObjLabel {
    size_t first_face;
    std::string name;
};

template <class Item> std::vector<Item> slice_of(const std::vector<Item>& items, size_t begin, size_t end) {
    if (items.empty()) return {};
    return {items.begin() + ptrdiff_t(begin), items.begin() + ptrdiff_t(end)};
}

class ObjParser {
public:
    explicit ObjParser(std::string_view bytes) : tokens_(bytes) {}

    MeshFile parse(Detail detail) {
        while (tokens_.next_line()) {
            const std::string_view keyword = tokens_.word();
            if (keyword == "v") mesh_.positions.push_back(vector());
            else if (keyword == "f") ++mesh_.face_count;
            else if (keyword == "o") mesh_.objects.emplace_back(tokens_.remainder());
            else check_keyword(keyword);
            if (detail == Detail::all) read_detail(keyword);
        }
        require(!mesh_.positions.empty(), "it has no vertices: it is empty, or not an OBJ file");
        require(mesh_.positions.size() <= most_vertices, "it has more than ", most_vertices, " vertices");
        if (detail == Detail::all) finish();
        return std::move(mesh_);
    }

private:
    /// Unknown statements are skipped, but a damaged vertex must not be: all later ones would shift.
    void check_keyword(std::string_view keyword) const {
        const auto plain = [](char letter) { return (letter >= 'a' && letter <= 'z') || letter == '_'; };
        const bool like_data = keyword.size() > 1 && (keyword[0] == 'v' || keyword[0] == 'f') && !plain(keyword[1]);
        tokens_.require(!like_data && keyword != "V" && keyword != "F" && uint8_t(keyword[0]) < 0x80,
                        "it does not begin with a statement of OBJ's");
    }

    Vec3f vector() {
        const auto next = [&] { return float(tokens_.number(tokens_.word())); };
        return {next(), next(), next()};
    }

    void read_detail(std::string_view keyword) {
        if (keyword == "v") read_colour();
        else if (keyword == "f") read_face();
        else if (keyword == "s") read_smoothing_group(tokens_.word());
        else if (keyword == "vn") normals_.push_back(vector());
        else if (keyword == "vt") read_uv();
        else if (keyword == "o") objects_.push_back({mesh_.faces.size(), mesh_.objects.back()});
        else if (keyword == "g") groups_.push_back({mesh_.faces.size(), std::string(tokens_.remainder())});
        else if (keyword == "usemtl") material_ = material_named(std::string(tokens_.remainder()));
        else if (keyword == "mtllib") mesh_.material_files.emplace_back(tokens_.remainder());
        else if (keyword == "l") lost_.insert("lines");
        else if (keyword == "p") lost_.insert("points");
        else if (keyword == "curv" || keyword == "surf") lost_.insert("curves and free-form surfaces");
    }

    /// After a position, one number is a weight, three are a colour, and a fourth is its alpha.
    void read_colour() {
        std::array<std::string_view, 4> words;
        for (std::string_view& word : words) word = tokens_.word();
        if (words[2].empty()) return;
        colours_.resize(4 * mesh_.positions.size(), channel_not_given);
        for (size_t i = 0; i < 4 && !words[i].empty(); ++i)
            colours_[colours_.size() - 4 + i] = std::max(0.0F, float(tokens_.number(words[i])));
    }

    void read_smoothing_group(std::string_view word) {
        const auto next = uint32_t(smoothing_group_of_name_.size() + unstated_group + 1);
        smoothing_group_ =
            word == "off" || word == "0" ? flat_shaded : smoothing_group_of_name_.try_emplace(word, next).first->second;
    }

    void read_uv() {
        uvs_.push_back(float(tokens_.number(tokens_.word())));
        uvs_.push_back(float(1 - (tokens_.line_ended() ? 0 : tokens_.number(tokens_.word()))));
    }

    uint32_t material_named(const std::string& name) {
        const auto [found, added] = material_of_name_.try_emplace(name, uint32_t(material_names_.size()));
        if (added) material_names_.push_back(name);
        return found->second;
    }

    /// Counted from one, or back from the latest of `count`. Zero if the word is empty.
    [[nodiscard]] uint32_t index(std::string_view word, size_t count) const {
        if (word.empty()) return 0;
        const int64_t given = tokens_.integer(word), place = given < 0 ? given + int64_t(count) + 1 : given;
        tokens_.require(place >= 1 && place <= int64_t(most_corners), "the index ", given, " refers to nothing");
        return uint32_t(place);
    }

    void read_face() {
        while (!tokens_.line_ended()) {
            std::string_view corner = tokens_.word();
            const auto field = [&] {
                const std::string_view found = corner.substr(0, corner.find('/'));
                corner.remove_prefix(std::min(corner.size(), found.size() + 1));
                return found;
            };
            tokens_.require(corner[0] != '/', "a corner has no vertex");
            mesh_.faces.items.push_back(index(field(), mesh_.positions.size()) - 1);
            corner_uvs_.push_back(index(field(), uvs_.size() / 2));
            corner_normals_.push_back(index(field(), normals_.size()));
        }
        tokens_.require(mesh_.faces.items.size() >= mesh_.faces.starts.back() + size_t(3),
                        "a face has fewer than three corners; is the file cut off?");
        tokens_.require(mesh_.faces.items.size() <= most_corners, "there are more than ", most_corners, " corners");
        mesh_.faces.close_list();
        face_materials_.push_back(material_);
        smoothing_groups_.push_back(smoothing_group_);
    }

    /// Only now, since a face may come before what it refers to.
    void check_indices(std::span<const uint32_t> corners, size_t limit, const char* kind, size_t count) const {
        const auto bad = std::ranges::find_if(corners, [&](uint32_t index) { return index >= limit; });
        if (bad == corners.end()) return;
        const auto after = std::ranges::upper_bound(mesh_.faces.starts, size_t(bad - corners.begin()));
        throw BadInput(
            text("face ", after - mesh_.faces.starts.begin() - 1, " refers past the file's ", count, " ", kind));
    }

    void finish() {
        check_indices(mesh_.faces.items, mesh_.positions.size(), "vertices", mesh_.positions.size());
        const auto used = [](const auto& given, const std::vector<uint32_t>& corners) {
            return !given.empty() && std::ranges::any_of(corners, [](uint32_t index) { return index > 0; });
        };
        if (used(uvs_, corner_uvs_)) check_indices(corner_uvs_, uvs_.size() / 2 + 1, "UVs", uvs_.size() / 2);
        else corner_uvs_.clear();
        if (used(normals_, corner_normals_))
            check_indices(corner_normals_, normals_.size() + 1, "normals", normals_.size());
        else corner_normals_.clear();
        if (!colours_.empty()) colours_.resize(4 * mesh_.positions.size(), channel_not_given);
        make_colours_linear(colours_);
        cut_into_parts(objects_.empty() ? groups_ : objects_);
    }

    /// Normals overrule smoothing groups. But a first frame can be planar, with no sign in its normals of the flat
    /// shading that `s off` states; so that holds unless the normals show it to be false.
    void add_smoothing_groups(Part& part, size_t first_face) const {
        std::vector<uint32_t> groups = slice_of(smoothing_groups_, first_face, first_face + part.faces);
        for (size_t face = 0; face < part.faces && !part.normals.empty(); ++face) {
            if (groups[face] != flat_shaded) groups[face] = unstated_group;
            const std::span normals =
                std::span(part.normals)
                    .subspan(mesh_.faces.starts[first_face + face] - mesh_.faces.starts[first_face],
                             mesh_.faces[first_face + face].size());
            if (groups[face] == flat_shaded && size_t(std::ranges::count(normals, normals[0])) < normals.size()) return;
        }
        if (size_t(std::ranges::count(groups, unstated_group)) < groups.size())
            part.smoothing_groups = std::move(groups);
    }

    /// A label starts a part only where all later faces use later vertices. Objects that stay together join their
    /// names.
    void cut_into_parts(const std::vector<ObjLabel>& labels) {
        const Lists& faces = mesh_.faces;
        std::vector<uint32_t> min_vertex_from(faces.size() + 1, UINT32_MAX), max_vertex_before(faces.size() + 1);
        for (size_t face = faces.size(); face-- > 0;)
            min_vertex_from[face] = std::min(min_vertex_from[face + 1], std::ranges::min(faces[face]));
        for (size_t face = 0; face < faces.size(); ++face)
            max_vertex_before[face + 1] = std::max(max_vertex_before[face], std::ranges::max(faces[face]));

        constexpr size_t longest_joined_name = 50;
        std::string name;
        size_t first_face = 0, first_vertex = 0;
        for (const ObjLabel& label : labels) {
            const size_t face = label.first_face;
            const bool another = face > first_face && face < faces.size() && label.name != name;
            if (another && max_vertex_before[face] < min_vertex_from[face]) {
                add_part(name, first_vertex, min_vertex_from[face], first_face, face);
                first_vertex = min_vertex_from[first_face = face];
            } else if (another && !objects_.empty() && name.size() < longest_joined_name) {
                name += "+" + label.name;
            }
            if (face == first_face) name = label.name;
        }
        add_part(name, first_vertex, mesh_.positions.size(), first_face, faces.size());
    }

    void add_part(const std::string& name, size_t first_vertex, size_t end_vertex, size_t first_face, size_t end_face) {
        Part part{name == "default" ? "" : name, end_vertex - first_vertex, end_face - first_face};
        const size_t first = mesh_.faces.starts[first_face], end = mesh_.faces.starts[end_face];
        std::vector<float> uvs;
        for (const uint32_t uv : slice_of(corner_uvs_, first, end))
            uvs.insert(uvs.end(), {uv > 0 ? uvs_[2 * uv - 2] : 0, uv > 0 ? uvs_[2 * uv - 1] : 0});
        if (!uvs.empty()) part.attributes.push_back({"TEXCOORD_0", 2, std::move(uvs)});
        for (const uint32_t normal : slice_of(corner_normals_, first, end))
            part.normals.push_back(normal > 0 ? normals_[normal - 1] : Vec3f::zero());
        add_smoothing_groups(part, first_face);
        std::vector<float> colours = slice_of(colours_, 4 * first_vertex, 4 * end_vertex);
        if (std::ranges::any_of(colours, [](float value) { return value != 1; }))
            part.attributes.push_back({"COLOR_0", 4, std::move(colours), true});
        std::map<uint32_t, uint32_t> own_index;
        for (const uint32_t material : slice_of(face_materials_, first_face, end_face)) {
            const auto [found, added] = own_index.try_emplace(material, uint32_t(part.materials.size()));
            if (added) part.materials.push_back({material_names_[material]});
            part.face_materials.push_back(found->second);
        }
        if (mesh_.parts.empty()) part.lost.assign(lost_.begin(), lost_.end());
        mesh_.parts.push_back(std::move(part));
    }

    static constexpr uint32_t unstated_group = flat_shaded + 1; ///< a file that says nothing is shaded smooth

    Tokenizer tokens_;
    MeshFile mesh_;
    std::vector<float> uvs_;
    std::vector<float> colours_; ///< four for each vertex
    std::vector<Vec3f> normals_;
    std::vector<uint32_t> corner_uvs_, corner_normals_; ///< from one; zero for none
    std::vector<ObjLabel> objects_, groups_;
    std::vector<std::string> material_names_{""};
    std::map<std::string, uint32_t> material_of_name_{{"", 0}};
    std::vector<uint32_t> face_materials_;
    uint32_t material_ = 0;
    std::map<std::string_view, uint32_t> smoothing_group_of_name_;
    std::vector<uint32_t> smoothing_groups_;
    uint32_t smoothing_group_ = unstated_group;
    std::set<std::string> lost_;
};

} // namespace

MeshFile parse_obj(std::string_view bytes, Detail detail) {
    MeshFile mesh = ObjParser(bytes).parse(detail);
    mesh.centimetres = as_utf8(bytes).starts_with("# This file uses centimeters"); // Maya's first line
    if (detail == Detail::all && bytes.find("\n#MRGB") != std::string_view::npos)
        mesh.parts[0].lost.emplace_back("ZBrush's polypaint");
    return mesh;
}

} // namespace bw::io
