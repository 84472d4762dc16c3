// The quick method's skin.
#include "backend/quick_weights.hpp"
#include "cpu/cpu_passes.hpp"

namespace bw::cpu {

QuickSkin CpuPasses::quick_skin(std::span<const Vec3f> rest, size_t bones, size_t influences) {
    constexpr size_t tile = 4096;
    QuickSkin quick{{}, Skin(rest.size(), influences)};
    Skin& skin = quick.skin;
    std::vector<uint32_t> farthest((rest.size() + tile - 1) / tile);
    const auto nearness = [&](uint32_t vertex) { return skin[vertex][0].weight; };
    for (uint32_t next = 0, bone = 0; bone < bones && !lies_on_a_bone(nearness(next)); ++bone) {
        quick.bone_vertices.push_back(next);
        threads_.tiles(rest.size(), tile, [&](size_t begin, size_t end, unsigned) {
            auto far = uint32_t(begin);
            for (auto v = uint32_t(begin); v < end; ++v) {
                offer_bone(skin[v].data(), influences, bone, rest[v] - rest[next]);
                if (nearness(v) < nearness(far)) far = v;
            }
            farthest[begin / tile] = far;
        });
        next = *std::ranges::min_element(farthest, {}, nearness);
    }
    threads_.each(rest.size(), tile, [&](size_t vertex) { normalize(skin[vertex]); });
    return quick;
}

} // namespace bw::cpu
