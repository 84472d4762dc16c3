#include "cpu/upsampling.hpp"

#include "backend/sample_blend.hpp"

namespace bw::cpu {

PointSkin upsample(const SampleValues& from, std::span<const uint32_t> regions, std::span<const Vec3f> rest,
                   Threads& threads) {
    Skin skin(rest.size(), size_t(candidate_count(int(from.skin.width))));
    std::vector<Vec3f> offsets(rest.size());
    threads.tiles(rest.size(), 256, [&](size_t begin, size_t end, unsigned) {
        WeightTally tally(from.bones);
        for (size_t i = begin; i < end; ++i) {
            const std::span<const uint32_t> around = from.neighbours[regions[i]];
            const SampleBlend blend = blend_at(rest[i], from.rest.data(), regions[i], around.data(), around.size());
            for (int k = 0; k < blended_samples; ++k) {
                tally.add(from.skin[blend.samples[k]], blend.weights[k]);
                offsets[i] += from.offsets[blend.samples[k]] * blend.weights[k];
            }
            tally.take_into(skin[i]);
        }
    });
    return {std::move(skin), std::move(offsets)};
}

} // namespace bw::cpu
