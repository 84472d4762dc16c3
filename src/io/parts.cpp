#include "io/parts.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "io/error.hpp"

namespace bw::io {
namespace {

struct VertexRun {
    size_t first;
    size_t count;
};

void gather_runs(std::span<const Vec3f> all, std::span<const VertexRun> runs, std::span<Vec3f> out) {
    auto next = out.begin();
    for (const VertexRun& run : runs) next = std::ranges::copy(all.subspan(run.first, run.count), next).out;
}

/// In the order of `kept`.
void keep_parts(Source& source, const std::vector<uint32_t>& kept) {
    if (kept == first_indices(source.parts.size())) return;
    std::vector<size_t> first_vertex{0}, first_face{0};
    for (const Part& part : source.parts) {
        first_vertex.push_back(first_vertex.back() + part.vertices);
        first_face.push_back(first_face.back() + part.faces);
    }

    std::vector<Part> parts;
    std::vector<VertexRun> runs;
    Lists faces;
    size_t vertices = 0;
    for (const uint32_t part : kept) {
        append_faces(faces, view_of(source.faces), first_face[part], source.parts[part].faces,
                     int64_t(vertices) - int64_t(first_vertex[part]));
        runs.push_back({first_vertex[part], source.parts[part].vertices});
        vertices += runs.back().count;
        parts.push_back(std::move(source.parts[part]));
    }
    for (std::vector<Vec3f>* vectors : {&source.rest, &source.rest_normals}) {
        if (vectors->empty()) continue;
        const std::vector<Vec3f> all = std::exchange(*vectors, std::vector<Vec3f>(vertices));
        gather_runs(all, runs, *vectors);
    }
    for (ClipReader& clip : source.clips) {
        clip.read = [read = std::move(clip.read), runs, count = source.vertices](size_t frame, std::span<Vec3f> out) {
            std::vector<Vec3f> all(count);
            read(frame, all);
            gather_runs(all, runs, out);
        };
        clip.read_whole = {};
    }
    source.vertices = vertices;
    source.faces = std::move(faces);
    source.parts = std::move(parts);
}

/// Maya names a cache's channel after the shape, "rig:bodyShape2", and an exported mesh after its transform, "body2".
std::string transform_name(std::string name) {
    name.erase(0, name.find_last_of(":|") + 1);
    for (const std::string_view word : {"Deformed", "Shape"})
        if (const size_t at = name.rfind(word); at != std::string::npos) name.erase(at, word.size());
    return name;
}

/// If the parts of one are all among the other's, keeps those in both, in the mesh's order.
bool pair_by_name(Source& source, Source& mesh) {
    std::vector<uint32_t> ours, theirs;
    for (uint32_t part = 0; part < mesh.parts.size(); ++part) {
        for (uint32_t own = 0; own < source.parts.size(); ++own) {
            if (source.parts[own].vertices != mesh.parts[part].vertices || std::ranges::count(ours, own) > 0 ||
                transform_name(source.parts[own].name) != transform_name(mesh.parts[part].name))
                continue;
            ours.push_back(own);
            theirs.push_back(part);
            break;
        }
    }
    if (ours.size() < std::min(source.parts.size(), mesh.parts.size())) return false;
    keep_parts(source, ours);
    keep_parts(mesh, theirs);
    return true;
}

/// The edges' mean length over the vertices' mean distance from their centre. Between random vertices it is about 1.3.
double coarseness(const Lists& faces, std::span<const Vec3f> positions) {
    Vec3d centre = Vec3d::zero();
    for (const Vec3f& position : positions) centre += as<double>(position) * (1 / double(positions.size()));
    double radius = 0, edges = 0;
    for (const Vec3f& position : positions) radius += length(as<double>(position) - centre);
    for (size_t face = 0; face < faces.size(); ++face)
        edges += length(positions[faces[face][0]] - positions[faces[face][1]]);
    return edges / double(faces.size()) / (radius / double(positions.size()));
}

/// Some OBJ exporters renumber the vertices, and the faces would then join unrelated vertices.
void check_vertex_order(const Source& source, const Source& mesh, size_t frame) {
    constexpr double min_scrambled_coarseness = 0.5, max_growth = 3;
    if (source.clips.empty() || mesh.faces.size() == 0) return;
    std::vector<Vec3f> positions(source.vertices);
    source.clips.front().read(frame, positions);
    const double found = coarseness(mesh.faces, positions);
    require(!(found > min_scrambled_coarseness && found > max_growth * coarseness(mesh.faces, mesh.rest)), mesh.file,
            " has as many vertices, but in another order; export the mesh with its order kept, as FBX does");
}

std::string parts_text(const Source& source) {
    if (source.parts.size() == 1) return text(source.vertices, " vertices");
    const auto describe = [](const Part& part) { return text(part.name, ": ", part.vertices); };
    return text(source.vertices, " vertices (", listed(source.parts, describe), ")");
}

} // namespace

bool matches_pattern(std::string_view name, std::string_view pattern) {
    const auto next_character = [&](size_t at) { // of UTF-8
        do ++at;
        while (at < name.size() && (name[at] & 0xC0) == 0x80);
        return at;
    };
    size_t at = 0, in_pattern = 0, after_star = 0, star_reach = 0;
    while (at < name.size()) {
        const bool more = in_pattern < pattern.size();
        if (more && pattern[in_pattern] == '*') {
            after_star = ++in_pattern;
            star_reach = at;
        } else if (more && (pattern[in_pattern] == '?' || pattern[in_pattern] == name[at])) {
            at = pattern[in_pattern++] == '?' ? next_character(at) : at + 1;
        } else if (after_star > 0) {
            in_pattern = after_star;
            at = star_reach = next_character(star_reach);
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

bool is_selected(std::string_view name, std::span<const std::string> patterns) {
    return patterns.empty() ||
           std::ranges::any_of(patterns, [&](const std::string& p) { return matches_pattern(name, p); });
}

void select_parts(Source& source, std::span<const std::string> patterns) {
    for (const std::string& pattern : patterns)
        require(std::ranges::any_of(source.parts, [&](const Part& p) { return matches_pattern(p.name, pattern); }),
                "--object \"", pattern, "\" names none of its meshes; it has ", listed(source.parts, &Part::name));
    std::vector<uint32_t> kept = first_indices(source.parts.size());
    std::erase_if(kept, [&](uint32_t part) { return !is_selected(source.parts[part].name, patterns); });
    keep_parts(source, kept);
}

void take_faces_from(Source& source, Source mesh, const SourceOptions& options) {
    const bool named = pair_by_name(source, mesh);
    if (source.vertices != mesh.vertices) select_parts(mesh, options.objects);
    require(source.vertices == mesh.vertices, "it has ", parts_text(source), ", but ", mesh.file, " has ",
            parts_text(mesh), mesh.parts.size() > 1 ? "; --object picks among those" : "",
            is_gltf(mesh.file) ? ". glTF splits vertices at seams, so try the mesh as OBJ or FBX" : "");
    check_vertex_order(source, mesh, options.first_frame);
    if (!named && source.parts.size() > 1)
        options.note(text("The meshes of ", source.file, " (", listed(source.parts, &Part::name),
                          ") are not named as those of ", mesh.file, ", so they go together in order."));
    source.faces = std::move(mesh.faces);
    source.parts = std::move(mesh.parts);
}

} // namespace bw::io
