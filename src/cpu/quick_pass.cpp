// The quick method's skin.
#include "backend/quick_weights.hpp"
#include "core/large_array.hpp"
#include "cpu/cpu_passes.hpp"

namespace bw::cpu {
namespace {

constexpr size_t quick_tile = 1024;

/// Raises some vertices' heaviest weights to those for a bone at `place`. Returns the first vertex with the least.
uint32_t offer_place(std::span<const Vec3f> rest, const Vec3f place, size_t begin, size_t end, float* heaviest) {
    for (size_t v = begin; v < end; ++v) heaviest[v] = larger(heaviest[v], quick_weight(rest[v] - place));
    const float least = Eigen::ArrayXf::Map(heaviest + begin, Eigen::Index(end - begin)).minCoeff();
    return uint32_t(std::find(heaviest + begin, heaviest + end - 1, least) - heaviest);
}

std::vector<uint32_t> farthest_points(std::span<const Vec3f> rest, size_t count, Threads& threads) {
    std::vector<float> heaviest = large_array<float>(rest.size(), threads);
    std::vector<uint32_t> chosen, farthest((rest.size() + quick_tile - 1) / quick_tile);
    for (uint32_t next = 0; chosen.size() < count && !lies_on_a_bone(heaviest[next]);) {
        chosen.push_back(next);
        threads.tiles(rest.size(), quick_tile, [&](size_t begin, size_t end, unsigned) {
            farthest[begin / quick_tile] = offer_place(rest, rest[next], begin, end, heaviest.data());
        });
        next = *std::ranges::min_element(farthest, {}, [&](uint32_t vertex) { return heaviest[vertex]; });
    }
    return chosen;
}

} // namespace

QuickSkin CpuPasses::quick_skin(std::span<const Vec3f> rest, size_t bones, size_t influences) {
    QuickSkin quick{farthest_points(rest, bones, threads_), Skin(0, influences)};
    Skin& skin = quick.skin;
    skin.slots = large_array<Influence>(rest.size() * influences, threads_);
    threads_.tiles(rest.size(), quick_tile, [&](size_t begin, size_t end, unsigned) {
        for (uint32_t bone = 0; bone < quick.bone_vertices.size(); ++bone) {
            const Vec3f place = rest[quick.bone_vertices[bone]];
            for (size_t v = begin; v < end; ++v) offer_bone(skin[v].data(), influences, bone, rest[v] - place);
        }
        for (size_t v = begin; v < end; ++v) normalize(skin[v].data(), influences);
    });
    return quick;
}

} // namespace bw::cpu
