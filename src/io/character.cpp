#include "io/character.hpp"

#include <utility>

#include "io/blender/formats.hpp"
#include "io/gltf/reader.hpp"

namespace bw::io {
namespace {

/// Each part's faces, over its own vertices.
void add_polygons(Character& character, const Source& source) {
    if (source.faces.size() == 0) return; // it has none, or has released them
    size_t first_face = 0, first_vertex = 0;
    for (const Part& part : source.parts) {
        append_faces(character.polygons.emplace_back(), view_of(source.faces), first_face, part.faces,
                     -int64_t(first_vertex));
        first_face += part.faces;
        first_vertex += part.vertices;
    }
}

size_t mesh_count(const bw_model* model) {
    return model == nullptr ? 0 : get<bw_model_counts>(bw_model_get_counts, model).meshes;
}

/// The model's mesh, as if it had been read from a file.
Source source_of_mesh(const bw_model* model, size_t index) {
    const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, index);
    Source source;
    append_faces(source.faces, *mesh.faces, 0, mesh.faces->count, 0);
    source.parts.push_back({mesh.name, mesh.vertex_count, mesh.faces->count});
    return source;
}

/// With no `source`, the mesh is plain.
void add_new_mesh(Character& character, size_t index, const Source* source, MeshRole role) {
    const Source plain = source == nullptr ? source_of_mesh(character.model.get(), index) : Source();
    const Source& mesh = source == nullptr ? plain : *source;
    character.new_meshes.push_back({mesh.parts, role});
    add_polygons(character, mesh);
}

} // namespace

Character open_character(const std::filesystem::path& file, const SourceOptions& options, const CharacterOptions& how) {
    Character opened = in_file(file.string(), [&] {
        require(!std::filesystem::is_directory(file), "it is a folder, and a character is one file");
        require(std::filesystem::is_regular_file(file), "there is no such file");
        if (needs_blender(file) && extension_of(file) != ".abc") return character_from_blender(file, options, how);
        require(is_gltf(file),
                "this kind of file has no bones; a character is .glb, .gltf, .vrm, .fbx, .usd or .blend");
        Character character = character_from_gltf(file, options.outside_files, how);
        character.metres_per_unit = options.metres_per_unit.value_or(1);
        for (const std::string& note : character.original->notes) options.note(note);
        return character;
    });
    opened.file = file;
    return opened;
}

Character character_of_model(std::shared_ptr<bw_model> model) {
    Character character{.model = std::move(model)};
    for (size_t mesh = 0; mesh < mesh_count(character.model.get()); ++mesh)
        add_new_mesh(character, mesh, nullptr, MeshRole::own);
    return character;
}

Character baked_character(Character base, std::shared_ptr<bw_model> model, const Source* source,
                          std::span<const Source* const> target_meshes) {
    size_t next = mesh_count(base.model.get());
    const bool source_is_new = mesh_count(model.get()) > next + target_meshes.size();
    const MeshRole role = !base.model ? MeshRole::own : source_is_new ? MeshRole::added : MeshRole::late_target;
    Character baked = std::move(base);
    baked.model = std::move(model);
    for (const Source* mesh : target_meshes) add_new_mesh(baked, next++, mesh, role);
    if (source_is_new) add_new_mesh(baked, next, source, role);
    if (source == nullptr) return baked;
    if (!source_is_new) add_polygons(baked, *source);
    baked.fps = source->clips.front().fps;
    baked.baked_shapes = source->shapes;
    return baked;
}

Character driven_character(Character base, std::shared_ptr<bw_model> model) {
    base.before_driving.push_back(std::exchange(base.model, std::move(model)));
    return base;
}

} // namespace bw::io
