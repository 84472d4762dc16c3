#include "io/source_mesh.hpp"

#include <algorithm>

#include "io/gltf/reader.hpp"

namespace bw::io {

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

} // namespace bw::io
