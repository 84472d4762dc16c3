#include "io/merge_parts.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace bw::io {
namespace {

/// The parts, and the vertices of each one's corners, counted from its first.
struct PartCorners {
    const Part& part;
    std::vector<uint32_t> corners;
};

std::vector<PartCorners> corners_of_parts(const Source& source) {
    std::vector<PartCorners> parts;
    size_t first_face = 0, first_vertex = 0;
    for (const Part& part : source.parts) {
        Lists faces;
        append_faces(faces, view_of(source.faces), first_face, part.faces, -int64_t(first_vertex));
        parts.push_back({part, std::move(faces.items)});
        first_face += part.faces;
        first_vertex += part.vertices;
    }
    return parts;
}

/// Every attribute that any part has, as wide as the widest, and with no values yet.
std::vector<Attribute> all_attributes(std::span<const Part> parts) {
    std::vector<Attribute> all;
    for (const Part& part : parts) {
        for (const Attribute& own : part.attributes) {
            auto found = std::ranges::find(all, own.name, &Attribute::name);
            if (found == all.end()) found = all.insert(found, {own.name, own.width, {}, true});
            found->width = std::max(found->width, own.width);
            found->per_vertex = found->per_vertex && own.per_vertex;
        }
    }
    return all;
}

/// Where the part lacks it, or its alpha, a colour is white and all else is zero.
void append_values(Attribute& merged, const PartCorners& from) {
    const size_t first = merged.values.size(), rows = merged.per_vertex ? from.part.vertices : from.corners.size();
    merged.values.resize(first + rows * merged.width, merged.name.starts_with("COLOR_") ? 1 : 0);
    const auto own = std::ranges::find(from.part.attributes, merged.name, &Attribute::name);
    for (size_t row = 0; row < rows && own != from.part.attributes.end(); ++row) {
        const size_t own_row = own->per_vertex == merged.per_vertex ? row : from.corners[row];
        std::copy_n(&own->values[own_row * own->width], own->width, &merged.values[first + row * merged.width]);
    }
}

void append_materials(Part& merged, const Part& part) {
    std::vector<uint32_t> places;
    for (const Material& own : part.materials.empty() ? std::vector<Material>(1) : part.materials) {
        const auto found = std::ranges::find(merged.materials, own);
        places.push_back(uint32_t(found - merged.materials.begin()));
        if (found == merged.materials.end()) merged.materials.push_back(own);
    }
    for (size_t face = 0; face < part.faces; ++face)
        merged.face_materials.push_back(places[part.face_materials.empty() ? 0 : part.face_materials[face]]);
}

/// Each part gets smoothing groups of its own, so that two which touch are shaded as they were.
void append_shading(Part& merged, const PartCorners& from, bool with_normals, uint32_t& last_group) {
    const Part& part = from.part;
    if (with_normals) {
        merged.normals.insert(merged.normals.end(), part.normals.begin(), part.normals.end());
        merged.normals.resize(merged.normals.size() + from.corners.size() - part.normals.size());
    }
    std::map<uint32_t, uint32_t> groups{{flat_shaded, flat_shaded}};
    for (size_t face = 0; face < part.faces; ++face) {
        const auto [group, is_new] = groups.try_emplace(
            part.smoothing_groups.empty() ? flat_shaded + 1 : part.smoothing_groups[face], last_group + 1);
        last_group += uint32_t(is_new);
        merged.smoothing_groups.push_back(group->second);
    }
}

} // namespace

void merge_parts(Source& source) {
    if (source.parts.size() < 2) return;
    const std::string stem = std::filesystem::path(source.file).stem().string();
    Part merged{stem, source.vertices, source.faces.size(), all_attributes(source.parts)};
    const bool with_normals = std::ranges::any_of(source.parts, [](const Part& part) { return !part.normals.empty(); });
    std::set<std::string> lost;
    uint32_t last_group = flat_shaded;
    for (const PartCorners& from : corners_of_parts(source)) {
        for (Attribute& attribute : merged.attributes) append_values(attribute, from);
        append_materials(merged, from.part);
        append_shading(merged, from, with_normals, last_group);
        merged.omits_flat_normals |= from.part.omits_flat_normals;
        lost.insert(from.part.lost.begin(), from.part.lost.end());
    }
    merged.lost.assign(lost.begin(), lost.end());
    source.parts = {std::move(merged)};
}

} // namespace bw::io
