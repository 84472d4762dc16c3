#include "io/source_mesh.hpp"

#include <algorithm>

#include "io/gltf/reader.hpp"

namespace bw::io {
namespace {

/// Without what any job has changed.
Character as_in_its_file(Character character) {
    character.model = character.original->model;
    return character;
}

bool is_welded(const Character& character) {
    return std::ranges::any_of(character.original->meshes, [](const GltfMesh& mesh) { return !mesh.weld.empty(); });
}

bool has_new_mesh_like(const Character& character, const Source& source) {
    return std::ranges::any_of(character.new_meshes, [&](const NewMesh& mesh) {
        size_t vertices = 0;
        for (const Part& part : mesh.parts) vertices += part.vertices;
        return vertices == source.vertices;
    });
}

} // namespace

std::vector<uint32_t> meshes_named(const bw_model* model, std::span<const Part> parts) {
    std::vector<uint32_t> unmatched = first_indices(get<bw_model_counts>(bw_model_get_counts, model).meshes), found;
    for (const Part& part : parts) {
        const auto same = std::ranges::find_if(unmatched, [&](uint32_t index) {
            const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, index);
            return mesh.name == part.name && mesh.vertex_count == part.vertices;
        });
        if (same == unmatched.end()) return {};
        found.push_back(*same);
        unmatched.erase(same);
    }
    return found;
}

Character with_mesh_of(const Source& source, const std::filesystem::path& file, bool for_measure,
                       const std::function<Character(const CharacterOptions&)>& read) {
    CharacterOptions how{.needs_mesh = for_measure, .welded = !source.is_split_at_seams || needs_blender(file)};
    // A lone mesh is found by its size, since a rig may have its name.
    if (for_measure && (source.parts.size() > 1 || source.was_chosen_by_name)) how.parts = source.parts;
    Character character = read(how);
    if (how.welded || source.parts.size() < 2 || !meshes_named(character.model.get(), source.parts).empty())
        return character;

    // A result whose meshes were merged has its vertices sorted by material. Welding gives them the source's order.
    how.welded = true;
    return in_file(file.string(), [&] { return read_again(std::move(character), how); });
}

Character with_mesh_of(const Source& source, const Character& character, bool for_measure) {
    if (!character.original) return character;
    const auto from_file = [&] {
        return with_mesh_of(source, character.file, for_measure, [&](const CharacterOptions& how) {
            return in_file(character.file.string(), [&] { return read_again(as_in_its_file(character), how); });
        });
    };
    if (character.model == character.original->model) return from_file();
    require(is_welded(character) || has_new_mesh_like(character, source) || !is_welded(from_file()),
            character.file.string(),
            " has its vertices split or sorted for glTF, and a job has changed it since, so they cannot be paired "
            "with the source's; open it with --weld");
    return character;
}

} // namespace bw::io
