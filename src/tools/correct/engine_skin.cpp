#include "tools/correct/engine_skin.hpp"

namespace bw {

std::optional<Model> with_engine_skin(const Model& character, const CorrectOptions& options, Notes& notes) {
    if (options.influences == 0) return std::nullopt;
    constexpr float same_weight = 1e-6F;
    std::optional<Model> stored;
    size_t over_limit = 0;
    std::vector<Influence> own;
    for (const uint32_t mesh : skinned_meshes(character)) {
        const Skin& skin = character.meshes[mesh].skin;
        Skin limited(skin.size(), std::min<size_t>(skin.width, options.influences));
        bool changed = false;
        for (size_t vertex = 0; vertex < skin.size(); ++vertex) {
            own.assign(skin[vertex].begin(), skin[vertex].end());
            sort_by_weight(own);
            normalize(own);
            const float heaviest = own[0].weight;
            over_limit += size_t(own.size() > limited.width && own[limited.width].weight > 0);
            own.resize(limited.width);
            store_as(options.engine, own);
            changed = changed || std::abs(own[0].weight - heaviest) > same_weight;
            std::ranges::copy(own, limited[vertex].begin());
        }
        if (!changed) continue;
        if (!stored) stored = character;
        stored->meshes[mesh].skin = std::move(limited);
    }
    if (over_limit > 0)
        notes.push_back(
            message("skin_over_engine_limit",
                    "{vertices} vertices follow more than {influences} [bones](influences), so their lightest "
                    "weights were dropped, as the engine would. For a closer skin, run Engine Budget first.",
                    over_limit, options.influences));
    return stored;
}

Skin full_skin_of(const Model& character, const WeldedMesh& body) {
    const WeldedMesh full(character); // it has the same bones, but may have more points
    Skin skin(body.size(), full.skin.width);
    for (size_t point = 0; point < body.size(); ++point)
        std::ranges::copy(full.skin[full.point_of_vertex[body.copies[point][0]]], skin[point].begin());
    return skin;
}

} // namespace bw
